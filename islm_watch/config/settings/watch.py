"""From a watch's settings and the defaults to a `Watch`."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from islm_watch.config.model import Health, Schedule, Template, Watch
from islm_watch.config.problems import BadValueError, quoted, suggestion
from islm_watch.config.request import Request
from islm_watch.config.secrets import remember_request
from islm_watch.config.settings.kinds import Reader, usable
from islm_watch.config.settings.request import REQUEST_SETTINGS
from islm_watch.config.settings.selectors import css_behind
from islm_watch.config.settings.tables import RULE_SETTINGS, WATCH_SETTINGS
from islm_watch.config.templates import TemplateError, check_template
from islm_watch.config.yaml.nodes import Mapping, Node, Scalar
from islm_watch.rules.spec import RuleSpec
from islm_watch.values.model import FieldType

_MERGED = ("headers", "cookies", "template", "health")  # added to the defaults, key by key
_SELECTORS = ("records", "within", "exclude")
_AS_GIVEN = (
    "enabled",
    "tags",
    "timezone",
    "repair",
    "ignore",
    "notify",
    "digest",
    "quiet",
    "dedupe",
    "keep_pages",
    "follow",
)


class Layer(NamedTuple):
    """The settings written in one place: a watch, or a block of defaults."""

    values: dict[str, Any]
    lines: dict[str, int]

    def over(self, lower: "Layer") -> "Layer":
        """These settings, with the lower layer's where they are silent."""
        values = lower.values | self.values
        for key in _MERGED:
            if isinstance(values.get(key), dict) and isinstance(lower.values.get(key), dict):
                values[key] = _merged(key, lower.values[key], values[key])
        for given, other in (("every", "cron"), ("cron", "every")):
            if self.values.get(given) and other not in self.values:
                values.pop(other, None)
        return Layer(values, self.lines)


NO_DEFAULTS = Layer({}, {})


def read_layer(node: Node, reader: Reader, what: str) -> Layer:
    values = reader.section(node, WATCH_SETTINGS, what)
    lines = node.lines if isinstance(node, Mapping) else {}
    if isinstance(node, Mapping):
        values |= {f"{k} css": css_behind(k, node.values[k]) for k in _SELECTORS if k in values}
    if values.get("every") and values.get("cron"):
        reader.report(lines["cron"], "give either `every` or `cron`, not both")
    return Layer(values, lines)


def read_watch(name: str, line: int, node: Node, defaults: Layer, reader: Reader) -> Watch | None:
    """None if the watch has no usable URL. Any mistake is reported to `reader`."""
    if isinstance(node, Scalar) and not (node.is_blank or node.is_null):
        node = Mapping(line, {"url": node}, {"url": line})
    try:
        own = read_layer(node, reader, "a watch")
    except BadValueError as error:
        reader.report(line, f"{name}: {error}")
        return None
    values = own.over(defaults).values
    given = usable(values)
    if values.get("url") is None:
        reader.report(line, f"{name} has no `url`; add the page's address under it")
    for key, message in _contradictions(given, own):
        reader.report(own.lines.get(key, line), f"{name}: {message}")
    for at, message in _wording_mistakes(given, own, line):
        reader.report(at, f"{name}: {message}")
    return _assemble(name, given) if "url" in given else None


def _merged(key: str, lower: dict[str, Any], upper: dict[str, Any]) -> dict[str, Any]:
    if key == "headers":
        replaced = {name.lower() for name in upper}
        lower = {name: value for name, value in lower.items() if name.lower() not in replaced}
    return lower | upper


def _assemble(name: str, given: dict[str, Any]) -> Watch:
    asked = {key: value for key, value in given.items() if key in REQUEST_SETTINGS}
    if "body" in asked:
        asked.setdefault("method", "POST")
    url, *more = asked.pop("url")
    if steps := given.get("steps"):
        asked |= {"steps": steps, "render": True}
    request = Request(url, more_urls=tuple(more), login=given.get("login"), **asked)
    remember_request(request)
    css = tuple(pair for key in _SELECTORS for pair in given.get(f"{key} css", ()))
    spec = RuleSpec(**{key: value for key, value in given.items() if key in RULE_SETTINGS}, css=css)
    others = {key: given[key] for key in _AS_GIVEN if key in given}
    if spec.text:
        others.pop("follow", None)  # an idle default
    if "every" in given or "cron" in given:
        others["schedule"] = Schedule(given.get("every"), given.get("cron"))
    if "alerts" in given:
        others["alerts"] = tuple(alert for alert, _ in given["alerts"])
    if "feed" in given:
        others["feed"] = given["feed"].replace("{watch}", name)
    if "template" in given:
        others["template"] = Template(**given["template"])
    if "health" in given:
        health = given["health"]
        others["health"] = Health(**health | ({} if health.get("remind", 1) else {"remind": None}))
    return Watch(name, request, spec, **others)


def _contradictions(given: dict[str, Any], own: Layer) -> Iterator[tuple[str, str]]:
    """Settings that are each right but do not go together. An idle default is no fault."""
    written = own.values.keys() & given.keys()
    if given.get("text") and (given.get("records") or given.get("fields")):
        yield "text", "`text: true` watches no list; remove it, or `records` and `fields`"
    for key in ("wait_for", "scroll"):
        if key in written and given[key] and not (given.get("render") or given.get("steps")):
            yield key, f"`{key}` needs a browser; add `render: true`"
    if "next" in written and "pages" not in given and "pages" not in own.values:
        yield "next", "`next` is followed only with `pages`; add, say, `pages: 3`"
    if "steps" in written and given["steps"] and own.values.get("render") is False:
        yield "render", "`steps` are taken in a browser; remove `render: false`"
    yield from _unknown_fields(given, written)
    if "follow" in given:
        yield from (("follow", mistake) for mistake in _follow_mistakes(given, written))


def _unknown_fields(given: dict[str, Any], written: set[str]) -> Iterator[tuple[str, str]]:
    listed, every = [field.name for field in given.get("fields", ())], list(_fields(given) or ())
    uses = [("key", given.get("key", ()), listed)]
    if "ignore" in written:
        uses.append(("ignore", given["ignore"], every))
    if "dedupe" in written:
        uses.append(("dedupe", given["dedupe"].by, every))
    for key, used, names in uses:
        for name in used if names else ():
            if name not in names:
                yield key, f"`{key}` names no field: {quoted(name)}{suggestion(name, names)}"


def _follow_mistakes(given: dict[str, Any], written: set[str]) -> Iterator[str]:
    follow, names = given["follow"], [field.name for field in given.get("fields", ())]
    if given.get("text"):
        if "follow" in written:
            yield "`text: true` has no records to follow; remove one of the two"
    elif names and follow.link not in names:
        advice = "add `link: {css: a, attr: href}` to `fields`, or name another as `follow.link`"
        yield f"there is no field {quoted(follow.link)} to follow; {advice}"
    for field in follow.fields:
        if field.name.casefold() in map(str.casefold, names):
            yield f"the list has a field {quoted(field.name)} too; rename the followed one"


def _fields(given: dict[str, Any]) -> dict[str, FieldType | None] | None:
    """All of the watch's, with their types. None where some are only found on the page."""
    listed, follow = given.get("fields", ()), given.get("follow")
    if not listed or (follow and not follow.fields):
        return None
    specs = (*listed, *(follow.fields if follow else ()))
    fields = {field.name: None if field.many else field.type for field in specs}
    is_linked = len(given.get("url", ())) > 1 and not given.get("records")
    return {"link": "url", **fields} if is_linked else fields


def _wording_mistakes(given: dict[str, Any], own: Layer, line: int) -> Iterator[tuple[int, str]]:
    """Conditions and templates, against the fields. Those of the defaults are put at the watch."""
    fields = _fields(given)
    for alert, where_line in given.get("alerts", ()):
        if alert.where and (mistake := _condition_mistake(alert.where, fields)):
            yield where_line if "alerts" in own.values else line, mistake
    for part, text in given.get("template", {}).items():
        try:
            check_template(text, fields, title=part == "title")
        except TemplateError as error:
            yield own.lines.get("template", line), str(error)


def _condition_mistake(where: str, fields: dict[str, FieldType | None] | None) -> str | None:
    from islm_watch.config.conditions import ConditionError, check_where  # slow to import

    try:
        check_where(where, fields)
    except ConditionError as error:
        return str(error)
    return None
