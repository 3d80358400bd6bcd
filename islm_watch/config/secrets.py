"""`${NAME}` references, and keeping what they stand for out of messages and logs.

Each secret that this process has resolved or loaded is remembered, because it can come back in
any library's error message, where nothing marks it as a secret.
"""

import os
import re
from base64 import b64encode
from collections.abc import Mapping
from urllib.parse import quote, quote_plus, unquote

from islm_watch.config.problems import ConfigError
from islm_watch.config.request import Request

HIDDEN = "***"
SHORTEST_SECRET = 4  # hiding every "1" or "en" would garble messages and protect nothing
SHORTEST_COOKIE = 8  # shorter ones are preferences, such as view=list

_REFERENCE = re.compile(r"\$\$\{|\$\{([A-Za-z_][A-Za-z0-9_]*)\}")
_SENSITIVE = "auth(?!or(?!i))|token|secret|passw|pwd|cookie|session|signature|credential|key(?!w)"
_SENSITIVE_NAME = re.compile(_SENSITIVE, re.IGNORECASE)
_PASSWORD_NAME = re.compile(r"pass|pw|\bpin\b|secret|token|kennwort", re.IGNORECASE)
_PUBLIC_INPUT = re.compile(
    "user|mail|name|log|account|remember|submit|action|lang|redirect|next|^u$|^id$", re.IGNORECASE
)
_URL_PASSWORD = re.compile(r"(://[^\s/:]{0,256}:)(?!\$\{\w+\}@)(?!\d+[?#])([^\s/]{1,512})(?=@)")
_URL_PARAMETER = re.compile(r"([?&;]([\w.\-]{1,64})=)(?!\$\{\w+\})([^\s&#'\"<>]+)")

_known: dict[str, str] = {}  # a secret, and what is shown in its place


class UnsetVariableError(ConfigError):
    def __init__(self, name: str) -> None:
        self.name = name
        super().__init__(f"the environment variable {name} is not set")

    def __reduce__(self) -> tuple[type["UnsetVariableError"], tuple[str]]:
        return type(self), (self.name,)


def resolve(text: str) -> str:
    """The text with each `${NAME}` read from the environment; `$${` is a literal `${`."""
    return _REFERENCE.sub(_value, text) if "${" in text else text


def variables(text: str) -> list[str]:
    """The names that a text refers to."""
    return [name for name in _REFERENCE.findall(text) if name]


def has_stray_reference(text: str) -> bool:
    return "${" in _REFERENCE.sub("", text)


def escape(text: str) -> str:
    """Foreign text as a setting that reads nothing from the environment."""
    return text.replace("${", "$${")


def redact(text: str) -> str:
    """The text without any known secret, password in a URL or token in a query."""
    found = [secret for secret in list(_known) if secret in text]
    if found:
        longest_first = "|".join(map(re.escape, sorted(found, key=len, reverse=True)))
        text = re.sub(longest_first, lambda match: _known[match[0]], text)
    text = _URL_PASSWORD.sub(rf"\1{HIDDEN}", text)
    return _URL_PARAMETER.sub(_parameter, text)


def remember(secret: str, shown_as: str = HIDDEN) -> None:
    """Have `redact` hide this text from now on, however a URL or a repr spells it."""
    if len(secret) < SHORTEST_SECRET:
        return
    raw = secret.encode(errors="surrogateescape")
    spellings = (quote(raw), quote(raw, safe=""), quote_plus(raw), repr(secret)[1:-1])
    for spelling in (secret, unquote(secret), secret.strip(), *spellings):
        if len(spelling) >= SHORTEST_SECRET:
            _known[spelling] = shown_as


def remember_request(request: Request) -> None:
    """Remember the secrets that are written out in a request. Loading a config does this."""
    for password in passwords_of(request):
        remember_literal(password)
    for url in (*request.urls, request.proxy, request.login and request.login.url):
        if url and "@" in url and (match := _URL_PASSWORD.search(url)):
            remember_literal(match[2])
    remember_headers(request.headers)
    for name, value in request.cookies.items():
        if len(value) >= SHORTEST_COOKIE or _SENSITIVE_NAME.search(name):
            remember_literal(value)
    if request.auth:
        remember_literal(request.auth[1])
        remember(b64encode(":".join(request.auth).encode()).decode())


def passwords_of(request: Request) -> list[str]:
    """What a login or a step enters that is not for others' eyes, as it is written."""
    form = request.login.form.items() if request.login else ()
    fills = (step for step in request.steps if step.action == "fill")
    return [
        *(v for name, v in form if _PASSWORD_NAME.search(name) or not _PUBLIC_INPUT.search(name)),
        *(step.value for step in fills if _PASSWORD_NAME.search(step.label)),
    ]


def labelled(request: Request) -> dict[str, str]:
    """A request's addresses, by what each is called in messages and in the database."""
    labels: dict[str, str] = {}
    for url in request.urls:
        label = _URL_PARAMETER.sub(_parameter, _URL_PASSWORD.sub(rf"\1{HIDDEN}", url))
        labels[f"{label} ({len(labels) + 1})" if label in labels else label] = url
    return labels


def addresses_of(request: Request) -> dict[str, str | None]:
    """As a check's job has them, before any has failed."""
    return dict.fromkeys(labelled(request)) if request.more_urls else {}


def remember_headers(headers: Mapping[str, str]) -> None:
    for name, value in headers.items():
        if _SENSITIVE_NAME.search(name):
            remember_literal(value)
            remember_literal(value.rpartition(" ")[2])  # the token after "Bearer"


def remember_literal(setting: str) -> None:
    """A setting with a reference in it is no secret: the variable's value is."""
    if not variables(setting):
        remember(resolve(setting))


def _value(match: re.Match[str]) -> str:
    name = match[1]
    if name is None:
        return "${"
    if name not in os.environ:
        raise UnsetVariableError(name)
    value = os.environ[name]
    if value not in _known:
        remember(value, match[0])
        if password := _URL_PASSWORD.search(value):
            remember(password[2])
    return value


def _parameter(match: re.Match[str]) -> str:
    return match[1] + HIDDEN if _SENSITIVE_NAME.search(match[2]) else match[0]
