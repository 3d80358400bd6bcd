"""The settings that say who is told of what."""

import re
from functools import cache, partial
from typing import Any, get_args

from islm_watch.config.model import Alert, Dedupe, Destination, Health, QuietHours, Schedule
from islm_watch.config.problems import BadValueError, MissingFileError, quoted
from islm_watch.config.schedule import parse_cron
from islm_watch.config.secrets import remember_headers, remember_literal, resolve
from islm_watch.config.settings.kinds import (
    FAILED,
    FLAG,
    SECRET,
    STRING,
    TEXT,
    TRUTH,
    WHOLE_TEXT,
    Kind,
    Reader,
    Setting,
    Table,
    block_of,
    choice,
    duration,
    list_of,
    or_switch,
    read_secret,
    table_schema,
    usable,
    whole_number,
)
from islm_watch.config.settings.request import (
    HEADERS,
    WEB_SCHEMES,
    checked_url,
    read_path,
    scheme_of,
)
from islm_watch.config.yaml.nodes import Mapping, Node, Scalar
from islm_watch.identity import ChangeKind


def _read_apprise(node: Node, reader: Reader) -> Destination:
    url = read_secret(node, reader).strip()
    if not url.startswith("${") and scheme_of(url) is None:
        raise BadValueError(
            "expected an Apprise URL such as ntfy://topic, a ${VARIABLE}, `webhook: URL` "
            "or `command: [...]`"
        )
    remember_literal(url)
    reader.deferred.append((lambda: check_apprise(resolve(url)), node.line))
    return Destination("apprise", url)


@cache
def check_apprise(url: str) -> None:
    from apprise import Apprise  # takes a third of a second

    if not Apprise().add(url):
        scheme = scheme_of(url)
        if scheme in WEB_SCHEMES:
            raise BadValueError("Apprise does not know this address; write `webhook: URL`")
        what = f"this {scheme}:// URL" if scheme else "this value, which is no URL"
        raise BadValueError(f"Apprise cannot use {what}; check the service's name and its parts")


def _read_webhook(node: Node, reader: Reader) -> str:
    url = checked_url(read_secret(node, reader).strip(), WEB_SCHEMES)
    reader.deferred.append((lambda: checked_url(resolve(url), WEB_SCHEMES), node.line))
    return url


_ARGUMENTS = list_of(SECRET, "command")


def _read_command(node: Node, reader: Reader) -> tuple[str, ...]:
    if isinstance(node, Scalar) and " " in node.text:
        raise BadValueError("there is no shell; give a list of words, as in [./notify.sh, --all]")
    argv: tuple[str, ...] = _ARGUMENTS.read(node, reader)
    if not argv or not argv[0]:
        raise BadValueError("name a program, as in [./notify.sh]")
    reader.deferred.append((partial(_check_program, argv[0], reader), node.line))
    return argv


def _check_program(program: str, reader: Reader) -> None:
    from shutil import which

    name = resolve(program)
    if which(reader.folder / name if "/" in name else name) is None:
        raise MissingFileError(
            f"{program} is missing or not executable; a path is counted from the config file"
        )


DESTINATION_SETTINGS: Table = {
    "webhook": Setting(Kind(_read_webhook, STRING), "POST the JSON to this URL.", "url post"),
    "command": Setting(
        Kind(_read_command, _ARGUMENTS.schema), "Run this, with the JSON as input.", "run exec"
    ),
    "headers": Setting(HEADERS, "Headers for the webhook."),
    "timeout": Setting(duration(0.01, bare_seconds=True), "The longest that one attempt may take."),
}


def _read_destination(node: Node, reader: Reader) -> Any:
    if not isinstance(node, Mapping):
        return _read_apprise(node, reader)
    earlier = len(reader.problems)
    given = usable(reader.section(node, DESTINATION_SETTINGS, "a destination"))
    if len(reader.problems) > earlier:
        return FAILED
    if ("webhook" in given) == ("command" in given):
        raise BadValueError("give either `webhook` or `command`; begin each with its own dash")
    if "webhook" in given:
        remember_headers(given.get("headers", {}))
        return Destination("webhook", given.pop("webhook"), **given)
    if "headers" in given:
        raise BadValueError("only a webhook has `headers`")
    return Destination("command", argv=given.pop("command"), cwd=str(reader.folder), **given)


def _read_where(node: Node, reader: Reader) -> Any:
    """A `#` belongs to a condition only inside a string, whose closing quote then goes missing."""
    is_cut = isinstance(node, Scalar) and node.text.count("'") % 2
    return (WHOLE_TEXT if is_cut else TEXT).read(node, reader)


_DESTINATION = Kind(_read_destination, {"anyOf": [STRING, table_schema(DESTINATION_SETTINGS)]})
_DESTINATIONS = list_of(_DESTINATION, "notify")
ALERT_SETTINGS: Table = {
    "when": Setting(list_of(choice(get_args(ChangeKind)), "when"), "Kinds of change.", "on event"),
    "where": Setting(
        Kind(_read_where, STRING), "An SQLite expression over the fields.", "if condition filter"
    ),
    "notify": Setting(_DESTINATIONS, "Where this alert goes, instead of the watch's."),
    "urgent": Setting(FLAG, "Send it at once, whatever `digest` and `quiet` say.", "priority"),
}


def _read_alert(node: Node, reader: Reader) -> tuple[Alert, int]:
    """With the line of its condition, which is checked once the watch's fields are known."""
    if not isinstance(node, Mapping) or not node.values:
        raise BadValueError("an alert is written like `when: added` or `where: price < 20`")
    earlier = len(reader.problems)
    alert = Alert(**usable(reader.section(node, ALERT_SETTINGS, "an alert")))
    if not (alert.when or alert.where) and len(reader.problems) == earlier:
        raise BadValueError("an alert needs `when`, `where` or both")
    return alert, node.lines.get("where", node.line)


TEMPLATE_SETTINGS: Table = {
    "title": Setting(TEXT, "The message's title.", "subject"),
    "line": Setting(TEXT, "The line for one change.", "body message text change"),
}
_TEMPLATE = block_of(TEMPLATE_SETTINGS, "`template`")


def _read_template(node: Node, reader: Reader) -> Any:
    if isinstance(node, Mapping):
        return _TEMPLATE.read(node, reader)
    return {"line": TEXT.read(node, reader)}


HEALTH_SETTINGS: Table = {
    "failures": Setting(
        whole_number(1, 10_000), "Unavailable checks in a row before an alert.", "after max_tries"
    ),
    "remind": Setting(
        or_switch(duration(1), on=Health().remind, off=False), "Time between reminders."
    ),
    "urgent": Setting(FLAG, "Send them at once, whatever `digest` and `quiet` say."),
}
_HEALTH = block_of(HEALTH_SETTINGS, "`health`")

_PERIOD = duration(1)
_CLOCK = r"([01]?[0-9]|2[0-4])(?:[:.]([0-5][0-9]))?"
_HOURS = re.compile(rf"{_CLOCK}\s*(?:[-–]|to)\s*{_CLOCK}")
_MINUTES_A_DAY = 24 * 60


def _read_digest(node: Node, reader: Reader) -> Schedule:
    text = TEXT.read(node, reader)
    if text.startswith("@") or "*" in text or re.match(r"[\d,/-]+\s+\d", text):
        return Schedule(cron=parse_cron(text))
    if not re.fullmatch(r"[\d.]+\s*[a-zA-Z][\w .]*", text):
        raise BadValueError(
            f"{quoted(text)} is neither a crontab line (0 8 * * *) nor a duration (6h)"
        )
    return Schedule(every=_PERIOD.read(node, reader))


def _read_quiet(node: Node, reader: Reader) -> QuietHours:
    text = TEXT.read(node, reader)
    found = _HOURS.fullmatch(text.strip())
    times = [60 * int(found[at]) + int(found[at + 1] or 0) for at in (1, 3)] if found else []
    if not times or max(times) > _MINUTES_A_DAY:
        raise BadValueError(f"{quoted(text)} is no span of hours; write it like 22:00-07:00")
    start, end = (minutes % _MINUTES_A_DAY for minutes in times)
    if start == end:
        raise BadValueError(f"{text} never ends; for one message a day, use `digest`")
    return QuietHours(start, end)


DEDUPE_SETTINGS: Table = {
    "group": Setting(TEXT, "A name that the watches share.", "name"),
    "by": Setting(list_of(TEXT, "by"), "The fields that must be the same.", "fields key on"),
}
_DEDUPE = block_of(DEDUPE_SETTINGS, "`dedupe`")


def _read_dedupe(node: Node, reader: Reader) -> Any:
    earlier = len(reader.problems)
    given = _DEDUPE.read(node, reader) if isinstance(node, Mapping) else {}
    if len(reader.problems) > earlier:
        return FAILED
    if not (given.get("group") and given.get("by")):
        raise BadValueError("it needs a group and fields, as in {group: flats, by: [rent, area]}")
    return Dedupe(**given)


def _or_off(kind: Kind) -> Kind:
    """`off` undoes a default."""

    def read(node: Node, reader: Reader) -> Any:
        is_off = isinstance(node, Scalar) and TRUTH.get(node.text.lower()) is False
        return None if is_off else kind.read(node, reader)

    return Kind(read, {"anyOf": [kind.schema, {"enum": ["off", False]}]})


NOTIFY_SETTINGS: Table = {
    "notify": Setting(_DESTINATIONS, "Where alerts go.", "notifications webhook email command"),
    "alerts": Setting(
        list_of(Kind(_read_alert, table_schema(ALERT_SETTINGS)), "alerts"),
        "Which changes are sent.",
        "when where conditions triggers",
    ),
    "template": Setting(
        Kind(_read_template, {"anyOf": [STRING, _TEMPLATE.schema]}), "Your own wording.", "message"
    ),
    "health": Setting(
        or_switch(_HEALTH, on={"enabled": True}, off={"enabled": False}),
        "Alerts on the watch's own state.",
        "failures max_tries remind alert_after",
    ),
    "digest": Setting(
        _or_off(Kind(_read_digest, STRING)),
        "Gather alerts into one message: when, as a crontab line or a duration.",
        "summary batch",
    ),
    "quiet": Setting(
        _or_off(Kind(_read_quiet, STRING)),
        "Hours in which alerts wait, such as 22:00-07:00.",
        "quiet_hours night silence",
    ),
    "dedupe": Setting(
        _or_off(Kind(_read_dedupe, _DEDUPE.schema)),
        "Announce a record once, though several watches find it.",
        "duplicates deduplicate",
    ),
    "feed": Setting(Kind(read_path, STRING), "An Atom file to keep current.", "rss atom"),
}
