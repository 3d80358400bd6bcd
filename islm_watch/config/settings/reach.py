"""The settings that reach past a list's page: `login`, `steps` and `follow`."""

import re
from typing import Any

from msgspec.structs import replace

from islm_watch.check.reach import Follow
from islm_watch.config.problems import BadValueError, quoted
from islm_watch.config.request import Login, Step
from islm_watch.config.secrets import resolve
from islm_watch.config.settings.fields import FIELDS
from islm_watch.config.settings.kinds import (
    FAILED,
    FLAG,
    SECRET,
    STRING,
    TEXT,
    Kind,
    Reader,
    Setting,
    Table,
    duration,
    list_of,
    mapping_of,
    or_switch,
    parsed,
    read_secret,
    table_schema,
    usable,
    whole_number,
)
from islm_watch.config.settings.request import WEB_SCHEMES, checked_url
from islm_watch.config.settings.selectors import SELECTOR, checked_xpath, from_css
from islm_watch.config.yaml.nodes import Mapping, Node, Scalar

MOST_STEPS = 50
MOST_REPEATS = 1000
MOST_FOLLOWED = 10_000  # pages a check

_ACTIONS = ("click", "fill", "select", "press", "wait_for")
_HOST = re.compile(r"(\*\.)?[\w-]+(\.[\w-]+)*(:\d+)?")


def _given(node: Node, reader: Reader, table: Table, what: str) -> dict[str, Any] | None:
    """None where a mistake in the block has been reported."""
    earlier = len(reader.problems)
    given = usable(reader.section(node, table, what))
    return given if len(reader.problems) == earlier else None


def _read_login_url(node: Node, reader: Reader) -> str:
    url = checked_url(read_secret(node, reader).strip(), WEB_SCHEMES)
    reader.deferred.append((lambda: checked_url(resolve(url), WEB_SCHEMES), node.line))
    return url


LOGIN_SETTINGS: Table = {
    "url": Setting(Kind(_read_login_url, STRING), "The page with the form.", "page address"),
    "form": Setting(
        mapping_of(SECRET, str, "password: ${PASSWORD}"),
        "What to enter, by the inputs' names.",
        "fields data user username password",
    ),
}


def _read_login(node: Node, reader: Reader) -> Any:
    if (given := _given(node, reader, LOGIN_SETTINGS, "`login`")) is None:
        return FAILED
    if not (given.get("url") and given.get("form")):
        raise BadValueError("give the `url` of the login page, and the `form`'s values by name")
    return Login(**given)


def _path_of_key(selector: str) -> str:
    """A key cannot be written `{xpath: ...}`, so there an XPath is known by its slash."""
    return checked_xpath(selector) if re.match(r"\(*\.?/", selector) else from_css(selector)


_VALUES = mapping_of(SECRET, _path_of_key, '"#q": python')
STEP_SETTINGS: Table = {
    "click": Setting(SELECTOR, "Click this element.", "tap button"),
    "fill": Setting(_VALUES, "Type each text into its input.", "type enter input"),
    "select": Setting(_VALUES, "Choose each option, by its value or its label.", "choose option"),
    "press": Setting(TEXT, "Press a key, such as Enter.", "key submit"),
    "wait_for": Setting(SELECTOR, "Wait until this is on the page.", "wait"),
    "optional": Setting(FLAG, "Go on if the element is not there."),
    "repeat": Setting(
        whole_number(1, MOST_REPEATS), "Click until it is gone or adds nothing.", "times"
    ),
}


def _read_step(node: Node, reader: Reader) -> Any:
    """A tuple: a `fill` of two inputs is two steps."""
    if (given := _given(node, reader, STEP_SETTINGS, "a step")) is None:
        return FAILED
    actions: list[Any] = [action for action in _ACTIONS if given.get(action)]
    if len(actions) != 1 or not isinstance(node, Mapping):
        advice = "begin each with its own dash, and put a selector with # in quotes"
        raise BadValueError(f"a step is one of {', '.join(_ACTIONS)}; {advice}")
    [action] = actions
    what = given.pop(action)
    manner = {key: given[key] for key in ("optional", "repeat") if key in given}
    if "repeat" in manner and action != "click":
        raise BadValueError("only a `click` can `repeat`")
    if action == "press":
        return (Step(action, f"press {what}", None, what, **manner),)
    if isinstance(what, dict):
        return tuple(
            Step(action, f"{action} {selector}", _path_of_key(selector), value, **manner)
            for selector, value in what.items()
        )
    return (Step(action, f"{action} {_as_written(node.values[action])}", what, **manner),)


def _as_written(selector: Node) -> str:
    nodes = selector.values.values() if isinstance(selector, Mapping) else [selector]
    return " ".join(node.text for node in nodes if isinstance(node, Scalar))


_STEPS = list_of(Kind(_read_step, table_schema(STEP_SETTINGS)), "steps", most=MOST_STEPS)


def _read_steps(node: Node, reader: Reader) -> tuple[Step, ...]:
    numbered = enumerate(_STEPS.read(node, reader), 1)
    return tuple(replace(s, label=f"step {n} ({s.label})") for n, steps in numbered for s in steps)


def _checked_host(text: str) -> str:
    host = re.sub(r"^https?://|/$", "", text.strip().lower()).removeprefix("www.")
    if not _HOST.fullmatch(host):
        raise BadValueError(f"{quoted(text)} is no host; write jobs.example.org or *.example.org")
    return host


FOLLOW_SETTINGS: Table = {
    "link": Setting(TEXT, "The field that holds the address of each record's page.", "url field"),
    "fields": Setting(FIELDS, "The fields on that page; found when left out.", "columns example"),
    "again": Setting(duration(1), "Read each page anew after this long.", "every refresh"),
    "limit": Setting(whole_number(1, MOST_FOLLOWED), "Pages a check.", "pages max max_pages"),
    "hosts": Setting(
        list_of(parsed(_checked_host), "hosts"), "Other hosts that may be followed.", "domains"
    ),
}


def _read_follow(node: Node, reader: Reader) -> Any:
    if (given := _given(node, reader, FOLLOW_SETTINGS, "`follow`")) is None:
        return FAILED
    if any(field.required for field in given.get("fields", ())):
        raise BadValueError("a followed field cannot be `required`; use it in an alert's `where`")
    return Follow(**given)


REACH_SETTINGS: Table = {
    "login": Setting(
        Kind(_read_login, table_schema(LOGIN_SETTINGS)), "A form to log in with.", "signin form"
    ),
    "steps": Setting(
        Kind(_read_steps, _STEPS.schema),
        "What to do in the browser before the page is read.",
        "actions click browser_steps",
    ),
    "follow": Setting(
        or_switch(Kind(_read_follow, table_schema(FOLLOW_SETTINGS)), on=Follow(), off=None),
        "Take more fields from each record's own page.",
        "detail details crawl",
    ),
}
