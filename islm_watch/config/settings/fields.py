"""A watch's `fields`: each by selector or by example."""

import re
from typing import Any, get_args

from msgspec.structs import replace

from islm_watch.config.problems import BadValueError, quoted
from islm_watch.config.settings.kinds import (
    FAILED,
    FLAG,
    STRING,
    TEXT,
    WHOLE_TEXT,
    Kind,
    Reader,
    Setting,
    Table,
    choice,
    mapping_of,
    parsed,
    table_schema,
    usable,
)
from islm_watch.config.settings.selectors import (
    XPATH,
    css_as_written,
    field_from_css,
    with_attribute,
)
from islm_watch.config.yaml.nodes import Mapping, Node, Sequence
from islm_watch.harmless import harmless
from islm_watch.rules.spec import FieldSpec
from islm_watch.values.model import FieldType

LONGEST_FIELD_NAME = 100  # it heads a column
MOST_FIELDS = 200  # each is up to two columns of an SQL view, and a row in the dashboard


def check_field_name(name: str) -> None:
    if not name or name != name.strip() or harmless(name) != name or re.search(r"[\t\n]", name):
        raise BadValueError(f"{quoted(name)} cannot name a field; use a word, such as title")
    if len(name) > LONGEST_FIELD_NAME:
        raise BadValueError(f"a field's name has at most {LONGEST_FIELD_NAME} characters")


def _checked_regex(pattern: str) -> str:
    import regex  # slow to import

    try:
        regex.compile(pattern)
    except (regex.error, RecursionError, OverflowError) as error:
        raise BadValueError(
            f"{quoted(pattern)} is not a regular expression ({error}); "
            "put a backslash before a literal sign"
        ) from error
    return pattern


_CSS = parsed(field_from_css, WHOLE_TEXT)
FIELD_SETTINGS: Table = {
    "css": Setting(_CSS, "A CSS selector, within the record.", "selector"),
    "xpath": Setting(XPATH, "An XPath 1.0 expression, from the record's element.", "path"),
    "example": Setting(WHOLE_TEXT, "One record's value, as the page shows it.", "value sample"),
    "attr": Setting(TEXT, "Take this attribute instead of the text.", "attribute"),
    "type": Setting(choice(get_args(FieldType)), "Inferred when left out.", "kind"),
    "regex": Setting(parsed(_checked_regex, WHOLE_TEXT), "Keep this part of the text.", "pattern"),
    "many": Setting(FLAG, "A list of all hits, instead of the first.", "multiple all list"),
    "required": Setting(FLAG, "A block without this field is no record.", "optional"),
}


def _read_field(node: Node, reader: Reader) -> Any:
    """The spec is nameless here: the name is the key above it."""
    if isinstance(node, Sequence):
        raise BadValueError("YAML takes [...] for a list; put the selector in quotes")
    if not isinstance(node, Mapping):
        return FieldSpec("", _CSS.read(node, reader), css=css_as_written(node))
    earlier = len(reader.problems)
    given = usable(reader.section(node, FIELD_SETTINGS, "a field"))
    if len(reader.problems) > earlier:
        return FAILED
    if len(given.keys() & {"css", "xpath", "example"}) > 1:
        raise BadValueError("give only one of `css`, `xpath` and `example`")
    path = given.pop("css", None) or given.pop("xpath", None)
    css = css_as_written(node)
    if "attr" in given:
        css = css and f"{css} @{given['attr'].removeprefix('@')}"
        if "example" in given:
            raise BadValueError("an example is also looked for in attributes; remove `attr`")
        path = with_attribute(path, given.pop("attr"))
    if path is None and "example" not in given:
        raise BadValueError("say where the field is, with `css`, `xpath` or `example`")
    return FieldSpec("", path, css=css, **given)


_FIELD = Kind(_read_field, {"anyOf": [STRING, table_schema(FIELD_SETTINGS)]})
_BY_NAME = mapping_of(_FIELD, check_field_name, "title: h2 a")


def _read_fields(node: Node, reader: Reader) -> tuple[FieldSpec, ...]:
    if isinstance(node, Mapping) and len(node.values) > MOST_FIELDS:
        raise BadValueError(f"a watch has at most {MOST_FIELDS} fields")
    specs = _BY_NAME.read(node, reader)
    if isinstance(node, Mapping):
        _report_clashes(node, specs, reader)
    # A faulty field keeps its name, so that `key` and `where` are not blamed for it as well.
    return tuple(
        FieldSpec(name) if spec is FAILED else replace(spec, name=name)
        for name, spec in specs.items()
    )


def _report_clashes(fields: Mapping, specs: dict[str, FieldSpec], reader: Reader) -> None:
    """Fields become SQL columns, whose names have no case."""
    seen: dict[str, str] = {}
    for name, line in fields.lines.items():
        first = seen.setdefault(name.casefold(), name)
        if first != name:
            reader.report(line, f"the fields {first!r} and {name!r} differ only in case")
    for name, line in fields.lines.items():
        owner = name.removesuffix("_currency")
        if owner != name and _may_be_price(specs.get(owner, FAILED)):
            reader.report(line, f"{name!r} is kept for the currency of {owner!r}; rename it")


def _may_be_price(spec: FieldSpec) -> bool:
    return spec is not FAILED and spec.type in (None, "price")


FIELDS = Kind(_read_fields, _BY_NAME.schema)
