"""The optional, read-only HTTP listener: /healthz, /metrics and the feeds.

It runs in threads of its own, so that it can report a daemon that has stopped responding.
"""

import ipaddress
import logging
import re
import socket
import sys
import threading
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from socketserver import ThreadingTCPServer
from typing import Any, NamedTuple

from islm_watch.config.model import Listen
from islm_watch.daemon import metrics
from islm_watch.daemon.metrics import Counters
from islm_watch.errors import IslmWatchError
from islm_watch.service.feeds import atom_feed
from islm_watch.store.daemon_state import DaemonError, running_daemon
from islm_watch.store.database import open_database
from islm_watch.store.errors import NotStoredError
from islm_watch.store.watches import all_watches

log = logging.getLogger(__name__)

CLIENT_SECONDS = 10.0  # a client that says nothing for this long is dropped
MAX_CLIENTS = 32  # each takes a thread and a descriptor that the checks may need
_FEED = re.compile(r"/feeds/([\w.-]+)\.atom|/feed\.atom")
_INDEX = "/healthz\n/metrics\n/feed.atom\n/feeds/NAME.atom\n"


class Answer(NamedTuple):
    status: HTTPStatus
    body: bytes
    content_type: str = "text/plain; charset=utf-8"


class Listener(ThreadingTCPServer):
    allow_reuse_address = True
    daemon_threads = True
    request_queue_size = MAX_CLIENTS

    def __init__(self, asked: Listen, db: Path, counters: Counters) -> None:
        self.asked, host, port = asked, asked.host, asked.port
        self.address_family = socket.AF_INET6 if ":" in host else socket.AF_INET
        try:
            super().__init__((host, port), _Handler)
        except OSError as error:
            raise DaemonError(f"cannot listen on {host}:{port}: {error.strerror}") from error
        self.url = f"http://{f'[{host}]' if ':' in host else host}:{self.server_address[1]}"
        self.private = _is_loopback(str(self.server_address[0]))
        self._db, self._counters = db, counters
        self._clients = threading.Semaphore(MAX_CLIENTS)
        threading.Thread(target=self.serve_forever, name="listener", daemon=True).start()

    def close(self) -> None:
        self.shutdown()
        self.server_close()

    def answer(self, path: str) -> Answer:
        try:
            return self._route(path)
        except NotStoredError:
            return Answer(HTTPStatus.NOT_FOUND, b"no such watch\n")
        except IslmWatchError as error:
            return Answer(HTTPStatus.SERVICE_UNAVAILABLE, f"{error}\n".encode())

    def _route(self, path: str) -> Answer:
        if path == "/healthz":
            problem = self._problem()
            status = HTTPStatus.SERVICE_UNAVAILABLE if problem else HTTPStatus.OK
            return Answer(status, f"{problem or 'ok'}\n".encode())
        if path == "/metrics":
            with open_database(self._db, create=False) as db:
                watches = list(all_watches(db))
            text = metrics.metrics_text(self._counters, not self._problem(), watches)
            return Answer(HTTPStatus.OK, text, metrics.CONTENT_TYPE)
        if found := _FEED.fullmatch(path):
            with open_database(self._db, create=False) as db:
                feed = atom_feed(db, found[1])
            return Answer(HTTPStatus.OK, feed.encode(), "application/atom+xml; charset=utf-8")
        return Answer(HTTPStatus.OK if path == "/" else HTTPStatus.NOT_FOUND, _INDEX.encode())

    def _problem(self) -> str | None:
        """A faulty edit is none: whoever restarted the daemon for it would stop the watching."""
        state = running_daemon(self._db)
        if state is None:
            return "the daemon's lock file is gone"
        return state.problem if state.stalled else state.trouble

    def verify_request(self, request: Any, client_address: Any) -> bool:
        return self._clients.acquire(blocking=False)

    def finish_request(self, request: Any, client_address: Any) -> None:
        try:
            super().finish_request(request, client_address)
        finally:
            self._clients.release()

    def handle_error(self, request: Any, client_address: Any) -> None:
        if not isinstance(sys.exception(), OSError):  # a client that went away is no news
            log.exception("the listener failed on a request")


class _Handler(BaseHTTPRequestHandler):
    server: Listener
    timeout = CLIENT_SECONDS
    server_version, sys_version = "islm-watch", ""

    def do_GET(self) -> None:
        self.wfile.write(self._begin())

    def do_HEAD(self) -> None:
        self._begin()

    def _begin(self) -> bytes:
        if self.server.private and not _is_loopback(_host_of(self.headers.get("Host"))):
            # A web page could otherwise read the feeds by pointing its own name at loopback.
            answer = Answer(HTTPStatus.MISDIRECTED_REQUEST, b"ask for localhost or 127.0.0.1\n")
        else:
            answer = self.server.answer(self.path.partition("?")[0])
        self.send_response(answer.status)
        self.send_header("Content-Type", answer.content_type)
        self.send_header("Content-Length", str(len(answer.body)))
        self.send_header("X-Content-Type-Options", "nosniff")
        self.end_headers()
        return answer.body

    def log_message(self, format: str, *args: Any) -> None:
        """Health checks would fill the log."""


def _host_of(header: str | None) -> str:
    return re.sub(r":\d+$", "", header or "localhost").strip("[]").lower()


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
