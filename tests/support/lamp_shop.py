"""A small shop in two designs, and one watch on it, for tests of the runner and its commands."""

import asyncio
import subprocess
import sys
from unittest.mock import patch

import pytest
from click.testing import CliRunner

from islm_watch.cli.main import main
from islm_watch.config.load import load_config
from islm_watch.fetch.client import Fetcher
from islm_watch.service.commit import commit, prepare
from islm_watch.service.executor import perform
from islm_watch.service.watches import sync
from islm_watch.service.workspace import Workspace
from islm_watch.store.database import open_database

LAMPS = {
    "Cedar Lamp": "35.50",
    "Harbour Lantern": "129.00",
    "Slate Uplighter": "64.25",
    "Willow Reading Light": "18.90",
    "Copper Pendant": "212.00",
    "Linen Shade": "27.75",
}
WATCH = """\
watches:
  lamps:
    url: {url}
    delay: 0s
    robots: false
    records: li.lamp
    fields:
      title: h2 a
      link: {{css: h2 a, attr: href, type: url}}
      price: {{css: .price, type: price}}
    key: link
"""
MAINTENANCE = "<title>Maintenance</title><h1>We are down for maintenance</h1><p>Back soon.</p>"


def old_design(lamps=LAMPS, footer=""):
    items = "".join(
        f'<li class="lamp"><h2><a href="{_link(name)}">{name}</a></h2>'
        f'<span class="price">£{price}</span></li>'
        for name, price in lamps.items()
    )
    return _framed(f'<ul class="lamps">{items}</ul>', footer)


def new_design(lamps=LAMPS, footer=""):
    items = "".join(
        f'<article class="card"><a class="name" href="{_link(name)}">{name}</a>'
        f'<div class="buy"><b class="cost">£{price}</b></div></article>'
        for name, price in lamps.items()
    )
    return _framed(f'<section class="grid">{items}</section>', footer)


def without(lamps, name):
    return {other: price for other, price in lamps.items() if other != name}


def _link(name):
    return "/lamp/" + name.lower().replace(" ", "-")


def _framed(listing, footer):
    return (
        "<!doctype html><html lang=en><title>Lamps</title><header><a href=/>Lamp shop</a></header>"
        f"<main><h1>All lamps</h1>{listing}</main><footer>Open every day. {footer}</footer>"
    )


def run_here(*arguments):
    argv = ["islm-watch", *map(str, arguments)]
    with patch("sys.argv", argv), CliRunner().isolation() as (stdout, stderr, _):
        with pytest.raises(SystemExit) as ended:
            main()
        sys.stdout.flush()
        sys.stderr.flush()
        output = [stream.getvalue().decode() for stream in (stdout, stderr)]
    return subprocess.CompletedProcess(argv, ended.value.code, *output)


class LampShop:
    def __init__(self, site, folder):
        self.site = site
        self.config_file = folder / "watches.yaml"
        self.db_file = folder / "watches.db"
        self.workspace = Workspace(self.config_file, self.db_file)
        self.url = self.show(old_design())
        self.configure()

    def show(self, page, **how):
        return self.site.serve("/lamps", page, **how)

    def configure(self, *settings):
        text = WATCH.format(url=self.url) + "".join(f"    {line}\n" for line in settings)
        self.config_file.write_text(text)

    @property
    def config(self):
        return load_config(self.config_file)

    def check_here(self, name="lamps"):
        """One check in this process, which is quicker than `run("check")`. It sends no alerts."""

        async def performed(task):
            async with Fetcher() as fetcher:
                return await perform(task, fetcher)

        config = self.config
        with open_database(self.db_file) as db:
            sync(db, config)
            task = prepare(db, config.watch(name), with_memory=True)
            return commit(db, config.watch(name), task, asyncio.run(performed(task)))

    def command(self, *arguments):
        return [sys.executable, "-m", "islm_watch", "--config", self.config_file, *arguments]

    def run(self, *arguments, **options):
        """The command, in this process unless there are `options` for one of its own."""
        if not options:
            return run_here("--config", self.config_file, *arguments)
        return subprocess.run(
            self.command(*arguments),
            capture_output=True,
            encoding="utf-8",
            stdin=subprocess.DEVNULL,
            timeout=120,
            **options,
        )
