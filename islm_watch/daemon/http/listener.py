"""The optional HTTP listener: /healthz, /metrics, the feeds and, with a token, the API.

It runs in threads of its own, so that it can report a daemon that has stopped responding.
"""

import ipaddress
import logging
import re
import socket
import threading
from http import HTTPStatus
from typing import Any

from cheroot.wsgi import Server
from flask import Flask, Response, request
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge

from islm_watch.config.model import Listen
from islm_watch.daemon import metrics
from islm_watch.daemon.http.api import Api
from islm_watch.daemon.http.shapes import MAX_BODY_BYTES
from islm_watch.daemon.metrics import Counters
from islm_watch.errors import IslmWatchError
from islm_watch.service import feeds, status
from islm_watch.service.workspace import Workspace
from islm_watch.store.daemon_state import DaemonError
from islm_watch.store.errors import NotStoredError

log = logging.getLogger(__name__)

CLIENT_SECONDS = 10  # a client that says nothing for this long is dropped
MAX_CLIENTS = 32  # each takes a thread and a descriptor that the checks may need
MAX_HEADER_BYTES = 64 * 1024
MAX_DISCARDED_BYTES = 32 * 2**20
_INDEX = "/healthz\n/metrics\n/feed.atom\n/feeds/NAME.atom\n"


class Listener:
    def __init__(self, asked: Listen, workspace: Workspace, counters: Counters, api: Api) -> None:
        self.asked, host, port = asked, asked.host, asked.port
        self._workspace, self._counters, self.api = workspace, counters, api
        try:
            address = (host if ":" in host else socket.gethostbyname(host), port)
            self._server = _Server(
                address,
                self._app(),
                numthreads=MAX_CLIENTS,
                request_queue_size=MAX_CLIENTS,
                accepted_queue_size=MAX_CLIENTS,
                server_name="islm-watch",
                timeout=CLIENT_SECONDS,
                shutdown_timeout=1,
            )
            self._server.prepare()
        except OSError as error:
            raise DaemonError(
                f"cannot listen on {host}:{port}: {error.strerror or error}"
            ) from error
        bound, port = self._server.socket.getsockname()[:2]
        self.url = f"http://{f'[{host}]' if ':' in host else host}:{port}"
        self._is_private = _is_loopback(bound)
        self._thread = threading.Thread(target=self._server.serve, name="listener", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._server.stop()
        self._thread.join()

    def _app(self) -> Flask:
        app = Flask(__name__, static_folder=None)
        app.url_map.merge_slashes = False
        app.before_request(self._admit)
        app.after_request(_with_safe_headers)
        app.register_error_handler(Exception, self._failure)
        app.add_url_rule("/", "index", lambda: _text(_INDEX))
        app.add_url_rule("/healthz", view_func=self._health)
        app.add_url_rule("/metrics", view_func=self._metrics)
        app.add_url_rule("/feed.atom", view_func=self._feed)
        app.add_url_rule("/feeds/<name>.atom", "feed_of_one", self._feed)
        self.api.serve_on(app)
        return app

    def _admit(self) -> Response | None:
        if (length := request.content_length or 0) > MAX_BODY_BYTES:
            _discard(min(length, MAX_DISCARDED_BYTES))
            raise RequestEntityTooLarge  # after any other answer, the server would buffer it all
        if self.api.is_addressed():
            return self.api.refusal()  # its token guards it, so a proxy may use any name
        if self._is_private and not _is_loopback(_host_of(request.headers.get("Host"))):
            # A web page could otherwise read the feeds by pointing its own name at loopback.
            return _text("ask for localhost or 127.0.0.1\n", HTTPStatus.MISDIRECTED_REQUEST)
        if request.path.startswith("/api/"):
            return _text(_INDEX, HTTPStatus.NOT_FOUND)
        return None

    def _failure(self, error: Exception) -> Response:
        if not isinstance(error, HTTPException | IslmWatchError):
            log.error("the listener failed on a request", exc_info=error)
        if self.api.is_addressed():
            return self.api.failure(error)
        if isinstance(error, NotStoredError):
            return _text("no such watch\n", HTTPStatus.NOT_FOUND)
        if isinstance(error, IslmWatchError):
            return _text(f"{error}\n", HTTPStatus.SERVICE_UNAVAILABLE)
        if isinstance(error, HTTPException) and error.code:
            return _text(_INDEX, error.code)
        return _text("internal error\n", HTTPStatus.INTERNAL_SERVER_ERROR)

    def _health(self) -> Response:
        problem = self._problem()
        code = HTTPStatus.SERVICE_UNAVAILABLE if problem else HTTPStatus.OK
        return _text(f"{problem or 'ok'}\n", code)

    def _metrics(self) -> Response:
        watches = status.stored_watches(self._workspace)
        text = metrics.metrics_text(self._counters, not self._problem(), watches)
        return Response(text, content_type=metrics.CONTENT_TYPE)

    def _feed(self, name: str | None = None) -> Response:
        return Response(feeds.feed(self._workspace, name), mimetype="application/atom+xml")

    def _problem(self) -> str | None:
        """A faulty edit is none: whoever restarted the daemon for it would stop the watching."""
        state = self._workspace.daemon()
        if state is None:
            return "the daemon's lock file is gone"
        return state.problem if state.stalled else state.trouble


class _Server(Server):
    max_request_header_size = MAX_HEADER_BYTES

    @staticmethod
    def bind_socket(socket_: socket.socket, bind_addr: Any) -> socket.socket:
        """The server's own leaves the socket open on a failure, and buries the cause."""
        try:
            socket_.bind(bind_addr)
        except OSError as error:
            socket_.close()
            host, port = bind_addr
            raise DaemonError(f"cannot listen on {host}:{port}: {error.strerror}") from error
        return socket_

    def error_log(self, msg: str = "", level: int = logging.INFO, traceback: bool = False) -> None:
        """Into our log, and not onto standard error. A client that went away is no news."""
        log.debug("listener: %s", msg, exc_info=traceback)


def _discard(length: int) -> None:
    """Most clients read no answer before they have sent the whole body."""
    while length > 0 and (piece := request.input_stream.read(min(length, MAX_BODY_BYTES))):
        length -= len(piece)


def _text(text: str, code: int = HTTPStatus.OK) -> Response:
    return Response(text, code, mimetype="text/plain")


def _with_safe_headers(response: Response) -> Response:
    response.headers["X-Content-Type-Options"] = "nosniff"
    return response


def _host_of(header: str | None) -> str:
    return re.sub(r":\d+$", "", header or "localhost").strip("[]").lower()


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
