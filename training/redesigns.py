"""Generated redesigns: a labelled page is changed in place, and its labels follow.

They supply the kinds of change that real histories have too few of. Nothing is judged on them.
"""

from collections.abc import Callable, Sequence
from copy import deepcopy
from random import Random
from typing import TypeAlias

from lxml import etree

from islm_watch.candidates.markup import innermost
from islm_watch.page.cells import Cell
from islm_watch.page.text import visible_text
from islm_watch.page.tree import Element, tag_of
from islm_watch.values.amounts import find_amounts
from training.corpus import Located, Truth

Change: TypeAlias = Callable[[Truth, Random], object]

_RENAMED = {"li": "div", "ul": "div", "ol": "div", "article": "div", "h2": "h3", "h3": "div"}
_RENAMED |= {"span": "b", "b": "span", "strong": "span", "p": "div", "dd": "div", "dt": "div"}
_TABLE = ("table", "thead", "tbody", "tr", "td", "th")
_KEPT_ATTRIBUTES = ("href", "src", "datetime", "title", "content", "colspan", "rowspan")
_WORDS = (
    "harbour meadow copper lantern orchard signal winter quiet paper northern garden of the and a"
)
_BADGES = ("New", "Staff pick", "Updated", "Popular")


def redesign(truth: Truth, chance: Random) -> None:
    """One or two changes to the records, on a page that may be restyled as well."""
    for change in chance.sample(_OF_FIELDS, chance.choice([1, 1, 2])):
        change(truth, chance)
    if truth.site.is_list and chance.random() < 0.4:
        chance.choice(_OF_LISTS)(truth, chance)
    if chance.random() < (0.4 if truth.site.is_list else 0.7):
        restyle(truth, chance)


def restyle(truth: Truth, chance: Random) -> None:
    """Other names for all classes, and other tags; a table may become cards."""
    salt, keeps_words = chance.randrange(16**4), chance.random() < 0.3
    renamed = {tag: new for tag, new in _RENAMED.items() if chance.random() < 0.5}
    renamed |= dict.fromkeys(_TABLE, "div") if chance.random() < 0.3 else {}
    names: dict[str, str] = {}
    for element in truth.page.body.iterdescendants():
        element.tag = renamed.get(tag_of(element), element.tag)
        classes = element.get("class", "").split()
        _strip(element)
        for name in classes:
            names.setdefault(name, f"new-{name}" if keeps_words else f"css-{salt:x}{len(names)}x9")
        if classes:
            element.set("class", " ".join(map(names.__getitem__, classes)))


def keep_records(truth: Truth, kept: Sequence[Located]) -> None:
    for record in truth.records:
        if record not in kept:
            for element in (*record.elements.values(), record.head):
                _take_out(element)
    truth.records, truth.labels = list(kept), [record.label for record in kept]


def clutter(truth: Truth, chance: Random) -> None:
    chance.choice(
        [
            _copies_beside,
            _strangers_among,
            _hidden_template,
            _featured,
            _thin,
            _thin,
            *[amid_prose, _plain] * 3,
        ]
    )(truth, chance)


def replace_with_prose(truth: Truth, chance: Random) -> None:
    """The page keeps its frame, and is about one thing."""
    first, article = truth.records[0].head, _article(chance, chance.choice([0, 1, 1, 3, 6]))
    holder = next(
        (e for e in first.iterancestors() if e.tag not in (*_TABLE[1:4], "ul", "ol")), first
    )
    for head in {record.head.getparent() for record in truth.records}:
        for child in [] if head is None else list(head):
            _take_out(child)
    holder.insert(0, article)
    truth.records, truth.labels = [], []


def _plain(truth: Truth, chance: Random) -> None:
    """The list is short, or each record is only its link."""
    if chance.random() < 0.4:
        keep_records(truth, truth.records[: chance.randint(3, 5)])
        return
    links = [name for name, kind in truth.types.items() if kind == "url"]
    for record in truth.records if links and truth.records[0].head.tag != "tr" else ():
        anchor = record.elements.get(links[0])
        if anchor is not None and record.head in anchor.iterancestors() and visible_text(anchor):
            anchor.text, anchor.tail, anchor[:] = visible_text(anchor), None, []
            record.head.text, record.head[:] = None, [anchor]
            record.elements = dict.fromkeys(record.elements, anchor)


def in_a_grid(truth: Truth, chance: Random) -> None:
    """The records become the cells of a table."""
    heads, width = [record.head for record in truth.records], chance.randint(2, 5)
    parent = heads[0].getparent()
    if parent is not None and list(parent) == heads:
        parent.tag = "table"
        for start in range(0, len(heads), width):
            row = etree.SubElement(parent, "tr")
            for head in heads[start : start + width]:
                head.tag = "div" if head.tag == "li" else head.tag
                etree.SubElement(row, "td").append(head)


def amid_prose(truth: Truth, chance: Random) -> None:
    table = next(truth.records[0].head.iterancestors("table", "ul", "ol", "dl"), None)
    if table is not None:
        table.addprevious(_article(chance, 1))


def _article(chance: Random, sections: int) -> Element:
    """With no sections it is a short notice."""
    article, linked = etree.Element("div"), chance.choice([0, 0.3, 1])
    article.text = None if sections else _sentence(chance, 7)
    for _ in range(sections):
        parent = etree.SubElement(article, "section") if sections == 3 else article
        etree.SubElement(parent, "h2").text = _sentence(chance, 3)
        for _ in range(chance.randint(2, 12) // sections + 2):
            paragraph = etree.SubElement(parent, "p")
            paragraph.text = _sentence(chance, chance.randint(15, 70))
            if chance.random() < linked:
                etree.SubElement(paragraph, "a", href=f"/{chance.random()}").text = _sentence(
                    chance, 2
                )
    return article


def _field(truth: Truth, chance: Random, *kinds: str) -> list[tuple[Located, str, Element]]:
    """Every record's element of one field that has an element to itself."""

    def is_own(record: Located, name: str) -> bool:
        element = record.elements.get(name)
        others = (e for n, e in record.elements.items() if n != name and truth.types[n] != "url")
        if (
            element is None
            or element is record.head
            or any(element in (e, *e.iterancestors()) for e in others)
        ):
            return False
        return truth.is_right(name, visible_text(element), record.label[name])

    names = [
        n
        for n, kind in truth.types.items()
        if kind in (kinds or ("text", "price", "date", "number"))
    ]
    for name in chance.sample(names, len(names)):
        having = [record for record in truth.records if record.label[name]]
        if having and all(is_own(record, name) for record in having):
            return [(record, name, record.elements[name]) for record in having]
    return []


def _move(truth: Truth, chance: Random) -> None:
    """Within its parent or to the end of the record, in all records or in a few."""
    draw, is_across, every = chance.random(), chance.random() < 0.5, chance.choice([1, 1, 1, 4])
    for record, _, element in _field(truth, chance)[::every]:
        parent = element.getparent()
        if parent is not None and element.tag not in _TABLE and record.head.tag != "html":
            target = (
                record.head[-1] if record.head.tag == "tr" else record.head if is_across else parent
            )
            if element not in (target, *target.iterancestors()):
                _take_out(element)
                target.insert(int(draw * (len(target) + 1)), element)
                _strip(element)


def _remove(truth: Truth, chance: Random) -> None:
    is_replaced = chance.random() < 0.25
    for record, name, element in _field(truth, chance, *["text"] * is_replaced):
        if not any(e in element.iter() for n, e in record.elements.items() if n != name):
            record.label[name] = []
            del record.elements[name]
            if is_replaced:
                _write(element, str(chance.randrange(1000, 9999)))
            else:
                _take_out(element)


def _look_alike(truth: Truth, chance: Random) -> None:
    """Another column of the same kind comes before the field, or takes its place and its markup."""
    cells = _field(truth, chance)
    texts = [visible_text(element) for _, _, element in cells]
    is_replaced, shift = chance.random() < 0.25, chance.randint(1, 3)
    for number, (record, name, element) in enumerate(cells if len(set(texts)) > 2 else ()):
        cell = next((e for e in (element, *element.iterancestors()) if e.tag == "td"), None)
        if cell is None or cell.getparent() is not record.head:
            continue
        if number == 0:
            _add_header(cell, _sentence(chance, 1), replaces=is_replaced)
        twin = etree.Element("td", dict(cell.attrib))
        twin.text = texts[(number + shift) % len(texts)][
            :: -1 if truth.types[name] == "text" else 1
        ]
        cell.addprevious(twin)
        if is_replaced and all(
            n == name or cell not in (e, *e.iterancestors()) for n, e in record.elements.items()
        ):
            record.label[name] = []
            del record.elements[name]
            _take_out(cell)


def _swap_cells(truth: Truth, chance: Random) -> None:
    head = truth.records[0].head
    if head.tag == "tr" and len(head) > 1:
        one, other = sorted(chance.sample(range(len(head)), 2))
        for row in next(head.iterancestors("table")).iter("tr"):
            if len(row) == len(head):
                left, right = row[one], row[other]
                row.insert(one, right)
                row.insert(other, left)


def second_price(truth: Truth, chance: Random, kind: str | None = None) -> None:
    """A sale beside the former price, or another figure in the price's own markup."""
    kind = kind or chance.choice(["struck", "named", "instalment", "shipping", "bare", "unmarked"])
    factors, is_first = (chance.uniform(0.7, 1.3), chance.uniform(0.7, 1.3)), chance.random() < 0.5
    _unstate(truth)
    every = chance.choice([1, 1, 3]) if kind in ("struck", "named") else 1
    for record, name, element in _field(truth, chance, "price")[::every]:
        if element.tag in _TABLE:
            continue
        twin, text = deepcopy(element), visible_text(element)
        twin.tail = " "
        element.addprevious(twin)
        if kind in ("struck", "named"):
            twin.tag = "del" if kind == "struck" else twin.tag
            twin.set(
                "class", "" if kind == "struck" else chance.choice(["price-was", "regular-price"])
            )
            record.label[name] = [_scaled(text, chance.uniform(0.6, 0.9))]
            _write(element, record.label[name][0])
        elif kind == "lower":  # a sale with no mark, or a price before tax: either is as likely
            lower = _scaled(text, factors[0] / 1.5)
            _write(twin, lower)
            _strip(element)
            if is_first:
                record.label[name], record.elements[name] = [lower], twin
        elif kind == "unmarked":  # nothing tells the two apart, and the model should know it
            record.label[name] = [_scaled(text, factors[0])]
            for one, factor in zip((element, twin), factors, strict=True):
                _write(one, _scaled(text, factor))
                _strip(one)
            if is_first:
                element.addnext(twin)
        else:
            ending = {"instalment": "/month", "shipping": " shipping", "bare": ""}[kind]
            _write(twin, _scaled(text, 1 / 12) + ending)
            element.attrib.clear()
            element.set("class", "full")


def _real_change(truth: Truth, chance: Random) -> None:
    """The rules are as right as ever: values moved, or a header was reworded."""
    _unstate(truth)
    factor, every = chance.choice([0.5, 0.8, 1.1, 1.6]), chance.choice([1, 1, 2, 5])
    for record, name, element in _field(truth, chance, "price", "number")[::every]:
        record.label[name] = [_scaled(visible_text(element), factor * chance.uniform(0.9, 1.1))]
        _write(element, record.label[name][0])
    table = next(truth.records[0].head.iterancestors("table"), None)
    for header in [] if table is None else list(table.iter("th"))[chance.randrange(3) :: 3]:
        _write(header, _sentence(chance, 1))


def _badges(truth: Truth, chance: Random) -> None:
    every, is_named = chance.randint(2, 7), chance.random() < 0.7
    for _, _, element in _field(truth, chance)[1::every]:
        if element.tag not in _TABLE:
            badge = etree.Element(tag_of(element), {"class": "flag"} if is_named else {})
            badge.text = chance.choice(_BADGES)
            element.addprevious(badge)
    if chance.random() < 0.7:
        restyle(truth, chance)


def _share_a_text(truth: Truth, chance: Random) -> None:
    """A value loses its element, and stands in one text with other words."""
    separator = chance.choice([" · ", " | ", " - ", ", "])
    for record, _, element in _field(truth, chance, "date", "price", "text"):
        text = visible_text(element)
        if (
            len(text) < 40
            and separator not in text
            and element.find(".//a") is None
            and element.tag != "a"
        ):
            _write(element, f"{_sentence(chance, 1)}{separator}{text}")
            _strip(element)
        if record.head.tag == "html":
            return


def _featured(truth: Truth, chance: Random) -> None:
    """Some records get another class, and more to them."""
    for record in truth.records[:: chance.choice([2, 3, 50])]:
        record.head.set("class", chance.choice(["", f"{record.head.get('class', '')} "]) + "lead")
        if record.head.tag != "tr" and chance.random() < 0.5:
            etree.SubElement(record.head, "em", {"class": "pick"}).text = chance.choice(_BADGES)


def unlink_newest(truth: Truth) -> None:
    first = truth.records[0]
    for anchor in list(first.head.iter("a")):
        anchor.tag = "span"
        anchor.attrib.pop("href", None)
    first.label.update({name: [] for name, kind in truth.types.items() if kind == "url"})


def _thin(truth: Truth, chance: Random) -> None:
    """A record or two lack a field, or the newest has no link yet."""
    first = truth.records[0]
    links = [name for name, kind in truth.types.items() if kind == "url" and name in first.elements]
    if links and len(truth.naming) > 1 and chance.random() < 0.5:
        unlink_newest(truth)
        return
    for record, name, element in _field(truth, chance)[-2:]:
        if name not in truth.naming:
            record.label[name] = []
            _write(element, "")


def _split(truth: Truth, chance: Random) -> None:
    heads = [record.head for record in truth.records]
    parent = heads[0].getparent()
    if parent is not None and heads[0].tag != "tr" and list(parent) == heads:
        rest = etree.Element(tag_of(parent), {"class": "more"})
        rest.extend(heads[chance.randint(1, len(heads) - 1) :])
        parent.addnext(rest)


def _copies_beside(truth: Truth, chance: Random) -> None:
    heads = [record.head for record in truth.records[: chance.randint(3, 5)]]
    name = chance.choice(["sidebar", "related", "column side", "box"])
    side = etree.Element("aside" if chance.random() < 0.3 else "div", {"class": name})
    etree.SubElement(side, "h3").text = _sentence(chance, 2)
    side.extend(deepcopy(head) for head in heads if head.tag != "tr")
    truth.page.body.insert(chance.choice([0, len(truth.page.body)]), side)


def _strangers_among(truth: Truth, chance: Random) -> None:
    """Adverts, or a table's banners and its total."""
    is_total = chance.random() < 0.5
    for record in truth.records[-1:] if is_total else truth.records[2::5]:
        head = record.head
        stranger = etree.Element(tag_of(head), dict(head.attrib))
        if head.tag == "tr":
            for text in ["Total", *[""] * (len(head) - 2), "9,000"] if is_total else ["Week 3"]:
                etree.SubElement(stranger, "td").text = text
        else:
            etree.SubElement(stranger, "small").text = "Advertisement"
        if record is not truth.records[-1] or head.getnext() is None:
            head.addnext(stranger) if is_total else head.addprevious(stranger)


def _hidden_template(truth: Truth, chance: Random) -> None:
    template = deepcopy(truth.records[0].head)
    for element in template.iter():
        element.text = _sentence(chance, 2) if (element.text or "").strip() else None
        if element.get("href"):
            element.set("href", "/item")
    template.set(*chance.choice([("style", "display: none"), ("aria-hidden", "true")]))
    truth.records[0].head.addprevious(template)


def _unstate(truth: Truth) -> None:
    """Structured data would keep the former price, and teach that it is not to be trusted."""
    labelled = {element for record in truth.records for element in record.elements.values()}
    for element in list(truth.page.root.iter("script", "meta")):
        if element not in labelled:
            _take_out(element)


def _add_header(cell: Element, text: str, *, replaces: bool) -> None:
    row, table = cell.getparent(), next(cell.iterancestors("table"))
    for above in table.iter("tr"):
        if row is not None and above.find("td") is None and len(above) == len(row):
            header, old = etree.Element("th"), above[row.index(cell)]
            header.text = text
            old.addprevious(header)
            if replaces:
                _take_out(old)


def _scaled(text: str, factor: float) -> str:
    """The same digits' places, with another number in them."""
    digits = next((amount.digits for amount in find_amounts(text)), "")
    plain = "".join(filter(str.isdecimal, digits))
    if not plain:
        return text
    scaled = list(str(max(1, round(int(plain) * factor))))
    written = [scaled.pop() if c.isdecimal() else c for c in reversed(digits) if scaled]
    return text.replace(digits, "".join(scaled + written[::-1]), 1)


def _sentence(chance: Random, words: int) -> str:
    return " ".join(chance.choices(_WORDS.split(), k=words)).capitalize()


def _write(element: Element, text: str) -> None:
    inner = innermost(Cell("", element))
    inner[:], inner.text = [], text


def _strip(element: Element) -> None:
    for name in [name for name in element.attrib if name not in _KEPT_ATTRIBUTES]:
        del element.attrib[name]


def _take_out(element: Element) -> None:
    parent, before = element.getparent(), element.getprevious()
    if parent is None:
        return
    if before is None:
        parent.text = (parent.text or "") + (element.tail or "")
    else:
        before.tail = (before.tail or "") + (element.tail or "")
    element.tail = None
    parent.remove(element)


_OF_FIELDS: list[Change] = [_move, _move, _remove, _look_alike, _swap_cells, second_price]
_OF_FIELDS += [_real_change, _badges, _share_a_text]
_OF_LISTS: list[Change] = [
    _thin,
    _featured,
    _split,
    _copies_beside,
    _strangers_among,
    _hidden_template,
]
