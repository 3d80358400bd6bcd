"""Checks made by remote workers. The locks, the manners and the database stay with the daemon."""

import logging

from islm_watch.config.model import Watch
from islm_watch.config.request import Request
from islm_watch.config.secrets import passwords_of, redact, variables
from islm_watch.daemon.cluster.client import BrokerClient
from islm_watch.daemon.cluster.wire import Done, Order
from islm_watch.daemon.lanes import Pace, local_pace
from islm_watch.daemon.logs import facts
from islm_watch.fetch.local import is_local
from islm_watch.fetch.model import MAX_CRAWL_DELAY_SECONDS, Failed
from islm_watch.service.checks import Checker
from islm_watch.service.model import Performed, Report, Task
from islm_watch.service.pool import CPU_LIMIT, WALL_MARGIN

log = logging.getLogger(__name__)

_REQUESTS_OF_A_LOGIN = 3  # the page that sent us away, the form, and its answer
MAX_WORKERS_LOST = 3  # one is bad luck; this many in a row, and it is the page that kills them


class Coordinator:
    """The executor that hands tasks to the workers."""

    is_remote = True

    def __init__(self, checker: Checker, client: BrokerClient) -> None:
        self._checker, self._broker = checker, client
        self._kept_here: set[str] = set()

    @property
    def trouble(self) -> str | None:
        return self._broker.trouble

    def pace(self, watch: Watch) -> Pace:
        """An order may wait for a worker, so only its end tells when the site was asked."""
        pace = local_pace(watch)
        return Pace(pace.origin, 1, rest=pace.gap) if pace.gap else pace

    def wind_down(self) -> None:
        self._broker.wind_down()

    async def check(self, watch: Watch) -> Report:
        return await self._checker.check(watch, None if self._stays_here(watch) else self)

    async def perform(self, task: Task) -> Performed:
        fetcher, workers_lost = self._checker.fetcher, 0
        while workers_lost < MAX_WORKERS_LOST:
            await self._broker.ready()
            self._checker.load_origins()
            permit = await fetcher.admit(task.request)
            if isinstance(permit, Failed):
                return Performed.unavailable(permit.reason, permit.retry_after)
            reply = await self._broker.place(Order(task, permit), _time_limit(task))
            if isinstance(reply, Done):
                fetcher.adopt(reply.origins)
                return reply.performed
            if reply.by_worker:
                workers_lost += 1
                details = facts("worker_lost", watch=task.watch)
                log.warning("%s: its worker was lost during the check", task.watch, extra=details)
        return Performed.unavailable(f"{workers_lost} workers in a row died during this check")

    def _stays_here(self, watch: Watch) -> bool:
        if any(map(is_local, watch.request.urls)):
            return True
        if not _spells_out_a_secret(watch.request):
            return False
        if watch.name not in self._kept_here:
            self._kept_here.add(watch.name)
            advice = "write it as ${NAME} to have workers check it"
            log.warning("%s is checked here, as its request holds a secret; %s", watch.name, advice)
        return True


def _spells_out_a_secret(request: Request) -> bool:
    password = request.auth[1] if request.auth else None
    values = [*request.headers.values(), *request.cookies.values()]
    if any(not variables(text) for text in passwords_of(request)):  # however short
        return True
    login = request.login and request.login.url
    texts = [*request.urls, login, request.proxy, request.body, password, *values]
    return any(redact(text) != text for text in texts if text)


def _time_limit(task: Task) -> float:
    """Past every deadline of the check itself: only a frozen process gets this far."""
    request = task.request
    steps = sum(step.repeat or 1 for step in request.steps)
    logins = _REQUESTS_OF_A_LOGIN if request.login else 0
    pages = len(request.urls) * (request.pages + steps + logins)
    pages += task.follow.limit + logins if task.follow else 0
    fetching = request.timeout * (2 if request.render else 1)
    waiting = max(request.delay, MAX_CRAWL_DELAY_SECONDS)
    return pages * (fetching + waiting) + CPU_LIMIT + WALL_MARGIN
