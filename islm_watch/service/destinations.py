"""Try the destinations of watches with a test alert. Nothing is fetched or stored."""

import asyncio
import os
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from islm_watch.alerts.compose import alert_letter, public_url
from islm_watch.alerts.deliver import send
from islm_watch.alerts.destinations import destinations_of, distinct_labels
from islm_watch.alerts.model import Alert, DeliveryError, Message
from islm_watch.config.model import Destination, Watch
from islm_watch.config.problems import ConfigError
from islm_watch.service.workspace import Workspace
from islm_watch.store.database import stamp

AT_ONCE = 20  # destinations; each may need a socket, a thread or a process


class Trial(NamedTuple):
    destination: str  # without its secrets
    watch: str
    error: str | None


def try_destinations(workspace: Workspace, names: Sequence[str] = ()) -> list[Trial]:
    """One alert to each destination of these watches, or of all."""
    config = workspace.config()
    watches = [config.watch(name) for name in names] or config.watches.values()
    if trials := asyncio.run(_try_all(watches, distinct_labels(config.watches.values()))):
        return trials
    raise ConfigError("there is no destination to try; add `notify:` to a watch or to defaults")


async def _try_all(watches: Iterable[Watch], labels: dict[str, str]) -> list[Trial]:
    first_users: dict[str, tuple[Destination, Watch]] = {}
    for watch in watches:
        for digest, destination in destinations_of(watch).items():
            first_users.setdefault(digest, (destination, watch))
    slots = asyncio.Semaphore(AT_ONCE)
    errors = await asyncio.gather(*(_try(*pair, slots) for pair in first_users.values()))
    tried = zip(first_users.items(), errors, strict=True)
    return [Trial(labels[digest], watch.name, error) for (digest, (_, watch)), error in tried]


async def _try(destination: Destination, watch: Watch, slots: asyncio.Semaphore) -> str | None:
    try:
        async with slots:
            await send(destination, alert_letter(_test_alert(watch)))
    except DeliveryError as error:
        return str(error)
    return None


def _test_alert(watch: Watch) -> Alert:
    url, text = public_url(watch), f"This is a test. Alerts of {watch.name} will arrive here."
    message = Message(f"{watch.name}: a test from islm-watch", text, closing=url)
    return Alert(os.urandom(16).hex(), watch.name, url, stamp(), "ok", text, "test", [], message)
