"""The tables of a watch's settings and of the top-level ones."""

import re
from functools import cache, partial

from islm_watch.config.model import Listen, Retention
from islm_watch.config.problems import BadValueError, closest, quoted
from islm_watch.config.schedule import parse_cron
from islm_watch.config.secrets import remember_literal
from islm_watch.config.settings.alerts import NOTIFY_SETTINGS
from islm_watch.config.settings.fields import FIELDS
from islm_watch.config.settings.kinds import (
    FLAG,
    SECRET,
    STRING,
    TEXT,
    Kind,
    Reader,
    Setting,
    Table,
    block_of,
    choice,
    duration,
    list_of,
    or_switch,
    parsed,
    read_secret,
    whole_number,
)
from islm_watch.config.settings.reach import REACH_SETTINGS
from islm_watch.config.settings.request import REQUEST_SETTINGS, check_exists, read_path, scheme_of
from islm_watch.config.settings.selectors import SELECTOR
from islm_watch.config.yaml.nodes import Node

HIGHEST_PORT = 65535


@cache
def _known_zone(name: str) -> str:
    from zoneinfo import ZoneInfo, available_timezones

    try:
        return ZoneInfo(name).key
    except (KeyError, ValueError, OSError) as error:
        zones = {zone.lower(): zone for zone in available_timezones()}
        if name.lower() in zones:
            return zones[name.lower()]
        cities = {zone.rpartition("/")[2]: zone for zone in zones.values()}
        near = closest(name, zones.values()) or cities.get(closest(name, cities) or "")
        advice = f"did you mean {near!r}?" if near else "use a name such as Europe/Berlin or UTC"
        raise BadValueError(f"{quoted(name)} is no time zone; {advice}") from error


@cache
def _known_locale(name: str) -> str:
    from babel import Locale, UnknownLocaleError  # slow to import

    try:
        return str(Locale.parse(name.partition(".")[0].replace("-", "_")))
    except (UnknownLocaleError, ValueError) as error:
        raise BadValueError(f"{quoted(name)} is no locale; write it like de or en_GB") from error


def parse_listen(text: str) -> Listen:
    match = re.fullmatch(r"(?:([\w.-]*|\[[0-9a-fA-F:.]+\]):)?([0-9]{1,5})", text)
    if match is None or int(match[2]) > HIGHEST_PORT:
        raise BadValueError(f"{quoted(text)} is not a port (9090) or an address (127.0.0.1:9090)")
    return Listen((match[1] or "127.0.0.1").strip("[]"), int(match[2]))


def _checked_broker(url: str) -> str:
    if scheme_of(url) is None and not url.startswith("${"):
        raise BadValueError("expected a URL such as redis://localhost:6379/0")
    return url


def _checked_token(token: str) -> str:
    if not token.strip():
        raise BadValueError("the token is empty; to turn the API off, remove the line")
    remember_literal(token)
    return token


def _read_browser(node: Node, reader: Reader) -> str:
    name = read_secret(node, reader)
    if "/" not in name:
        return name  # a program on PATH
    path = read_path(node, reader)
    reader.deferred.append((partial(check_exists, path), node.line))
    return path


RULE_SETTINGS: Table = {
    "records": Setting(SELECTOR, "Selects each record.", "items rows list selector css xpath"),
    "fields": Setting(FIELDS, "The fields of a record, by name.", "columns example"),
    "key": Setting(list_of(TEXT, "key"), "The fields that identify a record.", "id unique"),
    "within": Setting(SELECTOR, "Look only inside this region.", "include region filter"),
    "exclude": Setting(list_of(SELECTOR, "exclude"), "Leave these parts out.", "remove"),
    "text": Setting(FLAG, "Watch the region's text instead of a list."),
    "locale": Setting(parsed(_known_locale), "How the page writes numbers and dates.", "language"),
}
_REPAIR = or_switch(choice(["auto", "ask", "off"]), on="auto", off="off")
WATCH_SETTINGS: Table = {
    **REQUEST_SETTINGS,
    **RULE_SETTINGS,
    **REACH_SETTINGS,
    "every": Setting(duration(1), "Time between checks.", "interval frequency schedule period"),
    "cron": Setting(parsed(parse_cron), "When to check, as a crontab line."),
    "timezone": Setting(parsed(_known_zone), "The zone of `cron` and of dates.", "tz zone"),
    "enabled": Setting(FLAG, "Whether the watch is checked.", "active disabled paused"),
    "tags": Setting(list_of(TEXT, "tags"), "Labels of your own.", "labels group"),
    "repair": Setting(_REPAIR, "Apply a sure repair, ask first, or never repair."),
    "ignore": Setting(list_of(TEXT, "ignore"), "Fields that are stored but are never a change."),
    "keep_pages": Setting(FLAG, "Keep the page of each check with changes.", "snapshots archive"),
    **NOTIFY_SETTINGS,
}

RETENTION_SETTINGS: Table = {
    "runs": Setting(duration(1), "How long the log of checks is kept.", "checks"),
    "pages": Setting(duration(1), "How long pages are kept, unless they are a repair's evidence."),
}
_KEPT = block_of(RETENTION_SETTINGS, "`retention`")
GLOBAL_SETTINGS: Table = {
    "workers": Setting(whole_number(1, 1024), "Processes that check pages.", "processes"),
    "concurrency": Setting(
        whole_number(1, 10_000), "Checks that the daemon has under way at one time.", "connections"
    ),
    "browser": Setting(Kind(_read_browser, STRING), "The Chromium program.", "chromium chrome"),
    "broker": Setting(parsed(_checked_broker, SECRET), "Redis, for remote workers.", "redis"),
    "listen": Setting(
        parsed(parse_listen, schema={"type": ["string", "integer"]}),
        "The port or address for /healthz, /metrics and the feeds.",
        "port metrics",
    ),
    "api_token": Setting(
        parsed(_checked_token, SECRET), "Turns the HTTP API on; write it as ${NAME}.", "token api"
    ),
    "retention": Setting(
        Kind(lambda node, reader: Retention(**_KEPT.read(node, reader)), _KEPT.schema),
        "How long runs and pages are kept.",
        "keep",
    ),
}
