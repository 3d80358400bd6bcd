"""A folder of labelled pages, and what it means for a list, a column or a check to be right.

Each site is a folder with its pages and a `case.json`; docs/training.md describes the format.
"""

import json
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, TypeAlias
from urllib.parse import unquote, urljoin, urlsplit

from islm_watch.candidates.contour import Block
from islm_watch.learn.from_selectors import fit_path
from islm_watch.page.cells import read_cells
from islm_watch.page.document import Document
from islm_watch.page.parse import parse
from islm_watch.page.selectors import select
from islm_watch.page.tree import Element, Page
from islm_watch.rules.typed import ANY_MOMENT
from islm_watch.values.kind import LONGEST_TYPED
from islm_watch.values.model import FieldType, ValueFormat
from islm_watch.values.read import read_value
from training.rows import site_number

Label: TypeAlias = dict[str, list[str]]  # each field's acceptable spellings; none if it is absent
Row: TypeAlias = Mapping[str, Any]

RIGHT, RIGHT_FIELD = 0.95, 0.9  # precision and recall over all cells, and within each field
_FIGURE = re.compile(r"\d+(?:[ '.,]\d{3}(?!\d))*(?:[.,]\d+)?")
_ISO_DAY = re.compile(r"(?:\d{4}|-)-\d\d-\d\d")
_EDGES = "-–—·•|:,;.»›"


@dataclass(eq=False)
class Site:
    name: str
    url: str
    types: dict[str, FieldType]
    is_list: bool
    has_main_list: bool
    language: str | None
    pages: "list[Labelled]" = field(default_factory=list)

    @property
    def number(self) -> int:
        return site_number(self.url)


@dataclass(eq=False)
class Labelled:
    site: Site
    file: Path
    encoding: str | None
    design: str | None  # None for an outage page
    selectors: dict[str, Any]
    labels: list[Label]

    @property
    def document(self) -> Document:
        charset = f"; charset={self.encoding}" if self.encoding else ""
        return Document(self.site.url, self.file.read_bytes(), f"text/html{charset}")

    @property
    def settings(self) -> dict[str, Any]:
        """A watch with the selectors that a scraper's author wrote for this design."""
        paths, types = self.selectors["fields"], self.site.types
        fields = {
            name: {"xpath": paths[name], "type": types[name]} for name in types if paths.get(name)
        }
        records = {"records": {"xpath": self.selectors["records"]}} if self.site.is_list else {}
        return {**records, "fields": fields}

    def __str__(self) -> str:
        return f"{self.site.name}/{self.file.name}"


def load_sites(folders: Iterable[Path], only: str = "") -> list[Site]:
    sites = []
    for file in sorted(file for folder in folders for file in folder.glob("*/case.json")):
        case = json.loads(file.read_text("utf-8"))
        is_list, has_main = case.get("shape") == "list", bool(case.get("one_main_list"))
        site = Site(
            file.parent.name, case["url"], case["fields"], is_list, has_main, case.get("language")
        )
        for step in case["steps"]:
            design = step.get("design") if site.types else None
            selectors = case["designs"][design] if design else {}
            page = file.parent / step["page"]
            site.pages.append(
                Labelled(site, page, step.get("encoding"), design, selectors, step["records"])
            )
        sites += [site] if re.search(only, site.name) else []
    return sites


@dataclass(eq=False)
class Located:
    """A labelled record, and the elements that show it."""

    head: Element
    label: Label
    elements: dict[str, Element]  # of the fields that are its own, and not its group's


class Truth:
    """A page's labels, found in its tree by the selectors of its design."""

    def __init__(self, labelled: Labelled) -> None:
        self.site, self.page = labelled.site, parse(labelled.document)
        self.types = self.site.types
        self.labels = [dict(label) for label in labelled.labels]
        self.records = list(self._locate(labelled.selectors)) if labelled.design else []

    def records_in(self, blocks: Sequence[Block]) -> list[Located | None]:
        """The record that each block is: the only one of which it shows a naming field."""
        holders = self._holders
        found = [set().union(*(holders.get(top, ()) for top in block)) for block in blocks]
        return [next(iter(records)) if len(records) == 1 else None for records in found]

    @cached_property
    def _holders(self) -> dict[Element, set[Located]]:
        naming = self.naming or list(self.types)
        holders: dict[Element, set[Located]] = defaultdict(set)
        for record in self.records:
            for element in (record.elements.get(name, record.head) for name in naming):
                for holder in (element, *element.iterancestors(), *element[:1]):
                    holders[holder].add(record)
        return holders

    def grade(self, blocks: Sequence[Block], *, is_read: bool = False) -> float:
        """Below 0 for another list; else higher if it is exact, and if it holds all fields."""
        found = self.records_in(blocks)
        taken = {record for record in found if record}
        shown = {repr(record.label) for record in taken}
        owed = len(taken) + sum(r not in taken and repr(r.label) not in shown for r in self.records)
        exact = len(taken) / max(len(blocks), owed, 1)
        if exact < RIGHT:
            return -1.0
        pairs = [(record, block) for record, block in zip(found, blocks, strict=True) if record]
        pairs = pairs[:: len(pairs) // 20 + 1]
        is_whole = sum(_holds_all(block, record) for record, block in pairs) >= 0.9 * len(pairs)
        return (is_whole or is_read) + (exact == 1) / 2

    def share_right(
        self, name: str, texts: Sequence[str | None], records: Sequence[Located | None]
    ) -> float:
        pairs = [(t, r.label[name]) for t, r in zip(texts, records, strict=True) if r]
        judged = [self.is_right(name, text, wanted) for text, wanted in pairs if text or wanted]
        return sum(judged) / max(1, len(judged))

    def is_right(self, name: str, text: str | None, wanted: Sequence[str]) -> bool:
        return bool(text) and not self.forms(name, text).isdisjoint(self.label_forms(name, wanted))

    def forms(self, name: str, text: str | None) -> frozenset[str]:
        kind, page = self.types[name], self.page
        return _forms(kind, text, page.base_url, self.site.language, False) if text else frozenset()

    def label_forms(self, name: str, spellings: Sequence[str]) -> set[str]:
        kind, base_url = self.types[name], self.page.base_url
        return {form for text in spellings for form in _forms(kind, text, base_url, None, True)}

    @property
    def naming(self) -> list[str]:
        """The fields that tell the records apart."""
        return [
            name
            for name, kind in self.types.items()
            if kind in ("text", "url")
            if len({label[name][0] for label in self.labels if label[name]})
            >= 0.9 * len(self.labels)
        ]

    def are_right(self, rows: Sequence[Row], names: Sequence[str]) -> bool:
        """Whether these fields of the rows are the labelled records, in any order."""
        right: Counter[str] = Counter()
        paired = self._pair(rows, names)
        for agreed in paired.values():
            right.update(agreed)
        found = [self.labels[index] for index in paired]
        rest = (
            label for n, label in enumerate(self.labels) if n not in paired and label not in found
        )
        wanted = Counter(name for label in (*found, *rest) for name in names if label[name])
        given = Counter(name for row in rows for name in names if row.get(name))
        blank = sum(not any(map(row.get, names)) for row in rows)
        if right.total() < RIGHT * max(given.total() + blank, wanted.total(), 1):
            return False
        return all(right[name] >= RIGHT_FIELD * max(given[name], wanted[name]) for name in names)

    def _pair(self, rows: Sequence[Row], names: Sequence[str]) -> dict[int, list[str]]:
        """For each label that a row stands for, the fields on which they agree."""
        paired: dict[int, list[str]] = {}
        agreements = list(self._agreements(rows, names))
        for agreed in sorted(agreements, key=lambda one: -max(map(len, one.values()), default=0)):
            if free := sorted(agreed.keys() - paired.keys()):
                index = max(free, key=lambda index: len(agreed[index]))
                paired[index] = agreed[index]
        return paired

    def _agreements(
        self, rows: Iterable[Row], names: Sequence[str]
    ) -> Iterator[dict[int, list[str]]]:
        holders = defaultdict(set)
        for index, label in enumerate(self.labels):
            for name in names:
                for form in self.label_forms(name, label[name]):
                    holders[name, form].add(index)
        for row in rows:
            agreed = defaultdict(list)
            for name in names:
                for index in set().union(
                    *(holders[name, f] for f in self.forms(name, row.get(name)))
                ):
                    agreed[index].append(name)
            yield agreed

    def _locate(self, selectors: dict[str, Any]) -> Iterator[Located]:
        root, types = self.page.root, self.types
        heads = (
            select(fit_path(selectors["records"], [root]), root) if self.site.is_list else [root]
        )
        paths = {
            name: fit_path(path, heads[:9]) for name, path in selectors["fields"].items() if path
        }
        found = [{n: _first(self.page, head, paths[n], types[n]) for n in paths} for head in heads]
        rows = [{name: text for name, (text, _) in cells.items()} for cells in found]
        uses = Counter((name, element) for cells in found for name, (_, element) in cells.items())
        taken: Counter[int] = Counter()
        for head, cells, agreed in zip(
            heads, found, self._agreements(rows, list(types)), strict=True
        ):
            if agreed:
                index = max(sorted(agreed), key=lambda index: (len(agreed[index]), -taken[index]))
                taken[index] += 1
                own = {n: e for n, (_, e) in cells.items() if e is not None and uses[n, e] == 1}
                yield Located(head, self.labels[index], own)


def _first(
    page: Page, head: Element, path: str, kind: FieldType
) -> tuple[str | None, Element | None]:
    cells = read_cells(head, path, kind, None, page.base_url)
    return (cells[0].text, cells[0].element) if cells else (None, None)


def _holds_all(block: Block, record: Located) -> bool:
    around = set(block[0].iterancestors("a"))
    return all(
        element in around or any(holder in block for holder in (element, *element.iterancestors()))
        for element in record.elements.values()
    )


@lru_cache(maxsize=50_000)
def _forms(
    kind: FieldType, text: str, base_url: str, language: str | None, is_label: bool
) -> frozenset[str]:
    """A value is right if it has a form in common with one of its label's spellings."""
    if kind in ("url", "image"):
        try:
            parts = urlsplit(urljoin(base_url, text.strip()))
        except ValueError:
            return frozenset({text})
        host, path = parts.netloc.lower().removeprefix("www."), parts.path.rstrip("/")
        return frozenset({"".join(unquote(f"{host}{path}?{parts.query}#{parts.fragment}").split())})
    plain = unicodedata.normalize("NFKC", text).casefold()
    packed = re.sub(r"[\s\u00ad\u200b-\u200f\ufeff]", "", plain)
    forms = {packed.rstrip(_EDGES).lstrip(_EDGES[1:].replace(".", "")) or packed}
    figures = _FIGURE.findall(plain) if kind in ("number", "price") else []
    if len(figures) == 1 or (figures and is_label):
        whole, cents = re.split(r"[.,](?=\d{1,2}$|\d{4,}$)|$", figures[0], maxsplit=1)
        forms.add(f"={re.sub(r'[^0-9]', '', whole)}.{cents.rstrip('0')}")
    if kind == "date" and not is_label and len(text) <= LONGEST_TYPED:
        formats = (ValueFormat(None, order, language) for order in ("DMY", "MDY"))
        readings = (read_value(text, kind, form, ANY_MOMENT) for form in formats)
        plain += "".join(f" {read.value}" for read in readings if not read.relative)
    for day in _ISO_DAY.findall(plain) if kind == "date" else ():
        forms |= {day} if is_label else {day, f"-{day[-6:]}"}  # a label may lack its year
    return frozenset(forms)
