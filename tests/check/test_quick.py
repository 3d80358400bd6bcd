"""The quick check may decline, but it claims nothing that the full one would not."""

import random
from datetime import UTC, datetime
from urllib.parse import urljoin

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from islm_watch.check.model import Job, Memory, remember
from islm_watch.check.quick import quick_check
from islm_watch.check.run import run_check
from islm_watch.page.document import Document
from islm_watch.page.links import absolute
from islm_watch.rules.spec import FieldSpec, RuleSpec
from tests.support.lamp_shop import LAMPS, old_design

TITLE, PRICE = FieldSpec("title", "h2/a"), FieldSpec("price", "*[contains(@class, 'price')]")
SPEC = RuleSpec("//ul[@class='lamps']/li[@class='lamp']", (TITLE, PRICE))
PAGE = old_design(footer="08:00")
SEVENTH = '<li class="lamp new"><h2><a href="/lamp/r">Reed</a></h2><span class="price">£20</span>'


def job_for(page, memory, spec=SPEC):
    document = Document("http://127.0.0.1/lamps", page.encode(), "text/html; charset=utf-8")
    return Job([document], datetime(2026, 3, 1, tzinfo=UTC), spec, memory)


def settled(spec=SPEC, page=PAGE):
    """The memory after a first check, which takes a fingerprint."""
    return remember(Memory(), run_check(job_for(page, Memory(), spec)))


def on_the_full_tree(job):
    active = job.memory.active
    active = replace(active, profile=replace(active.profile, fast_tree=False))
    return run_check(replace(job, memory=replace(job.memory, active=active)))


def test_a_clock_in_the_footer_needs_no_reading():
    memory = settled()
    outcome = quick_check(job_for(old_design(footer="08:05"), memory))
    assert (outcome.records, outcome.verdict, outcome.profile) == (memory.records, None, None)


def test_a_new_price_has_only_its_own_field_measured():
    memory = settled()
    page = old_design(LAMPS | {"Cedar Lamp": "9.90"})
    outcome = quick_check(job_for(page, memory))
    assert (len(outcome.changes), list(outcome.verdict.observed.fields)) == (1, ["price"])


@pytest.mark.parametrize(
    "page",
    [
        PAGE.replace('class="price"', 'class="price was"').replace("</span>", "</span><b>£5</b>"),
        PAGE.replace("</ul>", f"{SEVENTH * 2}</ul>"),
        PAGE.replace("</ul>", "</ul><ul>" + SEVENTH.replace(" new", "") * 3 + "</ul>"),
        PAGE.replace(".", "").replace("£", "£9"),
        PAGE.replace("<main>", "<main><!--").replace("</main>", "--></main>"),
    ],
    ids=["struck out", "passed over", "a second list", "other figures", "commented out"],
)
def test_it_declines_whatever_verification_would_doubt(page):
    memory = settled()
    job = job_for(page, memory)
    assert on_the_full_tree(job).verdict.findings
    assert quick_check(job) is None


def test_a_fingerprint_vouches_only_for_the_records_that_it_was_taken_with():
    memory = settled()
    other = run_check(job_for(old_design(LAMPS | {"Cedar Lamp": "9.90"}), memory)).records
    assert len(run_check(job_for(PAGE, replace(memory, records=other))).changes) == 1


@pytest.mark.parametrize("path", ["//footer", "following::footer", "../../../footer"])
def test_a_field_outside_the_list_is_still_read(path):
    spec = replace(SPEC, fields=(TITLE, FieldSpec("note", path, type="text")))
    outcome = run_check(job_for(old_design(footer="08:05"), settled(spec), spec))
    assert outcome.status == "ok"
    assert [record.raw["note"][-5:] for record in outcome.records] == ["08:05"] * len(LAMPS)


def test_any_small_edit_reads_as_on_the_full_tree():
    memory, chance, answered = settled(), random.Random(1), 0
    for _ in range(80):
        start, length = chance.randrange(len(PAGE)), chance.randrange(5)
        text = "".join(chance.choices("0179.£ a<>/", k=chance.randrange(4)))
        job = job_for(PAGE[:start] + text + PAGE[start + length :], memory)
        if quick := quick_check(job):
            full = on_the_full_tree(job)
            # Damaged markup may break the browser's tree alone; then nothing new may be claimed.
            expected = (full.records, full.changes) if full.trusted else (memory.records, [])
            assert (quick.records, quick.changes) == expected
            answered += 1
    assert answered >= 10  # or it would pass by always declining


@given(
    st.sampled_from(["", "/", "http://a.example", "https://a.example:81/"]),
    st.text("ab/.?#=%-;", max_size=8),
    st.sampled_from(["http://u:p@b.example/x/y?q#f", "https://b.example", "file:///x/y.html"]),
)
def test_the_short_cut_for_plain_links_agrees_with_urljoin(start, rest, base):
    assert absolute(start + rest, base) == urljoin(base, start + rest)


LONG = {f"Lamp {name}": f"{20 + n}.50" for n, name in enumerate("ABCDEFGHIJKLMNOPQRST")}
LINKED = replace(SPEC, fields=(TITLE, PRICE, FieldSpec("link", "h2/a", type="url")))
LONG_PAGE = old_design(LONG).replace("/lamp/", "/7/")


def test_one_new_price_in_a_long_list_is_verified_on_its_own():
    memory = settled(LINKED, LONG_PAGE)
    job = job_for(LONG_PAGE.replace("£23.50", "£19.99"), memory, LINKED)
    quick, full = quick_check(job), on_the_full_tree(job)
    assert (quick.records, quick.changes, quick.verdict) == (full.records, full.changes, None)
    back = quick_check(job_for(LONG_PAGE, remember(memory, quick), LINKED))
    assert (back.records, len(back.changes), back.verdict) == (memory.records, 1, None)


@pytest.mark.parametrize(
    ("old", "new"),
    [("£23.50", "£2300.50"), ("£23.50", "£0.00"), ("£23.50", "£."), (".50", ".55")],
    ids=["a leap", "nought", "no figure", "all of them"],
)
def test_other_new_figures_have_their_field_measured(old, new):
    job = job_for(LONG_PAGE.replace(old, new), settled(LINKED, LONG_PAGE), LINKED)
    assert run_check(job).verdict.observed.fields["price"].fill


@pytest.mark.parametrize(
    ("old", "new"),
    [("/7/lamp-c", "/8/lamp-c"), ("Lamp C", "Lamp C2"), ('">', f'">{SEVENTH.replace(" new", "")}')],
    ids=["a link", "a title", "a record"],
)
def test_what_is_no_figure_is_left_to_the_browsers_tree(old, new):
    page = LONG_PAGE.replace(old, new, 1).replace("£24.50", "£25.00")
    assert quick_check(job_for(page, settled(LINKED, LONG_PAGE), LINKED)) is None


def test_digits_that_lead_the_path_to_a_former_price_are_doubted():
    spec = replace(SPEC, fields=(TITLE, FieldSpec("price", "*[@class='p1']")))
    page = LONG_PAGE.replace('"price"', '"p1"').replace("</li>", '<s class="p2">£40.00</s></li>')
    swapped = page.replace('"p1"', '"p3"', 1).replace('"p2"', '"p1"', 1)
    assert quick_check(job_for(swapped, settled(spec, page), spec)) is None


def test_any_new_digit_reads_as_on_the_full_tree():
    memory, answered = settled(LINKED, LONG_PAGE), []
    for place in [n for n, sign in enumerate(LONG_PAGE) if sign.isdigit()][::3]:
        job = job_for(f"{LONG_PAGE[:place]}{place % 13}{LONG_PAGE[place + 1 :]}", memory, LINKED)
        if quick := quick_check(job):
            full = on_the_full_tree(job)
            assert (quick.records, quick.changes) == (full.records, full.changes)
            answered += quick.changes
    assert len(answered) >= 10  # or it would pass by always declining
