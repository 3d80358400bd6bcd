"""From one site's labelled pages to the choices that the product would face on them."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from itertools import islice, permutations
from random import Random
from typing import TypeAlias

from lxml import etree
from msgspec.structs import replace

from islm_watch import api
from islm_watch.candidates.lists import Candidate, Generator
from islm_watch.check.model import Memory
from islm_watch.errors import IslmWatchError
from islm_watch.identity import bare_text
from islm_watch.learn.fields import offered_columns, table_of
from islm_watch.learn.from_example import sought_by_example
from islm_watch.page.document import Document
from islm_watch.page.text import visible_text
from islm_watch.repair.case import Case
from islm_watch.rules.extract import extract
from islm_watch.rules.pairing import pair_records
from islm_watch.rules.spec import FieldSpec, RuleSpec
from islm_watch.scoring.assign import Option
from islm_watch.scoring.fields import title_features
from islm_watch.scoring.model import Features, present
from islm_watch.scoring.ranking import distinct_lists, find_lists
from islm_watch.scoring.search import Contender, Search
from islm_watch.scoring.sought import Sought
from islm_watch.scoring.tables import Reading, read_list, read_page
from islm_watch.verify.checks import verify
from training import redesigns
from training.corpus import Label, Labelled, Located, Site, Truth
from training.item_pages import item_page
from training.rows import Choice

Lesson: TypeAlias = tuple[str, Choice, str]  # a decision, one choice of it, and where it came up

_RIGHT_COLUMN = 0.92  # of its cells
_AS_GOOD = 0.03  # as the best column
_GENERATED = 0.4  # the weight of a generated choice
_REMOVED = 0.025  # of a choice's weight, for the same choice with its field taken away
_RARE = 0.1  # and of a generated redesign, whose kinds are rare among real ones
_PER_DESIGN = 2  # pages
_MOST_PAIRS = 8  # of one site's pages
_MOST_OPTIONS = 50  # for the main list; the rest are far behind
_REDESIGNS = 2  # of each page


def main_lists(site: Site) -> Iterator[Lesson]:
    """With the fields of the right list. A page about one thing has none."""
    pages = _some_pages(site, 1 if site.is_list else _PER_DESIGN) or site.pages
    for labelled in pages if site.has_main_list or not site.is_list else ():
        weight, chance = len(pages) ** -0.5, Random(str(labelled))
        yield from _main_list(Truth(labelled), str(labelled), weight)
        if site.is_list and labelled is pages[0] and len((truth := Truth(labelled)).records) > 4:
            is_prose = chance.random() < 0.4
            (redesigns.replace_with_prose if is_prose else redesigns.clutter)(truth, chance)
            yield from _main_list(truth, f"{labelled} changed", _GENERATED, generated=True)
            if (truth := Truth(labelled)).records[0].head.tag == "tr":  # as in an encyclopedia
                redesigns.keep_records(truth, truth.records[: chance.choice([5, 8, 20])])
                redesigns.amid_prose(truth, chance)
                yield from _main_list(truth, f"{labelled} in prose", _GENERATED, generated=True)
                if len((truth := Truth(labelled)).naming) > 1:
                    redesigns.unlink_newest(truth)
                    yield from _main_list(truth, f"{labelled} unlinked", _GENERATED, generated=True)
            elif site.number % 6 == 0:
                redesigns.in_a_grid(truth, chance)
                yield from _main_list(truth, f"{labelled} in a grid", _GENERATED, generated=True)


def examples(site: Site) -> Iterator[Lesson]:
    """A full record as the example, and then a few fields of any record."""
    pages = _some_pages(site, 1 if site.is_list else _PER_DESIGN)
    for labelled in pages if site.has_main_list or not site.is_list else ():
        truth, chance = Truth(labelled), Random(str(labelled))
        fullest = max(truth.labels, key=lambda label: sum(map(bool, label.values())), default={})
        for label, is_whole in [
            (fullest, True),
            *[(None, False)] * (site.number % 2 if site.is_list else 2),
        ]:
            label = label or chance.choice(truth.labels or [{}])
            names = [name for name in label if label[name]]
            names = (
                names if is_whole else chance.sample(names, min(len(names), chance.choice([1, 2])))
            )
            yield from _example(truth, label, names, str(labelled), len(pages) ** -0.5)


def generated_examples(site: Site) -> Iterator[Lesson]:
    """A record's own page, made from a list's; and a list in which some records are on sale."""
    for labelled in _some_pages(site, 1)[: int(site.is_list and site.has_main_list)]:
        chance = Random(str(labelled))
        if site.number % 3 and (item := item_page(Truth(labelled), chance)):
            names = [name for name, spellings in item.labels[0].items() if spellings]
            names = chance.sample(names, min(len(names), chance.choice([1, 1, 2, 3])))
            yield from _example(item, item.labels[0], names, f"{labelled} item", _GENERATED, True)
        if "price" in site.types.values() and (truth := Truth(labelled)).records:
            redesigns.second_price(truth, chance, "struck")
            label = truth.records[-1].label
            names = [name for name in label if label[name]]
            yield from _example(truth, label, names, f"{labelled} sale", _GENERATED, True)


def side_examples(site: Site) -> Iterator[Lesson]:
    """A link's text from a lesser list of the page, such as a sidebar's, asks for that list."""
    for labelled in _some_pages(site, 1)[: int(site.is_list and site.number % 4 == 0)]:
        page = Truth(labelled).page
        for side in islice(distinct_lists(find_lists(page)), 1, 4):
            texts = [visible_text(head) for head in side.heads]
            is_plain = side.features.get("bare") == side.features.get("links") == 1
            if is_plain and len(side) > 3 and visible_text(page.body).count(texts[1]) == 1:
                spec = RuleSpec(fields=(FieldSpec("title", example=texts[1]),))
                search = Search(sought_by_example(page, spec))
                search.answers()
                names = [set(one.names.values()) for one in search.contenders]
                right = [2 * len(some & set(texts)) > len(texts) for some in names]
                options = [present(one.features) for one in search.contenders]
                yield "example list", Choice(site.number, options, right, 1.0, True), str(labelled)
                break


def repairs(site: Site) -> Iterator[Lesson]:
    """Every ordered pair of designs, also with no record known; and neighbours of one design."""
    pages = _some_pages(site, _PER_DESIGN)
    pairs = [(old, new) for old, new in permutations(pages, 2)]
    pairs.sort(
        key=lambda pair: (
            pair[0].design == pair[1].design,
            abs(pages.index(pair[0]) - pages.index(pair[1])),
        )
    )
    pairs = pairs[:_MOST_PAIRS]
    truth_of, memory_of = cache(Truth), cache(lambda page: _memory(page.document, page))
    for old, new in pairs:
        weight, where = min(1.0, 2 / len(pairs) ** 0.5), f"{old} to {new.file.name}"
        if (memory := memory_of(old)) and truth_of(new).records:
            case = _case(memory, truth_of(new))
            yield from _repair(case, truth_of(new), where, weight)
            if case.recognised and old.design != new.design:
                case = _case(replace(memory, records=[]), truth_of(new))
                yield from _repair(case, truth_of(new), f"{where}, none known", weight / 2, True)


def absent_lists(site: Site) -> Iterator[Lesson]:
    """An outage page, or the usual frame around something else, lacks the watched list."""
    pages = _some_pages(site, 1)
    if site.is_list and pages and (memory := _memory(pages[0].document, pages[0])):
        changed = Truth(pages[-1])
        if changed.records and changed.site.has_main_list:
            redesigns.replace_with_prose(changed, Random(site.name))
            yield from _repair(_case(memory, changed), changed, f"{pages[-1]} gone", _RARE, True)
        for page in (page for page in site.pages if page.design is None):
            yield from _repair(_case(memory, truth := Truth(page)), truth, str(page), 1.0)


def generated_repairs(site: Site) -> Iterator[Lesson]:
    """The watch knows all, most or none of the records that the changed page shows."""
    for labelled in _some_pages(site, 1)[: 1 if site.is_list else None]:
        for turn in range(_REDESIGNS if site.is_list else 2 * _REDESIGNS):
            chance, before, after = Random(f"{labelled} {turn}"), Truth(labelled), Truth(labelled)
            count = min(len(before.records), 60)
            if count > 5:
                known, shown = chance.choice([(count, 0), (count - 2, 2), *[(count // 2,) * 2] * 2])
                redesigns.keep_records(before, before.records[:known])
                redesigns.keep_records(after, after.records[shown:count])
            html = etree.tostring(before.page.root, method="html", encoding="utf-8")
            memory = _memory(Document(site.url, html, encoding="utf-8"), labelled)
            if memory and (count > 5 or (count and not site.is_list)):
                redesigns.redesign(after, chance)
                yield from _repair(_case(memory, after), after, f"{labelled} #{turn}", _RARE, True)


def second_prices(site: Site) -> Iterator[Lesson]:
    """A list's price has another figure in its place; an item has two that nothing tells apart."""
    for labelled in _some_pages(site, 1)[: int("price" in site.types.values())]:
        memory = _memory(labelled.document, labelled)
        for turn, kind in enumerate(["bare", "lower"] if site.is_list else ["unmarked"] * 4):
            if memory and (truth := Truth(labelled)).records:
                redesigns.second_price(truth, Random(f"{labelled} {turn}"), kind)
                weight = 1.0 if site.is_list else _GENERATED
                yield from _repair(_case(memory, truth), truth, f"{labelled} {kind}", weight, True)


def _main_list(
    truth: Truth, where: str, weight: float, generated: bool = False
) -> Iterator[Lesson]:
    lists = find_lists(truth.page)
    right = _right_lists(truth, lists) if truth.site.is_list else [False] * len(lists)
    if truth.records and truth.site.is_list and not any(right):
        yield "missed", Choice(truth.site.number, [], []), f"main list {where}"
        return
    kept = [n for n in range(len(lists)) if n < _MOST_OPTIONS or right[n]]
    options = [present(lists[n].features) for n in kept]
    yield (
        "main list",
        Choice(truth.site.number, options, [right[n] for n in kept], weight, generated),
        where,
    )
    if any(right) and not generated:
        yield from _fields(truth, lists[right.index(True)], where, weight)


def _fields(truth: Truth, candidate: Candidate, where: str, weight: float) -> Iterator[Lesson]:
    """Each column is a choice of its own: would the scraper's author have asked for it?"""
    table = table_of(truth.page, candidate.blocks)
    columns, records = offered_columns(table), truth.records_in(table.blocks)
    wanted = set()
    for name in truth.types:
        right = _right_columns(truth, name, [column.texts for column in columns], records)
        wanted |= {column for column, is_right in zip(columns, right, strict=True) if is_right}
        if not any(right):
            yield "missed", Choice(truth.site.number, [], []), f"field {where} {name}"
    for column, features in columns.items():
        choice = Choice(truth.site.number, [present(features)], [column in wanted], weight)
        yield "field", choice, f"{where} {column.filled[0].text[:40]!r}"
    titles = title_features(columns)
    for name in [name for name in ("title", "name") if name in truth.types][:1]:
        right = _right_columns(truth, name, [column.texts for column in titles], records)
        if any(right):
            options = list(map(present, titles.values()))
            yield "title", Choice(truth.site.number, options, right, weight), where


def _example(
    truth: Truth,
    label: Label,
    names: Sequence[str],
    where: str,
    weight: float,
    generated: bool = False,
) -> Iterator[Lesson]:
    fields = tuple(FieldSpec(n, example=label[n][0], type=truth.types[n]) for n in names)
    with suppress(IslmWatchError):
        if fields and truth.records:
            sought = sought_by_example(truth.page, RuleSpec(fields=fields))
            yield from _search(sought, truth, f"{where} {names}", weight, generated)


def _repair(
    case: Case, truth: Truth, where: str, weight: float, generated: bool = False
) -> Iterator[Lesson]:
    if case.verdict.findings:
        yield from _search(case.sought, truth, where, weight, generated)


def _search(
    sought: Sought, truth: Truth, where: str, weight: float, generated: bool = False
) -> Iterator[Lesson]:
    def lesson(decision: str, options: Sequence[Features], right: list[bool], about: str) -> Lesson:
        choice = Choice(truth.site.number, list(map(present, options)), right, weight, generated)
        return decision, choice, f"{where} {about}"

    reading: Reading | None = None
    if truth.site.is_list or sought.is_example:
        search = Search(sought)
        search.answers()
        contenders = search.contenders
        lists = [one.candidate for one in contenders if one.candidate]
        are_read = [_reads_rightly(one, truth) for one in contenders if one.candidate]
        grades = (
            dict(zip(lists, _right_lists(truth, lists, are_read), strict=True))
            if truth.site.is_list
            else {}
        )
        right = [
            grades.get(one.candidate, False) if one.candidate else not truth.site.is_list
            for one in contenders
        ]
        yield lesson(search.decision, [one.features for one in contenders], right, "list")
        if truth.site.is_list:
            best = next((c for c in lists if grades[c]), None) or _labelled_list(
                search.generator, truth
            )
            reading = read_list(sought, best) if best else None
    if not truth.site.is_list:
        reading = read_page(sought)
    for choice in reading.choices if reading else ():
        assert reading is not None
        records = truth.records_in(reading.evidence.table.blocks)
        texts = [option.column.texts for option in choice.options]
        right = _right_columns(truth, choice.field.name, texts, records)
        is_gone = not any(record.label[choice.field.name] for record in truth.records)
        about = (
            f"{choice.field.name}{' (gone)' * is_gone} {[t[0] and t[0][:30] for t in texts[:3]]}"
        )
        yield lesson(choice.decision, [option.features for option in choice.options], right, about)
        if any(right) and not sought.is_example:
            rest = list(map(present, _without_slot(choice.options, right)))
            gone = Choice(truth.site.number, rest, [False] * len(rest), weight * _REMOVED, True)
            yield choice.decision, gone, f"{where} {choice.field.name} removed"


def _without_slot(options: Sequence[Option], right: Sequence[bool]) -> Iterator[Features]:
    """The options that would be left, were the field gone from the page."""
    wanted = [
        option.column.texts for option, is_right in zip(options, right, strict=True) if is_right
    ]
    for option in options:
        pairs = [
            (a, b)
            for texts in wanted[:3]
            for a, b in zip(option.column.texts, texts, strict=True)
            if a and b
        ]
        is_echo = any(
            option.agrees_with(o) for o, is_right in zip(options, right, strict=True) if is_right
        )
        shared = sum(bare_text(a) in bare_text(b) or bare_text(b) in bare_text(a) for a, b in pairs)
        if not is_echo and 4 * shared <= len(pairs):
            yield option.features | {"outdone": 0, "outdone in size": 0}  # by the one that is gone


def _reads_rightly(contender: Contender, truth: Truth) -> bool:
    """A path may reach a field outside its block, and the example may name only a few fields."""
    reading, blocks = (
        contender.reading,
        contender.candidate.blocks[:12] if contender.candidate else [],
    )
    records = truth.records_in(blocks)
    for choice in reading.choices:
        name = choice.field.name
        cells = [reading.cells(name, block[0]) if name in reading.rules else [] for block in blocks]
        if (
            truth.share_right(name, [c[0].text if c else None for c in cells], records)
            < _RIGHT_COLUMN
        ):
            return False
    return True


def _labelled_list(generator: Generator, truth: Truth) -> Candidate | None:
    lists = generator.headed_by((record.head for record in truth.records), "wave")
    return next(
        (c for c, right in zip(lists, _right_lists(truth, lists), strict=True) if right), None
    )


def _right_lists(
    truth: Truth, lists: Sequence[Candidate], are_read: Sequence[bool] = ()
) -> list[bool]:
    count = len(truth.records)
    grades = [
        truth.grade(one.blocks, is_read=is_read) if count / 2 <= len(one) <= 1.1 * count else -1
        for one, is_read in zip(lists, are_read or [False] * len(lists), strict=True)
    ]
    best = max([0.0, *grades])
    return [grade == best and count > 0 for grade in grades]


def _right_columns(
    truth: Truth,
    name: str,
    columns: Sequence[Sequence[str | None]],
    records: Sequence[Located | None],
) -> list[bool]:
    shares = [truth.share_right(name, texts, records) for texts in columns]
    least = max([_RIGHT_COLUMN, *(share - _AS_GOOD for share in shares)])
    return [share >= least for share in shares]


def _some_pages(site: Site, per_design: int) -> list[Labelled]:
    """The first and the last of each design, which stand next to the redesigns."""
    designs: dict[str, list[Labelled]] = {}
    for page in site.pages:
        if page.design and page.labels:
            designs.setdefault(page.design, []).append(page)
    kept = {page for pages in designs.values() for page in [pages[0], pages[-1]][:per_design]}
    return [page for page in site.pages if page in kept]


def _memory(document: Document, labelled: Labelled) -> Memory | None:
    try:
        return api.learn(document, **labelled.settings).memory
    except IslmWatchError:
        return None


def _case(memory: Memory, truth: Truth) -> Case:
    assert memory.active is not None
    version, profile, known = memory.active.version, memory.active.profile, memory.records
    found = extract([truth.page], version.rules)
    verdict = verify(found, profile, pair_records(found, known), known)
    return Case(version, profile, known, [truth.page], found, verdict, RuleSpec())


SOURCES: dict[str, Callable[[Site], Iterator[Lesson]]] = {
    "mining": main_lists,
    "examples": examples,
    "generated examples": generated_examples,
    "side examples": side_examples,
    "repairs": repairs,
    "generated": generated_repairs,
    "second prices": second_prices,
    "absent": absent_lists,
}
