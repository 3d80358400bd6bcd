"""A real HTTP server on loopback whose pages a test can change."""

import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Request:
    method: str
    path: str
    headers: dict
    body: bytes


class Site:
    """`serve` sets what a path answers; `handle` takes a function of the request handler."""

    def __init__(self):
        self.requests = []
        self._routes = {}
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), self._handler())
        self.origin = f"http://127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def serve(self, path, body="", *, status=200, headers=None):
        content = body.encode() if isinstance(body, str) else body
        default = "text/html; charset=utf-8" if isinstance(body, str) else "text/html"

        def answer(handler):
            handler.send_response(status)
            for name, value in {"Content-Type": default, **(headers or {})}.items():
                handler.send_header(name, value)
            handler.send_header("Content-Length", str(len(content)))
            handler.end_headers()
            handler.wfile.write(content)

        return self.handle(path, answer)

    def handle(self, path, answer):
        self._routes[path] = answer
        return self.origin + path

    def requests_to(self, path):
        return [request for request in self.requests if request.path == path]

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def _handler(self):
        site = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                headers = {name.lower(): value for name, value in self.headers.items()}
                site.requests.append(Request(self.command, self.path, headers, body))
                try:
                    site._routes.get(self.path, lambda handler: handler.send_error(404))(self)
                except ConnectionError:
                    self.close_connection = True

            do_POST = do_PUT = do_GET

            def log_message(self, *_):
                pass

        return Handler
