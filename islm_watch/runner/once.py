"""Check some watches now, once, and send their alerts."""

import asyncio
from collections.abc import Callable, Sequence
from typing import NamedTuple

from islm_watch.config.model import Config, Watch
from islm_watch.runner.checker import Checker
from islm_watch.runner.model import Report
from islm_watch.runner.registry import sync
from islm_watch.runner.sending import deliver
from islm_watch.store.database import Database
from islm_watch.store.errors import NotStoredError
from islm_watch.store.watches import paused_names


class Round(NamedTuple):
    reports: list[Report]  # in the order of the watches
    undelivered: list[str]  # a line for each destination that failed; its alerts stay queued


def chosen_watches(db: Database, config: Config, names: Sequence[str] = ()) -> list[Watch]:
    """Those named, whatever their state; else all that are neither disabled nor paused."""
    if names:
        return list({watch.name: watch for watch in map(config.watch, names)}.values())
    paused = {name.casefold() for name in paused_names(db)}
    return [w for w in config.watches.values() if w.enabled and w.name.casefold() not in paused]


def run_round(
    db: Database,
    config: Config,
    watches: list[Watch],
    on_report: Callable[[Report], None] | None = None,
) -> Round:
    """`on_report` is called as each check is stored, before anything else is."""
    sync(db, config)
    reports = asyncio.run(_check_all(db, config, watches, on_report))
    return Round(reports, deliver(db, config))


async def _check_all(
    db: Database, config: Config, watches: list[Watch], on_report: Callable[[Report], None] | None
) -> list[Report]:
    async def check(watch: Watch) -> Report | None:
        try:
            report = await checker.check(watch)
        except NotStoredError:  # renamed or forgotten while it waited
            return None
        if on_report:
            on_report(report)
        return report

    async with Checker(db, config.settings) as checker:
        try:
            async with asyncio.TaskGroup() as group:
                tasks = [group.create_task(check(watch)) for watch in watches]
        except ExceptionGroup as errors:
            raise errors.exceptions[0] from None
    return [report for task in tasks if (report := task.result())]
