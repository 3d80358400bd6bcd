"""The HTTP API. Each route calls one use case, and answers in the JSON of its command."""

import threading
from codecs import BOM_UTF8
from collections.abc import Callable, Iterable
from functools import partial
from hmac import compare_digest
from http import HTTPStatus
from itertools import islice
from typing import Any

import msgspec
from flask import Flask, Response, request
from werkzeug.exceptions import (
    BadRequest,
    HTTPException,
    MethodNotAllowed,
    NotFound,
    RequestEntityTooLarge,
)

from islm_watch.config.model import Watch
from islm_watch.config.problems import InvalidConfigError, NameInUseError, UnknownWatchError
from islm_watch.config.schedule import parse_time
from islm_watch.config.secrets import redact
from islm_watch.daemon.http import shapes
from islm_watch.daemon.http.openapi import PREFIX, Json, Route, description
from islm_watch.errors import IslmWatchError
from islm_watch.service import export, repairs, status, untrusted, watches
from islm_watch.service.model import Report, ReviewError
from islm_watch.service.repairs import RepairJson, repair_json
from islm_watch.service.status import WatchStatus
from islm_watch.service.workspace import Workspace
from islm_watch.store.daemon_state import DaemonError
from islm_watch.store.errors import NotStoredError, StoreError
from islm_watch.tables import json_line

MOST_CHECKS = 16  # at once: each holds one of the listener's threads, and /healthz needs one too

_STATUSES: list[tuple[tuple[type[Exception], ...], HTTPStatus]] = [
    ((UnknownWatchError, NotStoredError), HTTPStatus.NOT_FOUND),
    ((NameInUseError, ReviewError), HTTPStatus.CONFLICT),
    ((StoreError, DaemonError, InvalidConfigError), HTTPStatus.SERVICE_UNAVAILABLE),
    ((IslmWatchError,), HTTPStatus.BAD_REQUEST),
]


class Api:
    """While it has no `token`, its addresses are as unknown as any other."""

    def __init__(
        self, workspace: Workspace, check: Callable[[Watch], Report], on_alerts: Callable[[], None]
    ) -> None:
        """`check` has the daemon check a watch, and waits for the report with its records."""
        self.token: str | None = None
        self._workspace, self._check, self._on_alerts = workspace, check, on_alerts
        self._checks = threading.Semaphore(MOST_CHECKS)
        one, repair = "/watches/{name}", "/repairs/{id}"
        created = HTTPStatus.CREATED
        self._routes = [
            Route("GET", "/watches", self._list_watches, shapes.Watches, shapes.WatchesQuery),
            Route(
                "POST", "/watches", self._add_watch, WatchStatus, status=created, takes_watch=True
            ),
            Route("GET", one, self._get_watch, WatchStatus),
            Route("DELETE", one, self._remove_watch, shapes.Removed),
            Route("GET", f"{one}/records", self._list_records, shapes.Records, shapes.RecordsQuery),
            Route("POST", f"{one}/check", self._check_watch, shapes.Check),
            Route("POST", f"{one}/pause", self._pause_watch, WatchStatus),
            Route("POST", f"{one}/resume", self._resume_watch, WatchStatus),
            Route("GET", "/changes", self._list_changes, shapes.Changes, shapes.ChangesQuery),
            Route("GET", "/repairs", self._list_repairs, shapes.Repairs, shapes.RepairsQuery),
            Route("GET", repair, self._get_repair, RepairJson),
            Route("POST", f"{repair}/approve", self._approve_repair, shapes.Check),
            Route("POST", f"{repair}/reject", self._reject_repair, RepairJson),
            Route("GET", "/openapi.json", self._describe, Json),
        ]

    def serve_on(self, app: Flask) -> None:
        # One more, since a body of unknown length is cut off there without a complaint.
        app.config["MAX_CONTENT_LENGTH"] = shapes.MAX_BODY_BYTES + 1
        for route in self._routes:
            rule = PREFIX + route.path.format(name="<name>", id=f"<int(max={2**63 - 1}):id>")
            view = partial(_answer, route)
            app.add_url_rule(rule, route.handler.__name__, view, methods=[route.method])

    def is_addressed(self) -> bool:
        return self.token is not None and f"{request.path}/".startswith(f"{PREFIX}/")

    def refusal(self) -> Response | None:
        scheme, _, given = request.headers.get("Authorization", "").partition(" ")
        offered = given.strip().encode("latin-1", "replace")  # the bytes as they were sent
        if (
            self.token
            and scheme.lower() == "bearer"
            and compare_digest(offered, self.token.encode())
        ):
            return None
        response = _error("send the header `Authorization: Bearer TOKEN`", HTTPStatus.UNAUTHORIZED)
        response.headers["WWW-Authenticate"] = "Bearer"
        return response

    def failure(self, error: Exception) -> Response:
        if isinstance(error, HTTPException):
            return _refused_request(error)
        for kinds, code in _STATUSES:
            if isinstance(error, kinds):
                return _error(str(error), code)
        return _error("a fault of islm-watch; its log has more", HTTPStatus.INTERNAL_SERVER_ERROR)

    def _list_watches(self, query: shapes.WatchesQuery) -> Json:
        """Each watch's health, as `status` gives it."""
        found = status.overview(self._workspace).watches
        listed = (entry for entry in found if query.removed or entry.state != "unconfigured")
        return _page("watches", listed, query.offset, min(query.limit, shapes.LONGEST_LIST))

    def _get_watch(self, name: str) -> WatchStatus:
        """One watch's health."""
        [entry] = status.overview(self._workspace, [name]).watches
        if entry.state == "unconfigured":
            raise UnknownWatchError(name, ())
        return entry

    def _add_watch(self) -> WatchStatus:
        """Write a watch into the config. The daemon then checks it."""
        settings = _body()
        return self._get_watch(untrusted.add(self._workspace, settings.pop("name", None), settings))

    def _remove_watch(self, name: str) -> shapes.Removed:
        """Take a watch out of the config. Its data stays."""
        watches.remove(self._workspace, name)
        return {"removed": name}

    def _list_records(self, name: str, query: shapes.RecordsQuery) -> Json:
        """A watch's records, in page order."""
        [entry] = status.overview(self._workspace, [name]).watches
        if entry.status == "new":
            return {"records": [], "warning": f"{entry.watch} has not been checked yet."}
        filters: Json = {"where": query.where or None}
        if query.at:
            filters["at"] = parse_time(query.at)
        with export.records(self._workspace, name, **filters) as (table, caveat):
            records = ({key: item[key] for key in ("key", "raw", "values")} for item in table.items)
            page = _page("records", records, query.offset, min(query.limit, shapes.LONGEST_LIST))
        return page | ({"warning": caveat} if caveat else {})

    def _check_watch(self, name: str) -> Json:
        """Check a watch now, and answer with the result."""
        watch = self._workspace.config().watch(name)
        if not self._checks.acquire(blocking=False):
            raise DaemonError(f"{MOST_CHECKS} requested checks are under way; ask again shortly")
        try:
            watches.ensure_registered(self._workspace, [name])
            return self._check(watch).as_json()
        finally:
            self._checks.release()

    def _pause_watch(self, name: str) -> WatchStatus:
        """Stop checking a watch on schedule."""
        watches.set_paused(self._workspace, [self._get_watch(name).watch], True)
        return self._get_watch(name)

    def _resume_watch(self, name: str) -> WatchStatus:
        """Check a paused watch on schedule again."""
        watches.set_paused(self._workspace, [self._get_watch(name).watch], False)
        return self._get_watch(name)

    def _list_changes(self, query: shapes.ChangesQuery) -> Json:
        """The changes after an id, oldest first."""
        filters: Json = {"where": query.where or None, "after": query.after, "unread": query.unread}
        with export.changes(self._workspace, query.watch or None, **filters) as table:
            changes = list(islice(table.items, min(query.limit, shapes.LONGEST_LOG)))
        return {"changes": changes, "next": changes[-1]["id"] if changes else query.after}

    def _list_repairs(self, query: shapes.RepairsQuery) -> Json:
        """The repairs, newest first."""
        found = repairs.listed(self._workspace, query.watch or None, pending=query.pending)
        limit = min(query.limit, shapes.LONGEST_LOG)
        return _page("repairs", map(repair_json, found), query.offset, limit)

    def _get_repair(self, id: int) -> RepairJson:
        """One repair, with its evidence."""
        return repair_json(repairs.find(self._workspace, id))

    def _approve_repair(self, id: int) -> Json:
        """Put a pending repair into effect, and answer as a check does."""
        from islm_watch.service import review  # the daemon's own process seldom needs the core

        report = review.approve(self._workspace, id)
        self._on_alerts()
        return report.as_json()

    def _reject_repair(self, id: int) -> RepairJson:
        """Turn a pending repair down. It is not proposed again."""
        from islm_watch.service import review

        review.reject(self._workspace, id)
        return self._get_repair(id)

    def _describe(self) -> Json:
        """This description."""
        return description(self._routes)


def _answer(route: Route, **arguments: object) -> Response:
    try:
        query = msgspec.convert(request.args.to_dict(), route.query, strict=False)
    except msgspec.ValidationError as error:
        raise BadRequest(f"the query is faulty: {str(error).replace('$.', '')}") from error
    if route.query is not shapes.Query:
        arguments["query"] = query
    return _json(route.handler(**arguments), route.status)


def _body() -> Json:
    if len(data := request.get_data()) > shapes.MAX_BODY_BYTES:
        raise RequestEntityTooLarge
    try:
        return msgspec.json.decode(data.removeprefix(BOM_UTF8), type=dict[str, Any])
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise BadRequest(f"the body must be a JSON object: {error}") from error


def _page(key: str, items: Iterable[object], offset: int, limit: int) -> Json:
    """With `next` only if there is more."""
    page = list(islice(items, offset, offset + limit + 1))
    return {key: page[:limit], **({"next": offset + limit} if len(page) > limit else {})}


def _refused_request(error: HTTPException) -> Response:
    words = {
        NotFound: f"there is no such address; {PREFIX}/openapi.json lists them",
        MethodNotAllowed: f"this address does not take {request.method}",
        RequestEntityTooLarge: f"a body has at most {shapes.MAX_BODY_BYTES:,} bytes",
    }
    response = _error(words.get(type(error), str(error.description)), error.code or 500)
    if isinstance(error, MethodNotAllowed):
        response.allow.update(error.valid_methods or ())
    return response


def _error(message: str, code: int) -> Response:
    return _json({"error": redact(message)}, code)


def _json(body: object, code: int) -> Response:
    headers = {"Cache-Control": "no-store"}
    return Response(json_line(body) + "\n", code, headers, mimetype="application/json")
