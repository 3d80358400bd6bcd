"""Between what a user types into a form and a watch's settings, in the shape of the YAML."""

import re
from dataclasses import dataclass
from typing import Any, TypeAlias

from islm_watch.alerts.describe import is_web_link
from islm_watch.config.secrets import redact
from islm_watch.errors import IslmWatchError

Settings: TypeAlias = dict[str, Any]

LINK = "link"  # the field that `follow` opens, unless it names another
_PLACES = ("css", "xpath", "example", "attr")


class EntryError(IslmWatchError):
    """What was typed cannot be a setting."""


@dataclass(frozen=True)
class FieldEntry:
    name: str = ""
    type: str | None = None
    example: str = ""  # with this or a selector, the field moves; with neither, it stays
    selector: str = ""
    ignored: bool = False
    followed: bool = False  # it is on each record's own page


def listed(value: Any) -> list[Any]:
    """In the YAML, a single value stands for a list of one."""
    return value if isinstance(value, list) else [value] if value else []


def schedule(text: str) -> Settings:
    if not text:
        raise EntryError("give an interval such as 45m, or a cron line such as 0 8 * * mon-fri")
    is_cron = len(text.split()) == 5 or text.startswith("@")
    return {"cron" if is_cron else "every": text}


def destination(text: str) -> str | Settings:
    return {"webhook": text} if is_web_link(text) else text


def pairs(text: str, sign: str, pattern: str) -> dict[str, str]:
    """`a=1 | b=2`. A bar that no name follows belongs to the value."""
    found = {}
    for part in filter(None, re.split(rf"\s*\|\s*(?=[\w-]+\s*{sign})", text.strip())):
        name, _, value = map(str.strip, part.partition(sign))
        if not (name and value):
            raise EntryError(f"write it as {pattern}, with | between several")
        found[name] = value
    return found


def words(text: str) -> list[str]:
    return list(dict.fromkeys(word.lstrip("#") for word in re.findall(r"[^\s,]+", text)))


def masked(setting: str, value: Any) -> Any:
    """For showing. A variable's name is no secret, but what is written out may be."""
    if setting == "notify":
        return [_masked_destination(each) for each in listed(value)]
    if setting in ("headers", "cookies", "auth", "form", "fill", "proxy", "body"):
        return _hidden(value)
    if isinstance(value, dict) and setting != "fields":
        return {key: masked(key, each) for key, each in value.items()}
    if isinstance(value, list):
        return [masked("", each) for each in value]
    return redact(value) if isinstance(value, str) else value


def _hidden(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _hidden(each) for key, each in value.items()}
    return value if isinstance(value, str) and re.fullmatch(r"(\w+ )?\$\{\w+\}", value) else "…"


def _masked_destination(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _masked_destination(each) for key, each in value.items()}
    if isinstance(value, list):  # a command: its arguments may hold a token
        return [*value[:1], *["…"] * (len(value) > 1)]
    scheme, separator, _ = str(value).partition("://")
    return f"{scheme}://…" if separator else _hidden(value)


def fields_in(settings: Settings) -> dict[str, tuple[Settings, bool]]:
    """By name: each field's settings, and whether it is followed."""
    follow = settings.get("follow")
    groups = (settings.get("fields"), follow.get("fields") if isinstance(follow, dict) else None)
    return {
        name: (dict(field) if isinstance(field, dict) else {"css": field}, bool(followed))
        for followed, fields in enumerate(groups)
        for name, field in (fields or {}).items()
    }


def entry_of(settings: Settings, name: str) -> FieldEntry:
    field, followed = fields_in(settings)[name]
    ignored = name in listed(settings.get("ignore"))
    return FieldEntry(name, field.get("type"), ignored=ignored, followed=followed)


def with_field(settings: Settings, old: str | None, entry: FieldEntry) -> Settings:
    """The field `old` changed to `entry`; a new field where `old` is None."""
    fields = fields_in(settings)
    if not re.fullmatch(r"[^\W\d]\w*", entry.name) and entry.name != old:
        raise EntryError("a field's name is letters, digits and _, and starts with a letter")
    if any(name != old and name.casefold() == entry.name.casefold() for name in fields):
        raise EntryError(f"another field is called {entry.name}")
    changed = _changed(fields[old][0] if old else {}, entry), entry.followed
    renamed = {entry.name if name == old else name: field for name, field in fields.items()}
    result = _with_fields(settings, renamed | {entry.name: changed})
    if old and old != entry.name and old == _followed_link(result):
        follow = result["follow"] if isinstance(result["follow"], dict) else {}
        result["follow"] = follow | {"link": entry.name}
    for key in ("ignore", "key"):
        result = _with_names(
            result, key, [entry.name if n == old else n for n in _names(result, key)]
        )
    return with_ignored(result, entry.name, entry.ignored)


def with_ignored(settings: Settings, name: str, ignored: bool) -> Settings:
    names = [other for other in _names(settings, "ignore") if other != name or ignored]
    return _with_names(settings, "ignore", names + [name] * (ignored and name not in names))


def without_field(settings: Settings, name: str) -> Settings:
    result = _with_fields(settings, {n: f for n, f in fields_in(settings).items() if n != name})
    if not result["fields"]:
        raise EntryError("a watch needs at least one field of the list")
    if name == _followed_link(result):
        raise EntryError(f"{name} is needed, to reach the fields on each record's own page")
    for key in ("ignore", "key"):
        result = _with_names(result, key, [other for other in _names(result, key) if other != name])
    return result


def _followed_link(settings: Settings) -> str | None:
    follow = settings.get("follow")
    return str(follow.get("link", LINK)) if isinstance(follow, dict) else LINK if follow else None


def _changed(field: Settings, entry: FieldEntry) -> Settings:
    if entry.example and entry.selector:
        raise EntryError("give an example or a selector, not both")
    if entry.example or entry.selector:
        is_xpath = entry.selector.startswith(("/", "./", "(", "@", "../"))
        how = "example" if entry.example else "xpath" if is_xpath else "css"
        kept = {key: value for key, value in field.items() if key not in (*_PLACES, "regex")}
        field = {how: entry.example or entry.selector, **kept}
    elif not field:
        raise EntryError("give an example: the value as the page shows it for one record")
    return {key: value for key, value in (field | {"type": entry.type}).items() if value}


def _with_fields(settings: Settings, fields: dict[str, tuple[Settings, bool]]) -> Settings:
    """A field that is only a CSS selector is written short, as a person would."""
    own: Settings = {}
    followed: Settings = {}
    for name, (field, is_followed) in fields.items():
        (followed if is_followed else own)[name] = field["css"] if [*field] == ["css"] else field
    result, follow = settings | {"fields": own}, settings.get("follow")
    if followed:
        result["follow"] = (follow if isinstance(follow, dict) else {}) | {"fields": followed}
    elif isinstance(follow, dict) and "fields" in follow:
        del result["follow"]
    return result


def _names(settings: Settings, key: str) -> list[str]:
    return listed(settings.get(key))


def _with_names(settings: Settings, key: str, names: list[str]) -> Settings:
    if names == _names(settings, key):  # so that a single value is not rewritten as a list
        return settings
    return settings | {key: names} if names else {k: v for k, v in settings.items() if k != key}
