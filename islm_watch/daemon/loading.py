"""Load the config for a daemon that goes on checking meanwhile."""

import asyncio
from pathlib import Path

from islm_watch.config.load import load_config
from islm_watch.config.model import Config
from islm_watch.daemon.cluster.broker import broker_url


async def load(path: Path) -> Config:
    config = await asyncio.to_thread(load_config, path)
    if config.settings.broker:
        broker_url(config.settings.broker)
    return config
