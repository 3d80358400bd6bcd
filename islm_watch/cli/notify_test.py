"""The notify-test command."""

import asyncio
import os
import sys
from collections.abc import Iterable

import click

from islm_watch.alerts.destinations import destinations_of, label
from islm_watch.alerts.message import public_url
from islm_watch.alerts.model import Alert, DeliveryError, Message
from islm_watch.alerts.send import send
from islm_watch.cli.completion import watch_argument
from islm_watch.cli.context import Locations, with_locations
from islm_watch.cli.formats import print_table
from islm_watch.config.load import load_config
from islm_watch.config.model import Destination, Watch
from islm_watch.config.paths import config_path
from islm_watch.config.problems import ConfigError
from islm_watch.store.export_columns import own_columns
from islm_watch.store.export_formats import Item, Table
from islm_watch.store.times import stamp

AT_ONCE = 20  # destinations; each may need a socket, a thread or a process


@click.command()
@watch_argument("names", nargs=-1, metavar="[NAME]...")
@with_locations
def notify_test(locations: Locations, names: tuple[str, ...]) -> None:
    """Send one test alert to each destination of these watches, or of all.

    Nothing is fetched or stored. Exits with 1 if a destination fails.
    """
    config = load_config(config_path(locations.config))
    watches = [config.watch(name) for name in names] or config.watches.values()
    results = asyncio.run(_try_all(watches))
    if not results:
        raise ConfigError("there is no destination to try; add `notify:` to a watch or to defaults")
    columns = own_columns(["destination", "watch", "result"], [])
    print_table(Table(results, columns, columns), None, None, empty="", wrap=True)
    sys.exit(any(result["result"] != "sent" for result in results))


async def _try_all(watches: Iterable[Watch]) -> list[Item]:
    first_users: dict[str, tuple[Destination, Watch]] = {}
    for watch in watches:
        for digest, destination in destinations_of(watch).items():
            first_users.setdefault(digest, (destination, watch))
    slots = asyncio.Semaphore(AT_ONCE)
    return await asyncio.gather(*(_try(*pair, slots) for pair in first_users.values()))


async def _try(destination: Destination, watch: Watch, slots: asyncio.Semaphore) -> Item:
    result = "sent"
    try:
        async with slots:
            await send(destination, _test_alert(watch))
    except DeliveryError as error:
        result = f"failed: {error}"
    return {"destination": label(destination), "watch": watch.name, "result": result}


def _test_alert(watch: Watch) -> Alert:
    url, text = public_url(watch), f"This is a test. Alerts of {watch.name} will arrive here."
    message = Message(f"{watch.name}: a test from islm-watch", text, closing=url)
    return Alert(os.urandom(16).hex(), watch.name, url, stamp(), "ok", text, "test", [], message)
