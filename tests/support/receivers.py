"""Real destinations for alerts, on loopback."""

import asyncio
import json
import socket
import threading
from email import message_from_bytes, policy
from unittest.mock import patch

from aiosmtpd.smtp import SMTP


class Hook:
    """A webhook on a `Site`. `answer` gives the status for a body, or None to hang."""

    def __init__(self, site, path="/hook"):
        self.answer = lambda body: 200
        self.attempts, self.received = [], []
        self.released = threading.Event()
        self._site, self._path = site, path
        self.url = site.handle(path, self._handle)

    def take(self):
        taken, self.received = self.received, []
        return taken

    def _handle(self, handler):
        body = json.loads(self._site.requests_to(self._path)[-1].body)
        self.attempts.append(body)
        if (status := self.answer(body)) is None:
            self.released.wait(60)
            return
        if status == 200:
            self.received.append(body)
        handler.send_response(status)
        handler.send_header("Content-Length", "0")
        handler.end_headers()


class MailServer:
    """`replies` are given to the first messages, in place of accepting them."""

    def __init__(self):
        self.messages, self.replies = [], []
        self._loop = loop = asyncio.new_event_loop()
        listener = socket.create_server(("127.0.0.1", 0))
        self._serving = loop.create_server(lambda: SMTP(self, hostname="mail"), sock=listener)
        port = listener.getsockname()[1]
        self.url = f"mailto://127.0.0.1:{port}?from=watch@example.org&to=me@example.org"
        self._thread = threading.Thread(target=loop.run_forever, daemon=True)
        # A mail client greets with its host's full name, and would ask DNS for it.
        self._host_name = patch("socket.getfqdn", return_value="sender.test")

    async def handle_DATA(self, _server, _session, envelope):
        if self.replies:
            return self.replies.pop(0)
        self.messages.append(message_from_bytes(envelope.content, policy=policy.default))
        return "250 OK"

    def __enter__(self):
        self._host_name.start()
        self._thread.start()
        self._server = asyncio.run_coroutine_threadsafe(self._serving, self._loop).result()
        return self

    def __exit__(self, *_):
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._server.close()
        self._loop.close()
        self._host_name.stop()
