"""The shortcut may decline, but it never gives another result than the full check."""

import random
from contextlib import suppress
from datetime import UTC, datetime
from urllib.parse import urljoin

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace

from islm_watch.check.full import full_check
from islm_watch.check.model import Job, Memory, remember
from islm_watch.check.pages import Trees, full_pages
from islm_watch.check.quick import quick_check
from islm_watch.check.run import run_check
from islm_watch.errors import PageError
from islm_watch.page.document import Document
from islm_watch.page.links import absolute
from islm_watch.rules import extract
from islm_watch.rules.spec import FieldSpec, RuleSpec
from tests.support.checking import kinds
from tests.support.lamp_shop import old_design, without

TITLE, PRICE = FieldSpec("title", "h2/a"), FieldSpec("price", "*[contains(@class, 'price')]")
SPEC = RuleSpec(
    "//ul[@class='lamps']/li[@class='lamp']", (TITLE, PRICE, FieldSpec("link", "h2/a", type="url"))
)
LAMPS = {f"Lamp {name}": f"{20 + n}.50" for n, name in enumerate("ABCDEFGHIJKLMNOPQRST")}
PAGE = old_design(LAMPS, footer="08:00")
REED = '<li class="lamp"><h2><a href="/lamp/r">Reed</a></h2><span class="price">£20.00</span></li>'


def job_for(page, memory, spec=SPEC):
    document = Document("http://127.0.0.1/lamps", page.encode(), "text/html; charset=utf-8")
    return Job([document], datetime(2026, 3, 1, tzinfo=UTC), spec, memory)


def after(*pages, spec=SPEC):
    memory = Memory()
    for page in pages:
        memory = remember(memory, run_check(job_for(page, memory, spec)))
    return memory


def quick(job):
    with suppress(PageError):
        return quick_check(job, Trees(job))


def full(job):
    return full_check(job, full_pages(job))


def result(outcome):
    """All but what was measured and learned on the way."""
    return replace(outcome, profile=None, verdict=None)


@pytest.fixture
def blocks_read(monkeypatch):
    read, original = [], extract.read_block
    monkeypatch.setattr(extract, "read_block", lambda *a: read.append(a) or original(*a))
    return read


@pytest.mark.parametrize(
    ("page", "changes", "reads"),
    [
        (old_design(LAMPS, footer="08:05"), [], 0),
        (old_design(LAMPS | {"Lamp C": "9.90"}), ["changed"], 1),
        (old_design({"Reed": "41.00"} | without(LAMPS, "Lamp T")), ["added", "removed"], 1),
        (old_design({"Reed": "41.00", "Rush": "8.00"} | LAMPS), ["added", "added"], 2),
        (old_design(without(LAMPS, "Lamp C"), "08:00"), ["removed"], 0),
        (old_design(dict(reversed(LAMPS.items()))), [], 0),
    ],
    ids=["a clock", "a price", "one for another", "two more", "one fewer", "another order"],
)
def test_only_new_records_are_read(page, changes, reads, request):
    job = job_for(page, after(PAGE, PAGE))
    expected = result(full(job))
    read = request.getfixturevalue("blocks_read")
    outcome = quick(job)
    assert (result(outcome), kinds(outcome)) == (expected, changes)
    assert len({head for page, head, _ in read if page is read[0][0]}) == reads


def test_a_page_with_its_usual_tags_needs_no_browsers_tree_and_leaves_nothing_to_store():
    job = job_for(old_design(LAMPS, footer="08:05"), after(PAGE, PAGE))
    trees = Trees(job)
    assert quick_check(job, trees).profile is None
    assert "full" not in vars(trees)


def test_tags_that_the_two_parsers_nest_differently_keep_the_browsers_tree():
    page = PAGE.replace("<a href", "<a class=x href").replace("Lamp C</a>", "Lamp</h3> C</a>")
    job = job_for(page.replace("£24.50", "£19.00"), after(page, page))
    assert job.memory.active.profile.fingerprint.is_fast is False
    assert result(quick(job)) == result(full(job))


def test_the_columns_are_measured_again_once_a_quarter_of_the_records_is_new():
    memory, measured = after(PAGE), []
    for count in range(1, 13):
        lamps = LAMPS | {f"Lamp {name}": "33.00" for name in "ABCDEFGHIJKL"[:count]}
        outcome = run_check(job_for(old_design(lamps), memory))
        memory = remember(memory, outcome)
        measured += [count] * bool(outcome.verdict.observed.fields)
    assert measured == [6, 12]


@pytest.mark.parametrize(
    "page",
    [
        PAGE.replace('class="price"', 'class="price was"', 1),
        PAGE.replace("£23.50", "Was £23.50"),
        PAGE.replace("£23.50</span>", "£23.50</span><b>£5.00</b>"),
        PAGE.replace("</ul>", REED.replace("lamp", "lamp new", 1) * 3 + "</ul>"),
        PAGE.replace("</ul>", f"</ul><ul>{REED * 3}</ul>"),
        PAGE.replace(".", "").replace("£", "£9"),
        PAGE.replace("<main>", "<main><!--").replace("</main>", "--></main>"),
    ],
    ids=[
        "struck",
        "worded",
        "new markup",
        "passed over",
        "a second list",
        "other figures",
        "commented out",
    ],
)
def test_it_declines_whatever_verification_might_doubt(page):
    assert quick(job_for(page, after(PAGE, PAGE))) is None


def test_a_new_header_over_the_same_rows_is_doubted():
    rows = "".join(f"<tr><td>{name}</td><td>£{price}</td></tr>" for name, price in LAMPS.items())
    page = (
        f"<table><thead><tr><th>Lamp</th><th>Price</th></tr></thead><tbody>{rows}</tbody></table>"
    )
    spec = RuleSpec("//tbody/tr", (FieldSpec("title", "td[1]"), FieldSpec("cost", "td[2]")))
    memory = after(page, page, spec=spec)
    assert quick(job_for(page, memory, spec))
    assert quick(job_for(page.replace("Price", "Deposit"), memory, spec)) is None


def test_a_value_that_calls_for_a_better_format_is_left_to_the_full_check():
    spec = replace(SPEC, fields=(TITLE, replace(PRICE, type="date")))
    page = old_design(dict.fromkeys(LAMPS, "03/04/2026")).replace("£", "")
    job = job_for(page.replace("03/04", "25/04", 1), after(page, page, spec=spec), spec)
    assert full(job).new_version
    assert quick(job) is None


def test_a_fingerprint_vouches_only_for_the_records_that_it_was_taken_with():
    memory = after(PAGE)
    other = run_check(job_for(old_design(LAMPS | {"Lamp C": "9.90"}), memory)).records
    assert kinds(run_check(job_for(PAGE, replace(memory, records=other)))) == ["changed"]


@pytest.mark.parametrize(
    "path", ["//footer", "following::footer", "following ::footer", "../../../footer"]
)
def test_a_field_outside_the_list_is_still_read(path):
    spec = replace(SPEC, fields=(TITLE, FieldSpec("note", path, type="text")))
    outcome = run_check(job_for(old_design(LAMPS, "08:05"), after(PAGE, spec=spec), spec))
    assert outcome.status == "ok"
    assert [record.raw["note"][-5:] for record in outcome.records] == ["08:05"] * len(LAMPS)


@pytest.mark.parametrize("path", ["1*//footer/b", "count(.)*//b", "count(.) div//b", "id ('n')"])
def test_a_figure_from_outside_the_list_is_still_read(path):
    spec = replace(SPEC, fields=(TITLE, FieldSpec("rate", path, type="number")))
    first, second = (old_design(LAMPS, f"<b id=n>{rate}</b>") for rate in (4, 5))
    job = job_for(second, after(first, first, spec=spec), spec)
    assert result(run_check(job)) == result(full(job))


@pytest.mark.parametrize("text", ["\x19", "\x0b", "&#1;", "&#x1B;", "\ufffe", "&#0;", "&#39;"])
def test_odd_characters_read_as_in_the_full_check(text):
    job = job_for(PAGE.replace("Lamp C", f"Lamp{text} C"), after(PAGE, PAGE))
    assert result(run_check(job)) == result(full(job))


def test_a_text_between_a_tables_cells_is_no_part_of_its_row():
    rows = "".join(f"<tr><td>{name}</td><td>£{price}</td></tr>" for name, price in LAMPS.items())
    page, spec = f"<table><tbody>{rows}</tbody></table>", RuleSpec("//tr", (FieldSpec("row", "."),))
    job = job_for(page.replace("</td>", "</td>Warning", 1), after(page, page, spec=spec), spec)
    assert job.memory.active.profile.fingerprint.is_fast
    assert not run_check(job).changes


def test_digits_that_lead_the_path_to_a_former_price_are_doubted():
    spec = replace(SPEC, fields=(TITLE, FieldSpec("price", "*[@class='p1']")))
    page = PAGE.replace('"price"', '"p1"').replace("</li>", '<s class="p2">£40.00</s></li>')
    swapped = page.replace('"p1"', '"p3"', 1).replace('"p2"', '"p1"', 1)
    assert quick(job_for(swapped, after(page, spec=spec), spec)) is None


# Each design: the page around the list, one record, and the selectors of the list, name and price.
DESIGNS = [
    (
        "<ul class=goods>{}</ul>",
        '<li class="item"><h2><a href="/i/{0}">{1}</a></h2><span class="price">{2}</span></li>',
        ("//li[@class='item']", "h2/a", "*[@class='price']"),
    ),
    (
        "<table><thead><tr><th>Name</th><th>Price</th></tr></thead><tbody>{}</tbody></table>",
        '<tr class="item"><td><a href="/i/{0}">{1}</a></td><td><span>{2}</span></td></tr>',
        ("//tr[@class='item']", "td[1]", "td[2]"),
    ),
    (
        "<div id=goods>{}</div>",
        '<a href="/i/{0}"><div class="item"><b>{1}</b> <p>Now: <span>{2}</span></p></div></a>',
        ("//div[@class='item']", "b", "p/span"),
    ),
    (
        "<dl>{}</dl>",
        '<dt class="item"><a href="/i/{0}">{1}</a></dt><dd><span>{2}</span></dd>',
        ("//dt", "a", "following-sibling::dd[1]"),
    ),
]
WORDS = ["Amber", "Birch", "Cedar", "Dune", "Ember", "Fern", "Flint", "Grove", "Kelp", "Linen"]
ODD_PRICES = ["on request", "£0.00", "£2,400.00", "12,50 €", "", "£9 a month", "Was £80", "{{p}}"]
ODD_NAMES = ["", "Cedar Fern", "404", "CafÃ© Ã©clair", "undefined", "x " * 90, "£12.00"]
MISHAPS = [
    ("<span", "<del>£99.00</del><span"),
    ("<span", "<s><span"),
    ('class="item"', 'class="item sold"'),
    ('class="item"', 'hidden class="item"'),
    ('<a href="', '<i title="'),
    ('href="', 'href="/new'),
    ("Now:", "Was:"),
    ("Price", "Deposit"),
    ("</span>", ""),
    ("</span>", "</div></p>"),
    ("</span>", "</span><b>£5.00</b>"),
]


def new_record(design, chance, name=None, price=None):
    name = " ".join(chance.sample(WORDS, 3)) if name is None else name
    price = f"£{chance.randrange(10, 90)}.{chance.randrange(10, 99)}" if price is None else price
    return design[1].format(chance.randrange(10**6), name, price)


def edit(design, chance, parts):
    """What may befall a list between two checks. `parts` are its frame and then its records."""
    place = chance.randrange(1, len(parts))
    match chance.choice("aaaaadddpppommnnxXhf"):
        case "a":
            parts.insert(chance.choice([1, place]), new_record(design, chance))
        case "d" if len(parts) > 2:
            del parts[chance.choice([-1, place])]
        case "p":
            parts[place] = parts[place].replace("£", "£" + chance.choice("129"), 1)
        case "o":
            parts.insert(1, parts.pop(place))
        case "m":
            parts[place] = parts[place].replace(*chance.choice(MISHAPS), 1)
        case "n":
            name, price = chance.choice([None, *ODD_NAMES]), chance.choice([None, *ODD_PRICES])
            parts.insert(place, new_record(design, chance, name, price))
        case "x":
            cut, text = chance.randrange(len(parts[place])), chance.choice(["", *'7 <>/"\x19'])
            parts[place] = parts[place][:cut] + text + parts[place][cut + chance.randrange(3) :]
        case "X":
            old, new = chance.choice(MISHAPS)
            parts[:] = [part.replace(old, new) for part in parts]
        case "h":
            parts[0] = parts[0].replace(*chance.choice(MISHAPS))


def life_of_a_list(design, how, count, chance):
    """Yields each later check's job, with the memory that `run_check` has left."""
    records, name, price = design[2]
    fields = (
        FieldSpec("name", name),
        FieldSpec("price", price),
        FieldSpec("link", ".", type="url"),
    )
    spec = {
        "selectors": RuleSpec(records, fields),
        "within": RuleSpec(records, fields, within="//main"),
        "mined": RuleSpec(),
    }[how]
    parts, memory = [design[0], *(new_record(design, chance) for _ in range(count))], Memory()
    for minute in range(8):
        page = (
            "<!doctype html><html lang=en><head><title>Lamps</title></head><body><main>"
            f"<h1>All lamps</h1>{parts[0].format(''.join(parts[1:]))}</main>"
            f"<footer><p>Open every day. 08:0{minute}</p></footer></body></html>"
        )
        job = job_for(page, memory, spec)
        yield job
        memory = remember(memory, run_check(job))
        for _ in range(chance.choice([0, 1, 1, 1, 2, 3])):
            edit(design, chance, parts)


def test_the_shortcut_never_gives_another_result_than_the_full_check():
    answers = []

    @settings(max_examples=80)
    @given(
        st.sampled_from(DESIGNS),
        st.sampled_from(["selectors", "within", "mined"]),
        st.sampled_from([24, 12, 5, 40]),
        st.integers(0, 2**32).map(random.Random),
    )
    def holds(design, how, count, chance):
        for job in life_of_a_list(design, how, count, chance):
            if outcome := quick(job):
                assert result(outcome) == result(full(job))
                answers.extend(kinds(outcome))

    holds()
    assert (
        min(map(answers.count, ["added", "changed", "removed"])) >= 10
    )  # it does not just decline


def test_any_small_damage_reads_as_in_the_full_check():
    memory, chance, answered = after(PAGE, PAGE), random.Random(1), 0
    for _ in range(150):
        start, length = chance.randrange(len(PAGE)), chance.randrange(5)
        text = "".join(chance.choices('0179.£ a<>/"', k=chance.randrange(4)))
        job = job_for(PAGE[:start] + text + PAGE[start + length :], memory)
        if outcome := quick(job):
            assert result(outcome) == result(full(job))
            answered += 1
    assert answered >= 30


@given(
    st.sampled_from(["", "/", "http://a.example", "https://a.example:81/"]),
    st.text("ab/.?#=%-;", max_size=8),
    st.sampled_from(["http://u:p@b.example/x/y?q#f", "https://b.example", "file:///x/y.html"]),
)
def test_the_short_cut_for_plain_links_agrees_with_urljoin(start, rest, base):
    assert absolute(start + rest, base) == urljoin(base, start + rest)
