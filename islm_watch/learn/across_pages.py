"""Fields on records' own pages, found by comparing several pages of one template.

A column is a way to read one value that may hold on every such page: after a label, by a mark
such as a class, by position, or in structured data.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from enum import IntEnum
from itertools import islice
from typing import NamedTuple, TypeAlias

from lxml import etree
from msgspec.structs import replace

from islm_watch.candidates.labels import LABEL_TAGS, LONGEST_LABEL
from islm_watch.identity import plain_text
from islm_watch.learn.names import identifier
from islm_watch.page.cells import keep_part, read_cells
from islm_watch.page.links import absolute
from islm_watch.page.selectors import literal
from islm_watch.page.stated import main_item
from islm_watch.page.text import BLOCKS, HEADINGS, UNSHOWN, collapse, is_hidden, visible_text
from islm_watch.page.tree import Element, Page, tag_of
from islm_watch.rules.spec import FieldSpec
from islm_watch.rules.tree import FieldRule
from islm_watch.rules.typed import with_format
from islm_watch.values.infer import infer_type
from islm_watch.values.model import FieldType

MOST_FOUND = 30  # fields that `follow: true` takes
_MOST_ELEMENTS = 20_000  # of a page
_LONGEST_SENTENCE = 400  # characters of a text that a value may be cut from
_MOST_SIBLINGS = 50  # beyond them a position means nothing
_PROSE = 60  # characters, from which a text without a label is a description
_BOILERPLATE = ("nav", "footer")
_MARKS = ("itemprop", "id", "data-testid", "data-field", "data-qa")
_ADDRESSES = {"a": "href", "img": "src"}
_INLINE_LABEL = re.compile(rf"([^:：\d]{{2,{LONGEST_LABEL}}}(?::(?=\s|$)|：))(.*)")
_AFTER_LABEL = r"^[\s:：]*(.+)"
_AFTER_COLON = r"[:：]\s*(.+)"
_UNLINKED_TEXT = etree.XPath(".//text()[not(ancestor::a or parent::script)]", smart_strings=False)
_XML_SPACE = re.compile(r"[ \t\r\n]+")
_LETTER = re.compile(r"[^\W\d_]")
_NAME = re.compile(r"[A-Za-z][\w-]*")
_COUNTER = re.compile(r"(?<![a-z])view|visit|watcher|aufrufe|vues", re.I)
_NOT_DATA = re.compile(r"(^|\.)(url|sameAs|logo|priceCurrency|currency|mainEntityOfPage)$")


class Way(IntEnum):
    """How a column finds its value. The earlier, the better it holds from page to page."""

    LABEL = 0
    MARK = 1
    STATED = 2
    POSITION = 3


class Column(NamedTuple):
    way: Way
    path: str
    regex: str | None = None
    label: str = ""  # what the page calls the value
    is_data: bool = False  # it stands in the page's content, under markup that says "label"

    @property
    def address_type(self) -> FieldType | None:
        kinds: dict[str, FieldType] = {"/@href": "url", "/@src": "image"}
        return next((kind for end, kind in kinds.items() if self.path.endswith(end)), None)


Columns: TypeAlias = dict[Column, str]  # of one page, each with its text there


def columns_of(page: Page) -> Columns:
    """Those that find a single value on the page."""
    texts: dict[Column, set[str]] = defaultdict(set)
    for column, text in _offers(page):
        if text:
            texts[column].add(absolute(text, page.base_url) if column.address_type else text)
    return {column: found.pop() for column, found in texts.items() if len(found) == 1}


def rule_for(
    column: Column, spec: FieldSpec, pages: Sequence[Page], locale: str | None
) -> FieldRule:
    """With the type and format that its values on these pages have."""
    regex = spec.regex or column.regex
    cells = (read_cells(page.root, column.path, "text", regex, page.base_url) for page in pages)
    texts = [found[0].text for found in cells if found]
    kind = spec.type or column.address_type or infer_type(texts, pages[0].language)
    rule = FieldRule(spec.name, column.path, kind, regex, spec.many, source="page")
    return with_format(rule, texts, pages[0], locale)


def holding(columns: Columns, value: str) -> Iterator[tuple[Column, bool]]:
    """The columns that give this text, each with whether it had to be cut from a longer one."""
    wanted = plain_text(value)
    for column, text in columns.items():
        if len(text) <= 2 * len(value) + _LONGEST_SENTENCE and wanted in plain_text(text):
            if plain_text(text) == wanted:
                yield column, False
            elif not column.regex and (pattern := _cut(text, collapse(value))):
                yield column._replace(regex=pattern), True


def text_in(columns: Columns, column: Column) -> str | None:
    """Also for a column that `holding` has cut."""
    if column in columns or not column.regex:
        return columns.get(column)
    return keep_part(columns.get(column._replace(regex=None), ""), column.regex) or None


def by_example(example: str, sheets: Sequence[Columns]) -> Column | None:
    """The column that shows the example on one of the pages, and holds best on the others."""
    found: dict[Column, bool] = {}
    for columns in sheets:
        found |= dict(holding(columns, example))
    for columns in sheets if len(example.split()) > 2 or not found else ():
        found |= _begun_by(columns, example)

    def merit(column: Column) -> tuple[object, ...]:
        texts = [text for columns in sheets if (text := text_in(columns, column))]
        is_constant = len(texts) > 2 and len(set(texts)) == 1
        is_alone = len(texts) == 1 < len(sheets)
        way = (is_constant, column.way == Way.POSITION, found[column], is_alone, column.way)
        return *way, -len(texts), sum(map(len, texts)) // len(texts), len(column.path)

    return min(found, key=merit, default=None)


def _begun_by(columns: Columns, example: str) -> dict[Column, bool]:
    """Of a long text, people copy the first words."""
    start = plain_text(example.rstrip(".… "))
    return {
        column: False
        for column, text in columns.items()
        if len(text) > max(_PROSE, len(example)) and plain_text(text[:500]).startswith(start)
    }


def find_fields(
    pages: Sequence[Page],
    listed: Sequence[Mapping[str, object]],
    taken: Collection[str],
    locale: str | None,
) -> list[FieldRule]:
    """What varies under constant labels, what the pages state, and their description.

    `listed` is what the list says of each page's record. That is not taken a second time.
    """
    sheets = [columns_of(page) for page in pages]
    counts = Counter(column for columns in sheets for column in columns)
    table = {column: [columns.get(column) for columns in sheets] for column in counts}
    varying = [column for column in table if _varies(column, table[column])]
    varying.sort(key=lambda column: (-counts[column], column.way))
    # That only some pages have a label is variation too, if it is set like the labels that vary.
    styles = {_style(column) for column in varying}
    rare = [
        column
        for column in table
        if column.way == Way.LABEL and column.is_data and _style(column) in styles
        if column not in varying and counts[column] < len(pages)
    ]
    seen = [[row.get(name) for row in listed] for name in taken]
    names = {name.casefold() for name in taken}
    rules: list[FieldRule] = []
    for column in [*varying, *_description(table, [*varying, *rare]), *rare]:
        name = (identifier(column.label) or "detail") if column.label else "description"
        if len(rules) == MOST_FOUND or any(_repeats(table[column], other) for other in seen):
            continue
        if name in names:
            if any(rule.name == name for rule in rules):
                continue
            name = f"page_{name}"
        rule = rule_for(column, FieldSpec(name), pages, locale)
        is_counter = bool(_COUNTER.search(name)) and rule.type == "number"
        rules.append(replace(rule, volatile=is_counter, extra=2 * counts[column] < len(pages)))
        names |= {name, f"{name}_currency"}
        seen.append(list(table[column]))
    return rules


def _varies(column: Column, texts: Sequence[str | None]) -> bool:
    filled = [text for text in texts if text]
    if column.way not in (Way.LABEL, Way.STATED):
        return False
    if len(texts) == 1:  # nothing to compare with
        return column.is_data
    # Where no markup says "label", only its standing on most of several pages does.
    return len(set(filled)) > 1 and (column.is_data or 2 * len(filled) > len(texts) > 2)


def _style(column: Column) -> str:
    """How a label is set: its column's path, less its words."""
    return re.sub(r"\[(normalize-space|starts-with).*[\"')]\]", "", column.path)


def _description(
    table: Mapping[Column, Sequence[str | None]], chosen: Sequence[Column]
) -> list[Column]:
    """The longest text that differs on every page, and holds no other field."""

    def is_prose(column: Column) -> bool:
        texts = table[column]
        if not all(texts) or len(set(texts)) < len(texts) or _length(texts) < _PROSE:
            return False
        facts = [f"{c.label}{table[c][0]}" for c in chosen if c.way == Way.LABEL and table[c][0]]
        whole = re.sub("[:：]", "", plain_text(texts[0] or ""))
        return not any(re.sub("[:：]", "", plain_text(fact)) in whole for fact in facts)

    prose = [c for c in table if c.way in (Way.MARK, Way.POSITION) and c.is_data and is_prose(c)]
    best = max(prose, key=lambda c: (_length(table[c]), -c.way, -len(c.path)), default=None)
    return [best] if best else []


def _length(texts: Sequence[str | None]) -> float:
    return sum(len(text or "") for text in texts) / len(texts)


def _repeats(texts: Sequence[object], others: Sequence[object]) -> bool:
    pairs = [(_essence(a), _essence(b)) for a, b in zip(texts, others, strict=True) if a]
    return all(a == b for a, b in pairs) and (len(pairs) > 1 or len(texts) == 1)


def _essence(text: object) -> str:
    """Structured data writes "€1,200" as 1200.00."""
    plain = plain_text(str(text or ""))
    figure = re.fullmatch(r"\D{0,4}(\d[\d.,]*?)(?:[.,]00)?\D{0,4}", plain)
    return re.sub(r"\D", "", figure[1]) if figure else plain


def _cut(text: str, value: str) -> str | None:
    """A pattern for the value, by the words on either side of it."""
    place = re.search(rf"(?<![\w.,]){re.escape(value)}(?!\w|[.,]\d)", text)
    if place is None:
        return None
    before = re.search(r"(?:[^\s\d]+\s*){0,2}$", text[: place.start()])
    after = re.match(r"\s*[^\s\d]*", text[place.end() :])
    left, right = (words[0] if words else "" for words in (before, after))
    right = re.escape(right) + (r"(?!\d)" if right in ".," else "") if right.strip() else "$"
    pattern = f"{re.escape(left) if left.strip() else '^'}(.+?){right}"
    return pattern if keep_part(text, pattern) == value else None


def _offers(page: Page) -> Iterator[tuple[Column, str]]:
    if page.kind != "html":
        yield from _leaves(page.root, ".", "")
        return
    elements = list(islice(_shown(page.body), _MOST_ELEMENTS))
    marks = {element: list(_marks(element)) for element in elements}
    counts = Counter(path for paths in marks.values() for path in paths)
    places: dict[Element | None, str] = {page.body: "//body"}
    boilerplate: set[Element | None] = set()
    for element in elements:
        parent, text = element.getparent(), visible_text(element)
        if element.tag in _BOILERPLATE or parent in boilerplate:
            boilerplate.add(element)
        else:
            yield from _labelled(element, text)
        own = [path for path in marks[element] if counts[path] == 1]
        if own:
            places[element] = own[0]
        elif parent in places and (number := _position(element)):
            places[element] = f"{places[parent]}/{_step(element)}[{number}]"
        else:
            continue
        way = Way.MARK if own else Way.POSITION
        is_prose = element not in boilerplate and _is_prose(element, text)
        for path in own or [places[element]]:
            yield from _readings(Column(way, path, is_data=is_prose), element, text)
    yield from _stated(page)


def _position(element: Element) -> int | None:
    before = list(islice(element.itersiblings(tag_of(element), preceding=True), _MOST_SIBLINGS))
    return len(before) + 1 if len(before) < _MOST_SIBLINGS else None


def _shown(top: Element) -> Iterator[Element]:
    pending = [*reversed(top)]
    while pending:
        element = pending.pop()
        if element.tag not in UNSHOWN and not is_hidden(element):
            yield element
            pending += reversed(element)


def _step(element: Element) -> str:
    return (
        tag_of(element)
        if _NAME.fullmatch(tag_of(element))
        else f"*[name()={literal(tag_of(element))}]"
    )


def _marks(element: Element) -> Iterator[str]:
    """A mark with a number in it is the record's, or a build's, and not the template's."""
    for name in _MARKS:
        if _NAME.fullmatch(value := element.get(name, "")) and not re.search(r"\d\d", value):
            yield f"//*[@{name}='{value}']"
    for word in element.get("class", "").split():
        if _NAME.fullmatch(word) and not re.search(r"\d\d", word):
            test = f"contains(concat(' ',normalize-space(@class),' '),' {word} ')"
            yield f"//{_step(element)}[{test}]"
    if element.tag in ("h1", "main", "article"):
        yield f"//{element.tag}"


def _is_prose(element: Element, text: str) -> bool:
    """Mostly sentences, where a list of similar records is mostly scraps."""
    if len(text) < _PROSE // 2 or element.find(".//h1") is not None or element.tag in HEADINGS:
        return False
    runs = (collapse(str(run)) for run in _UNLINKED_TEXT(element))
    return 2 * sum(len(run) for run in runs if len(run) >= _PROSE // 2) > len(text)


def _readings(column: Column, element: Element, text: str) -> Iterator[tuple[Column, str]]:
    yield column, text or collapse(element.get("content", ""))
    for name in ("datetime", _ADDRESSES.get(tag_of(element))):
        if name and (value := element.get(name, "").strip()):
            yield column._replace(path=f"{column.path}/@{name}", is_data=False), value


def _labelled(element: Element, text: str) -> Iterator[tuple[Column, str]]:
    """The values behind labels in the element's own text, and the one that it is the label of."""
    yield from _inline(element, text)
    if not (0 < len(text) <= LONGEST_LABEL and _LETTER.search(text)) or element.tag in ("a", "h1"):
        return
    written = _XML_SPACE.sub(" ", "".join(element.itertext())).strip(" ")
    anchor = f"//{_step(element)}[normalize-space()={literal(written)}]"
    is_label = element.tag in LABEL_TAGS or text.endswith((":", "："))
    is_label |= "label" in element.get("class", "").lower()
    following = element.getnext()
    if tail := keep_part(collapse(element.tail or ""), _AFTER_LABEL).strip(":："):
        is_label |= (element.tail or "").lstrip().startswith((":", "："))
        path = f"{anchor}/following-sibling::text()[1]"
        yield Column(Way.LABEL, path, _AFTER_LABEL, text, is_label), tail
    elif following is not None and _is_value_of(element, following, is_label):
        path = f"{anchor}/following-sibling::*[1]"
        yield Column(Way.LABEL, path, None, text, is_label), visible_text(following)


def _inline(element: Element, text: str) -> Iterator[tuple[Column, str]]:
    step = _step(element)
    for run in (element.text, *(child.tail for child in element)):
        if run and (pair := _INLINE_LABEL.match(_XML_SPACE.sub(" ", run).strip(" "))):
            label, value = pair[1], collapse(pair[2] or "")
            test = f"[starts-with(normalize-space(),{literal(label)})]"
            if text.startswith(collapse(label)) and _is_one_line(element):
                path, value = f"//{step}{test}", keep_part(text, _AFTER_COLON)
            else:
                path = f"//{step}/text(){test}"
            if len(value) < _LONGEST_SENTENCE:
                yield Column(Way.LABEL, path, _AFTER_COLON, collapse(label), True), value


def _is_one_line(element: Element) -> bool:
    return not any(inner.tag in BLOCKS for inner in element.iterdescendants())


def _is_value_of(label: Element, following: Element, is_label: bool) -> bool:
    """Not the next label, a control, a list of links, or only the first of several paragraphs."""
    if following.tag in (*LABEL_TAGS, *HEADINGS, *UNSHOWN, "input", "select", "textarea", "button"):
        return False
    is_more = next(following.iter("dt", "select", "input", "h2", "h3"), None) is not None
    if is_more or len(following.findall(".//a")) > 1:
        return False
    after = following.getnext()
    if label.tag in HEADINGS:
        return following.tag not in ("table", "form") and (after is None or after.tag in HEADINGS)
    return is_label or (after is None and label.getprevious() is None)


def _stated(page: Page) -> Iterator[tuple[Column, str]]:
    if (item := main_item(page)) is None:
        return
    for name, text in item.statements.items():
        if _NOT_DATA.search(name) or "<" in text:
            continue
        path = f"stated({literal(name)},'{item.source}')"
        keys = name.split(".")
        words = [key for key in keys if key not in ("name", "value", "address")]
        label = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", (words or keys)[-1])
        for cell in read_cells(page.root, path, "text", None, page.base_url):
            yield Column(Way.STATED, path, None, label, True), cell.text


def _leaves(element: Element, path: str, label: str) -> Iterator[tuple[Column, str]]:
    """Of JSON or XML, where a key is a label."""
    for child in element:
        inner, name = f"{path}/{_step(child)}", f"{label} {tag_of(child)}".strip()
        if len(child):
            yield from _leaves(child, inner, tag_of(child) if path != "." else "")
        elif child.tag != "item":
            words = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
            yield Column(Way.LABEL, inner, None, words, True), visible_text(child)
