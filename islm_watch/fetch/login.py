"""Logging in by form, with a session that outlasts the process in a file of its owner's."""

import asyncio
import os
import re
from collections.abc import Awaitable, Callable, Collection
from contextlib import suppress
from functools import lru_cache
from hashlib import pbkdf2_hmac
from http.cookiejar import Cookie
from pathlib import Path
from tempfile import mkstemp
from urllib.parse import urlencode

import httpx
import msgspec
from msgspec import Struct
from msgspec.structs import replace

from islm_watch.config.request import Login
from islm_watch.errors import PageError
from islm_watch.fetch.credentials import CookieJar, is_http_only
from islm_watch.fetch.model import FetchError, Refusal
from islm_watch.fetch.politeness import Clock
from islm_watch.fetch.response import Origin, Response, followed, in_words, origin_of, web_address
from islm_watch.fetch.session import FORM_TYPE, Payload, Session
from islm_watch.page.document import Document

FIRST_PAUSE_SECONDS = 15 * 60.0  # after a refusal; sites lock an account after a few
LONGEST_PAUSE_SECONDS = 24 * 3600.0
_PAUSE_FACTOR = 4
_KEY_ROUNDS = 50_000  # a file's name depends on the password, and must not help to guess it
_UNUSED_SECONDS = 90 * 24 * 3600.0  # then a session's file is deleted

_DENIED = (401, 403)
_REFUSED = (400, *_DENIED, 422)
_PASSWORD_INPUT = re.compile(rb"""type\s*=\s*["']?password""", re.I)
_INPUT_NAME = re.compile(rb"""<input\b[^<>]{0,500}?\sname\s*=\s*["']?([^\s"'<>]+)""", re.I)
_TARGET = re.compile(rb"""\s(?:href|action)\s*=\s*["']?([^\s"'<>?#]{1,300})""", re.I)
_LOGOUT = re.compile(rb"(?:log|sign)[-_]?o(?:ut|ff)|abmelden|deconnexion", re.I)


class _Saved(Struct, frozen=True, omit_defaults=True):
    # Each as its domain, path, name, value, whether secure, whether HttpOnly, and its expiry.
    cookies: list[tuple[str, str, str, str | None, bool, bool, int | None]] = []
    is_open: bool = False
    always_linked: bool = False  # the pages link to the login page even once we are logged in
    refusals: int = 0
    refusal: str = ""
    paused_until: float = 0.0


class Account:
    """One login, shared by all the watches that use it: a second session may end the first."""

    def __init__(self, login: Login, origin: Origin, file: Path | None, clock: Clock) -> None:
        """`login` has its secrets filled in, and `origin` is the watch's."""
        self._login, self._url = login, web_address(login.url)
        self.jar = CookieJar({origin, origin_of(self._url)})
        self._file, self._clock = file, clock
        self._saved = _Saved()
        self._file_bytes = b""
        self._logging_in = asyncio.Lock()
        self._loading: set[asyncio.Event] = set()  # the pages under way, each set when it has come
        self._on_a_record_page = asyncio.Lock()  # each may need a login of its own
        self._inputs: list[str] = []  # of the form, as it was last seen
        self._missing: list[str] = []  # named in `login.form`, but not in the form
        self._logins = 0
        self._futile_until = 0.0

    async def list_page(self, session: Session, get: Callable[[], Awaitable[Response]]) -> Response:
        """What `get` gives once we are logged in. If the login does not help, it was refused."""
        self._load()
        try:
            logins = self._logins
            if self._saved.is_open and (response := await self._if_admitted(get, _DENIED)):
                return response
            await self._renew(session, logins)
            response = await self._if_admitted(get, _DENIED, is_fresh=True)
            if response is None:
                raise self._refused("the page still asks for a login")
            linked = self._saved.always_linked or self._links_to_login(response)
            self._saved = _Saved(is_open=True, always_linked=linked)
            return response
        finally:
            self._save()

    async def record_page(
        self, session: Session, get: Callable[[], Awaitable[Response]]
    ) -> Response:
        """A page may be closed to this account, so that is no refusal of the login."""
        async with self._on_a_record_page:
            try:
                logins = self._logins
                response = await self._if_admitted(get, (401,), is_fresh=True)
                if response is None and self._clock.time() >= self._futile_until:
                    await self._renew(session, logins)
                    response = await self._if_admitted(get, (401,), is_fresh=True)
                if response is None:
                    self._futile_until = self._clock.time() + FIRST_PAUSE_SECONDS
                    raise FetchError("the page asks for a login, although we are logged in")
                return response
            finally:
                self._save()

    async def _if_admitted(
        self,
        get: Callable[[], Awaitable[Response]],
        denials: tuple[int, ...],
        *,
        is_fresh: bool = False,
    ) -> Response | None:
        try:
            response = await self._between_logins(get)
        except Refusal as refusal:
            if refusal.status in denials:
                return None
            raise
        heeds_link = not (is_fresh or self._saved.always_linked)
        is_out = self._asks_for_login(response) or (heeds_link and self._links_to_login(response))
        return None if is_out else response

    async def _between_logins(self, get: Callable[[], Awaitable[Response]]) -> Response:
        """A page that is turned away loads the form, whose new token would spoil a login."""
        async with self._logging_in:
            self._loading.add(loaded := asyncio.Event())
        try:
            return await get()
        finally:
            self._loading.remove(loaded)
            loaded.set()

    def _asks_for_login(self, response: Response) -> bool:
        """Some sites keep a hidden form on every page, but then they also offer to log out."""
        if not _PASSWORD_INPUT.search(response.body):
            return False
        names = {name.decode(errors="replace") for name in _INPUT_NAME.findall(response.body)}
        ours = self._login.form.keys() - self._missing
        enough = 1 if response.url.path == self._url.path else min(2, len(ours))
        has_form = len(names & ours) >= enough
        return has_form and not _offers_logout(response)

    def _links_to_login(self, response: Response) -> bool:
        """A site may show visitors a shorter list, with nothing but a link to the form."""
        path = self._url.raw_path.partition(b"?")[0].strip(b"/")
        targets = (b"/" + target.rstrip(b"/") for target in _TARGET.findall(response.body))
        is_linked = bool(path) and any(target.endswith(b"/" + path) for target in targets)
        return is_linked and not _offers_logout(response)

    async def _renew(self, session: Session, logins_seen: int) -> None:
        async with self._logging_in:
            if (seconds := self._saved.paused_until - self._clock.time()) > 0:
                raise _refusal(self._saved.refusal, seconds)
            if logins_seen != self._logins:
                return  # another watch has just done it
            for loaded in list(self._loading):
                await loaded.wait()
            self.jar.refill()
            self._saved = replace(self._saved, is_open=False)
            await self._send_form(session.for_login())
            self._saved = replace(self._saved, is_open=True)
            self._logins += 1

    async def _send_form(self, session: Session) -> None:
        from islm_watch.page.forms import fill_form  # most fetches need no parser

        self._missing = []
        try:
            page = await session.page(self._url)
            document = page.document(replace(session.request, render=False))
            self._inputs, self._missing = await asyncio.to_thread(
                _inputs_of, document, self._login.form
            )
            form = await asyncio.to_thread(fill_form, document, self._login.form)
            target = followed(form.action, page.url, "its form")
        except (FetchError, PageError) as error:
            lack = f" (it has no input {', '.join(self._missing)})" if self._missing else ""
            raise FetchError(f"the login page: {error}{lack}") from error
        if not session.credentials.trusts(origin_of(target)):
            raise FetchError(
                f"the login form would send the password to {origin_of(target)}; "
                "if that is right, give that site's login page as `login.url`"
            )
        text = urlencode(form.values, errors="surrogateescape")
        origin = f"{page.url.scheme}://{page.url.netloc.decode()}"
        headers = {"referer": str(page.url), "origin": origin, "content-type": FORM_TYPE}
        if form.method == "GET":
            await self._submit(session, target.copy_with(query=text.encode()), None, page.url)
        else:
            await self._submit(session, target, Payload("POST", text.encode(), headers), page.url)

    async def _submit(
        self, session: Session, url: httpx.URL, payload: Payload | None, form_url: httpx.URL
    ) -> None:
        try:
            response = await session.page(url, payload)
        except Refusal as refusal:
            if refusal.status in _REFUSED:
                raise self._refused(f"HTTP {refusal.status}") from refusal
            if refusal.status > 404:
                raise FetchError(f"the login: {refusal}", refusal.retry_after) from refusal
            return  # no content, or a welcome page that is missing: the list will show
        if response.url.path in (url.path, form_url.path) and self._asks_for_login(response):
            raise self._refused("the form came back")

    def _refused(self, sign: str) -> FetchError:
        """Watches that fail together count as one refusal."""
        now, saved = self._clock.time(), self._saved
        if self._missing:  # only now, since a script may add an input that the site expects
            missing, inputs = ", ".join(self._missing), ", ".join(self._inputs)
            sign = f"{sign}; the form has no input {missing}, only {inputs}"
        if saved.paused_until <= now:
            pause = FIRST_PAUSE_SECONDS * _PAUSE_FACTOR ** min(saved.refusals, 9)
            until = now + min(pause, LONGEST_PAUSE_SECONDS)
            self._saved = _Saved(refusals=saved.refusals + 1, refusal=sign, paused_until=until)
        return _refusal(sign, self._saved.paused_until - now)

    def _load(self) -> None:
        """Another process may have logged in since, or the user may have deleted the file."""
        if self._file is None or self._logging_in.locked():
            return
        content = b""
        with suppress(OSError):
            content = self._file.read_bytes()
        if content != self._file_bytes:
            self._file_bytes, self._saved = content, _Saved()
            with suppress(msgspec.DecodeError):
                self._saved = msgspec.json.decode(content, type=_Saved)
            self.jar.refill(_cookie(*saved) for saved in self._saved.cookies)

    def _save(self) -> None:
        cookies = [
            (c.domain, c.path, c.name, c.value, c.secure, is_http_only(c), c.expires)
            for c in self.jar.cookies
        ]
        content = msgspec.json.encode(replace(self._saved, cookies=cookies))
        if self._file and content != self._file_bytes:
            _write_privately(self._file, content, self._clock.time())
            self._file_bytes = content


@lru_cache(maxsize=1024)
def _key(*settings: str) -> str:
    secret = repr(settings).encode(errors="backslashreplace")
    return pbkdf2_hmac("sha256", secret, b"islm-watch session", _KEY_ROUNDS).hex()[:32]


def session_name(login: Login, origin: Origin) -> str:
    """A corrected password gives another name, and so is tried at once."""
    return _key(origin, login.url, *(text for pair in sorted(login.form.items()) for text in pair))


def _inputs_of(document: Document, given: Collection[str]) -> tuple[list[str], list[str]]:
    """The names that the likeliest form asks for, and the given ones that it lacks."""
    from islm_watch.page.parse import parse

    root = parse(document).root
    # A form that was opened inside a table is left empty.
    forms = [form if len(form) else root for form in root.iter("form")]
    if not forms:
        return [], []
    form = max(forms, key=lambda one: len(set(one.xpath(".//@name")).intersection(given)))
    names = {*form.xpath(".//@name"), *root.xpath(".//*[@form]/@name")}
    typed = form.xpath(".//input[not(@type='hidden' or @type='submit')]/@name")
    return list(dict.fromkeys(map(str, typed))), [name for name in given if name not in names]


def _offers_logout(response: Response) -> bool:
    return any(map(_LOGOUT.search, _TARGET.findall(response.body)))


def _refusal(sign: str, seconds: float) -> FetchError:
    return FetchError(
        f"the login was refused ({sign}); it is tried again in {in_words(seconds)}, "
        "or as soon as its `form` is changed"
    )


def _cookie(
    domain: str,
    path: str,
    name: str,
    value: str | None,
    secure: bool,
    http_only: bool,
    expires: int | None,
) -> Cookie:
    is_wide, rest = domain.startswith("."), {"HttpOnly": ""} if http_only else {}
    place = (None, False, domain, is_wide, is_wide, path, True)
    return Cookie(0, name, value, *place, secure, expires, False, None, None, rest)


def _write_privately(file: Path, content: bytes, now: float) -> None:
    try:
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        descriptor, draft = mkstemp(dir=file.parent)  # which only its owner can read
        with os.fdopen(descriptor, "wb") as out:
            out.write(content)
        Path(draft).replace(file)
    except OSError as error:
        raise FetchError(f"cannot keep the login in {file.parent}: {error.strerror}") from error
    for other in file.parent.iterdir():
        with suppress(OSError):
            if other != file and other.stat().st_mtime < now - _UNUSED_SECONDS:
                other.unlink()
