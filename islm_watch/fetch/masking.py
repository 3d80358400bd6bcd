"""Fill a request's secrets in, and keep them out of what comes back."""

import re
from base64 import b64encode
from collections.abc import Iterable, Iterator
from functools import lru_cache
from html import escape
from typing import NamedTuple
from urllib.parse import parse_qsl, quote, quote_plus, unquote

from msgspec.structs import replace

from islm_watch.config.request import Login, Request
from islm_watch.config.secrets import (
    HIDDEN,
    SHORTEST_COOKIE,
    SHORTEST_SECRET,
    passwords_of,
    redact,
    remember_request,
    resolve,
    variables,
)
from islm_watch.harmless import harmless_line
from islm_watch.page.document import Document

_URL = re.compile(r"([a-z]+://[^/?#]*)([^?#]*)\??([^#]*)", re.I)
# Hidden wherever a page repeats it. A plain word may be the page's own, so only in its links.
_TOKEN = re.compile(r"(?=.*\d)(?=.*[a-zA-Z])\S{8,}|\S{20,}")
_LOGIN_IN_URL = re.compile(r"\w+://([^/?#]*:[^/?#]*)@")
_LONGEST_REASON = 400


class _Secret(NamedTuple):
    value: str
    shown_as: str
    marks: str | None = "=/"  # what comes before it in a link; None if it is hidden everywhere


def filled_in(request: Request) -> Request:
    if not any("${" in setting for setting in _settings_of(request)):
        return request
    return replace(
        request,
        url=resolve(request.url),
        headers={name: resolve(value) for name, value in request.headers.items()},
        cookies={name: resolve(value) for name, value in request.cookies.items()},
        auth=request.auth and (resolve(request.auth[0]), resolve(request.auth[1])),
        proxy=request.proxy and resolve(request.proxy),
        body=request.body and resolve(request.body),
        verify=resolve(request.verify) if isinstance(request.verify, str) else request.verify,
        login=request.login and _filled_login(request.login),
        steps=tuple(replace(step, value=resolve(step.value)) for step in request.steps),
    )


def _filled_login(login: Login) -> Login:
    return Login(resolve(login.url), {name: resolve(value) for name, value in login.form.items()})


def unmasked(link: str, request: Request) -> str:
    """A link to the watch's own origin, with the variables of the watch's address filled in again.

    No other variable is read: a page could name any.
    """
    for name in variables(request.url) if _origin(link) == _origin(resolve(request.url)) else ():
        reference = f"${{{name}}}"
        if not _URL.match(value := resolve(reference)):
            link = re.sub(rf"\$(?:\{{|%7B){name}(?:\}}|%7D)", quote(value, safe="%"), link)
    return link


def _origin(url: str) -> str:
    parts = _URL.match(url)
    return re.sub("//.*@", "//", parts[1].lower()) if parts else ""


def masked_reason(reason: str, request: Request) -> str:
    remember_request(request)
    return harmless_line(redact(reason))[:_LONGEST_REASON]


def masked_documents(
    documents: list[Document], request: Request, cookies: Iterable[str] = ()
) -> list[Document]:
    """Sites repeat a secret in redirects and links. The origin is shown: links need it."""
    secrets = {secret for secret in _secrets_of(request) if len(secret.value) >= SHORTEST_SECRET}
    secrets |= {_Secret(value, HIDDEN, None) for value in cookies if len(value) >= SHORTEST_COOKIE}
    for secret in sorted(secrets, key=lambda secret: (-len(secret.value), repr(secret))):
        documents = [_without(secret, document) for document in documents]
    return documents


def _without(secret: _Secret, document: Document) -> Document:
    value, url, body = secret.value, document.url, document.body
    raw = value.encode(errors="surrogateescape")
    start = origin.end(1) if (origin := _URL.match(url)) else 0
    spellings = {value, quote(raw), quote(raw, safe=""), quote_plus(raw), escape(value)}
    for spelling in sorted(spellings | {value.replace(" ", "%20"), value.replace("/", "\\/")}):
        url = url[:start] + url[start:].replace(spelling, secret.shown_as)
        if (written := spelling.encode(errors="surrogateescape")) not in body:
            continue
        if secret.marks is None or _TOKEN.fullmatch(value):
            body = body.replace(written, secret.shown_as.encode())
        elif secret.marks:
            in_link = rb"(?<=[%s])%s(?=[&/?#\"'<])" % (secret.marks.encode(), re.escape(written))
            body = re.sub(in_link, secret.shown_as.encode(), body)
    return replace(document, url=url, body=body)


def _secrets_of(request: Request) -> Iterator[_Secret]:
    for setting in _settings_of(request):
        for name in variables(setting) if "${" in setting else ():
            reference = f"${{{name}}}"
            yield from _parts_of(resolve(reference), reference, is_address=setting == request.url)
    for password in map(resolve, passwords_of(request)):
        # A short one may be a word of the page's own.
        yield _Secret(password, HIDDEN, None if len(password) >= SHORTEST_COOKIE else '="')
    for login in _basic_logins(request):
        yield _Secret(b64encode(login.encode(errors="surrogateescape")).decode(), HIDDEN, None)
    written = [*parse_qsl(request.url.partition("?")[2]), *request.headers.items()]
    values = [value.rpartition(" ")[2] for name, value in written if _is_sensitive(name)]
    for value in (*values, *request.cookies.values(), *(request.auth or ())[1:]):
        if _TOKEN.fullmatch(value) and "${" not in value:
            yield _Secret(value, HIDDEN)


def _basic_logins(request: Request) -> Iterator[str]:
    if request.auth:
        yield resolve(":".join(request.auth))
    for url in (request.url, request.proxy or ""):
        if login := _LOGIN_IN_URL.match(resolve(url)):
            yield unquote(login[1])


def _parts_of(value: str, reference: str, *, is_address: bool) -> Iterator[_Secret]:
    if url := _URL.match(value):
        yield from (_Secret(part, reference, "") for part in url[2].split("/") if is_address)
        yield from (_Secret(part.rpartition("=")[2], reference, "=") for part in url[3].split("&"))
    elif is_address and not re.fullmatch(r"[\w-]+(\.[\w-]+)+(:\d+)?|localhost:\d+", value):
        yield _Secret(value, reference)
    elif not is_address and _TOKEN.fullmatch(token := value.strip().rpartition(" ")[2]):
        yield _Secret(token, reference)


@lru_cache(maxsize=1024)
def _is_sensitive(name: str) -> bool:
    return redact(f"?{name}=x").endswith(HIDDEN)


def _settings_of(request: Request) -> list[str]:
    optional = (request.proxy, request.body, request.verify, *(request.auth or ()))
    mapped = (*request.headers.values(), *request.cookies.values())
    login = (request.login.url, *request.login.form.values()) if request.login else ()
    typed = (*login, *(step.value for step in request.steps))
    return [request.url, *mapped, *typed, *(text for text in optional if isinstance(text, str))]
