"""Rules for JSON, feeds and tables, whose keys already say what the records and fields are."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import count

from msgspec.structs import replace

from islm_watch.errors import RuleError
from islm_watch.page.feed_tree import PROSE
from islm_watch.page.json_tree import ITEM, KEY
from islm_watch.page.selectors import select
from islm_watch.page.table_tree import COLUMNS, ROW
from islm_watch.page.text import BLOCKS, collapse, visible_text
from islm_watch.page.tree import Element, Page, tag_of
from islm_watch.rules.tree import FieldRule, RuleTree
from islm_watch.values.infer import infer_type
from islm_watch.values.model import FieldType

MOST_KEYS = 100  # fields of a record; past this the deepest are left out

_FEED_ROOTS = ("rss", "feed", "RDF")
_RECORD_TAGS = (ITEM, "entry", "url", "sitemap")
_LIST_KEYS = frozenset({"results", "items", "data", "hits", "records", "entries", "rows", "list"})
_HTML_TAGS = BLOCKS | {
    "a",
    "b",
    "i",
    "em",
    "strong",
    "span",
    "img",
    "code",
    "u",
    "font",
    "sup",
    "sub",
}
_ID_KEYS = ("id", "guid", "uuid", "_id", "loc")
_VALUE_ATTRIBUTES = ("url", "href", "term")
_OWN_KEY = f"concat(@{KEY}, substring(name(), 1, 999 * not(@{KEY})))"
_LEAST_MEMBERS = 3  # objects of one shape under one key are a list, if there are this many
_MANY_VALUES = 40  # plain values under one key are a list, if there are more
# Of a document's values, a list holds more than this, or it is only the tags of one thing.
_SHARE_OF_OBJECTS, _SHARE_OF_VALUES = 0.5, 0.8
# Of a PDF's text, its table must hold this much; else most changes would go unseen.
_SHARE_OF_TEXT, _LEAST_ROWS = 0.5, 2
_ENCLOSURE = "link[@rel='enclosure']"
_AS_TEXT = RuleTree(None, (FieldRule("text", ".", "text"),), text=True)

_Values = dict[str, list[list[str]]]  # by path: the values in each record that has any


def rules_from_keys(page: Page, records: str | None = None) -> RuleTree:
    """The given or main list, else the document as one record. Plain text is read by the line."""
    if page.format == "text" or (page.format == "pdf" and not records and not _is_a_table(page)):
        return _AS_TEXT
    if page.kind == "table" and records in (None, ROW, f"descendant-or-self::{ROW}"):
        return _table_rules(page)
    records = records or _main_list(page.root)
    heads = select(records, page.root) if records else [page.root]
    if not heads:
        raise RuleError("the `records` selector matches nothing on the page")
    values = _values_of(heads, PROSE if page.kind == "feed" else frozenset())
    if not values or (records is None and awaits_records(page)):
        raise RuleError("the list is empty, so its fields cannot be learned yet")
    fields = _fields(values, page.language)
    if page.root.tag in _FEED_ROOTS:
        fields = _of_entries(fields, heads)
    if records is None:
        return RuleTree(None, tuple(fields))
    if records.endswith("*") or all(head.get(KEY) for head in heads):
        name = _free_name("name" if records.endswith("*") else "id", fields)
        return RuleTree(records, (FieldRule(name, _OWN_KEY, "text"), *fields), (name,))
    ids = [f.name for key in _ID_KEYS for f in fields if f.name == key and not f.many]
    unique = (f.name for f in fields if f.name in ids[:1] and _tells_apart(values[f.path], heads))
    return RuleTree(records, tuple(fields), tuple(unique))


def _is_a_table(page: Page) -> bool:
    rows = page.root.findall(ROW)
    size = sum(len(visible_text(row)) for row in rows) + len(page.root.get(COLUMNS, ""))
    return len(rows) >= _LEAST_ROWS and size >= _SHARE_OF_TEXT * len(visible_text(page.body))


def _table_rules(page: Page) -> RuleTree:
    """Also the columns that are empty so far: what is written there later is news."""
    rows, names = page.root.findall(ROW), page.root.get(COLUMNS, "").split()[:MOST_KEYS]
    if not rows:
        raise RuleError("the table has no rows, so its fields cannot be learned yet")
    columns = {name: [collapse(row.findtext(name) or "") for row in rows] for name in names}
    fields = tuple(FieldRule(name, name, infer_type(texts)) for name, texts in columns.items())
    ids = [name for name in names if name.lower() in _ID_KEYS]
    unique = (name for name in ids[:1] if len(set(columns[name]) - {""}) == len(rows))
    return RuleTree(ROW, fields, tuple(unique))


def _of_entries(fields: list[FieldRule], entries: Sequence[Element]) -> list[FieldRule]:
    """A title is text though it holds a date, and Atom keeps enclosures among its links."""
    fields = [replace(field, type="text") if field.path in PROSE else field for field in fields]
    most = max(len(select(_ENCLOSURE, entry)) for entry in entries)
    enclosure = FieldRule(_free_name("enclosure", fields), _ENCLOSURE, "url", many=most > 1)
    return [*fields, enclosure] if most else fields


def _main_list(root: Element) -> str | None:
    """The list with the most values, if that is most of the document or its name says so."""
    lists = dict(_lists(root, ""))
    if not lists:
        return None
    path = max(lists, key=lambda path: sum(map(_size, lists[path])))
    if root.tag in _FEED_ROOTS:  # an entry's chapters may hold more than the entries do
        path = next((one for one in lists if one.rpartition("/")[2] in (ITEM, "entry")), path)
    members = lists[path]
    is_named = root.tag != "json" or path.split("/")[-2:][0] in _LIST_KEYS
    least_share = _SHARE_OF_OBJECTS if len(members[0]) else _SHARE_OF_VALUES
    return path if is_named or sum(map(_size, members)) > least_share * _size(root) else None


def _lists(parent: Element, path: str) -> Iterator[tuple[str, list[Element]]]:
    """The outermost lists, each with the path to its members."""
    by_tag = defaultdict(list)
    for child in parent:
        by_tag[tag_of(child)].append(child)
    if len(by_tag) == len(parent) and _is_table(parent):
        yield f"{path}*", list(parent)
        return
    for tag, members in by_tag.items():
        is_repeated = len(members) > 1 and (tag == ITEM or any(map(len, members)))
        if is_repeated or (tag in _RECORD_TAGS and len(members[0])) or (tag, path) == (ITEM, ""):
            yield path + tag, members
        else:
            yield from _lists(members[0], f"{path}{tag}/")


def _is_table(parent: Element) -> bool:
    """Whether the keys name records, as in prices by currency, and not the fields of one."""
    shapes = {frozenset(map(tag_of, member)) for member in parent}
    if len(shapes) != 1:
        return False
    if shapes != {frozenset()}:
        return len(parent) >= _LEAST_MEMBERS and shapes != {frozenset({ITEM})}
    return len(parent) > _MANY_VALUES and infer_type(member.text for member in parent) == "number"


def _size(element: Element) -> int:
    return sum(not len(leaf) for leaf in element.iter())


def awaits_records(page: Page) -> bool:
    """Whether a document is a list, a feed or a table that has no records yet."""
    root = page.root
    if page.kind == "table":
        return root.find(ROW) is None
    if root.tag in (*_FEED_ROOTS, "urlset"):
        return not any(map(len, root.iter("item", "entry", "url")))
    is_bare = any(not len(e) and not e.text for e in root.iter(*_LIST_KEYS))
    return (is_bare and _main_list(root) is None) or not (len(root) or root.text)


def _values_of(heads: Sequence[Element], prose: frozenset[str]) -> _Values:
    values: _Values = defaultdict(list)
    for head in heads:
        own = defaultdict(list)
        for path, text in _leaves(head, ".", prose):
            own[path].append(text)
        for path, texts in own.items():
            values[path].append(texts)
    return values


def _leaves(element: Element, path: str, prose: frozenset[str]) -> Iterator[tuple[str, str]]:
    """Text with markup in it is one value."""
    is_prose = path != "." and (element.tag in prose or _is_mixed(element))
    if not len(element) or element.get("type") == "xhtml" or (is_prose and _holds_html(element)):
        if text := collapse("".join(element.itertext())):
            yield path, text
        elif name := next((name for name in _VALUE_ATTRIBUTES if element.get(name)), None):
            yield f"{path}/@{name}", element.get(name, "")
        return
    is_row = path == "." and all(child.tag == ITEM for child in element)
    for position, child in enumerate(element, 1):
        step = f"{ITEM}[{position}]" if is_row else tag_of(child)
        yield from _leaves(child, step if path == "." else f"{path}/{step}", prose)


def _holds_html(element: Element) -> bool:
    return any(tag_of(child).removeprefix("xhtml_") in _HTML_TAGS for child in element)


def _is_mixed(element: Element) -> bool:
    texts = (element.text, *(child.tail for child in element))
    return any(text and text.strip() for text in texts)


def _fields(values: _Values, language: str | None) -> list[FieldRule]:
    kept = set(sorted(values, key=lambda path: path.count("/"))[:MOST_KEYS])
    paths = [path for path in values if path in kept]
    fields: list[FieldRule] = []
    for path, name in zip(paths, _names(paths), strict=True):
        is_link = path == "link"  # an entry's own page comes first
        many = not is_link and (ITEM in path.split("/") or any(len(v) > 1 for v in values[path]))
        texts = (text for texts in values[path] for text in texts)
        is_address = is_link and values[path][0][0].startswith(("/", "http"))
        kind: FieldType = "url" if is_address else infer_type(texts, language)
        fields.append(FieldRule(_free_name(name, fields), path, kind, many=many))
    return fields


def _names(paths: list[str]) -> list[str]:
    """The keys on the way to each value, less a wrapper that nearly all share, such as `node`."""
    steps = [
        [step for step in path.split("/") if step != ITEM and not step.startswith(("@", "."))]
        for path in paths
    ]
    firsts = [own[0] for own in steps if len(own) > 1]
    wrapper = max(firsts, key=firsts.count, default="")
    if firsts.count(wrapper) >= max(2, len(paths) - 2) and 2 * firsts.count(wrapper) > len(paths):
        steps = [own[1:] if len(own) > 1 and own[0] == wrapper else own for own in steps]
    joined = ("_".join(own).replace(f"{ITEM}[", "column_").replace("]", "") for own in steps)
    return [re.sub(r"\W", "_", name) or "value" for name in joined]


def _free_name(name: str, fields: Sequence[FieldRule]) -> str:
    taken = {field.name.lower() for field in fields}
    numbered = (f"{name}_{number}" if number > 1 else name for number in count(1))
    return next(candidate for candidate in numbered if candidate.lower() not in taken)


def _tells_apart(values: list[list[str]], heads: Sequence[Element]) -> bool:
    return len({texts[0] for texts in values}) == len(heads)
