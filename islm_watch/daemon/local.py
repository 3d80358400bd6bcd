"""Checks made on this machine."""

from islm_watch.config.model import Watch
from islm_watch.daemon.lanes import Pace
from islm_watch.fetch.limits import MAX_REQUESTS_PER_ORIGIN
from islm_watch.fetch.local import is_local
from islm_watch.runner.checker import Checker
from islm_watch.runner.model import Report


class LocalChecks:
    trouble = None

    def __init__(self, checker: Checker) -> None:
        self._checker = checker

    def pace(self, watch: Watch) -> Pace:
        return local_pace(watch)

    async def check(self, watch: Watch) -> Report:
        return await self._checker.check(watch)

    def wind_down(self) -> None:
        """The lanes start a check only when it can be made."""


def local_pace(watch: Watch) -> Pace:
    request = watch.request
    origin = "/".join(request.url.split("/", 3)[:3]).lower()
    return Pace(origin, MAX_REQUESTS_PER_ORIGIN, 0.0 if is_local(request.url) else request.delay)
