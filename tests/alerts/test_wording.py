import json
import re

import pytest
from apprise import Apprise
from apprise.conversion import text_to_html
from hypothesis import given
from hypothesis import strategies as st
from lxml import html
from msgspec.structs import replace

from islm_watch.alerts.compose import alert_letter, body_html, body_text, compose, digest_letter
from islm_watch.alerts.describe import describe_change, marked_edits, record_link
from islm_watch.alerts.destinations import distinct_labels, label
from islm_watch.alerts.model import Alert, Event, Notice
from islm_watch.alerts.services import fitted
from islm_watch.config.model import Destination, Template, Watch
from islm_watch.config.request import Request
from islm_watch.rules.tree import FieldRule, RuleTree

TYPES = {"badge": "text", "title": "text", "link": "url", "price": "price"}
RULES = RuleTree("//li", tuple(FieldRule(n, ".", kind) for n, kind in TYPES.items()), ("link",))
LAMP = {"badge": None, "title": "Cedar Lamp", "link": "https://shop.test/lamp", "price": "$39.00"}


def alert(events, *notices, watch="shop"):
    about = (watch, "https://shop.test/", "2026-03-01T08:00:00Z", "ok", None, None)
    return Alert("id", *about, events, notices=list(notices), rules=RULES)


def event(kind="changed", **raw):
    old = {"price": "$356.99"} if kind == "changed" else {}
    return Event(1, kind, "k", LAMP | raw, LAMP | raw, old, old)


@pytest.mark.parametrize(
    ("kind", "words"),
    [
        ("changed", "Cedar Lamp: price $356.99 → $39.00"),
        ("added", "New: Cedar Lamp (price $39.00)"),
        ("removed", "Gone: Cedar Lamp (price $39.00)"),
        ("returned", "Back: Cedar Lamp (price $39.00)"),
    ],
)
def test_names_the_item(kind, words):
    assert describe_change(event(kind), RULES) == words


@pytest.mark.parametrize("badge", ["Cedar", "$39.00", "·", "very long " * 9])
def test_a_detail_that_adds_nothing_is_left_out(badge):
    assert describe_change(event("added", badge=badge), RULES) == "New: Cedar Lamp (price $39.00)"


def test_a_page_that_is_one_record_needs_no_name():
    rules = RuleTree(None, (FieldRule("stock", ".", "text"),))
    change = Event(1, "changed", "k", {"stock": None}, {"stock": None}, {"stock": "3 left"})
    assert describe_change(change, rules) == "stock 3 left → (none)"


def test_only_a_web_address_is_a_link():
    assert record_link(LAMP | {"link": "javascript:alert(1)"}, RULES) is None


@pytest.mark.parametrize(
    ("old", "new", "shown"),
    [
        ("Open until Friday at noon.", "Open until Monday at noon.", "until [Friday → Monday] at"),
        ("It costs 1,200.50 now", "It costs 1,300.50 now", "costs [1,200.50 → 1,300.50] now"),
        ("Bring a pen.", "Bring a blue pen.", "Bring a [+ blue] pen."),
        ("We are not open.", "We are open.", "We are [- not] open."),
        (
            "Ask the front desk now",
            "Ask our night porter now",
            "[the front desk → our night porter]",
        ),
        ("投标截止时间为三月五日。", "投标截止时间为三月九日。", "三月[五 → 九]日"),
        ("word " * 300 + "old end", "word " * 300 + "new end", "word [old → new] end"),
    ],
    ids=range(7),
)
def test_an_edited_paragraph_shows_its_edits(old, new, shown):
    marked = marked_edits(old, new)
    assert shown in marked
    assert len(marked) < 150


words = st.lists(st.sampled_from(["tea", "rye", "oak", "12.5", "茶"]), min_size=1, max_size=8)


@given(words, words)
def test_the_marks_hold_both_texts(old, new):
    marked = marked_edits(" ".join(old), " ".join(new))
    marked = re.sub(r"\[\+ (.*?)\]", r"[ → \1]", re.sub(r"\[- (.*?)\]", r"[\1 → ]", marked))
    for side, expected in ((r"\1", old), (r"\2", new)):
        assert re.sub(r"\[(.*?) → (.*?)\]", side, marked).replace(" ", "") == "".join(expected)


def test_one_change_is_its_own_title():
    message = compose(alert([event()]))
    assert message.title == "shop: Cedar Lamp: price $356.99 → $39.00"
    assert body_text(message) == (
        "Cedar Lamp: price $356.99 → $39.00\nhttps://shop.test/lamp\n\nhttps://shop.test/"
    )


@given(st.integers(1, 400), st.integers(60, 5000))
def test_a_shortened_message_accounts_for_every_item(count, limit):
    text = body_text(compose(alert([event()] * count)), limit)
    more = re.search(r"and (\d+) more", text)
    assert len(text) <= limit
    assert text.count("Cedar Lamp") + (int(more[1]) if more else 0) == count


@pytest.mark.parametrize(
    "url", [f"discord://{'1' * 24}/{'t' * 64}", f"twilio://AC{'a' * 32}:{'b' * 32}@15550000000"]
)
def test_fits_the_service_and_pings_nobody(url):
    service = Apprise.instantiate(url)
    events = [event(title="@everyone <!channel> Lamp")] * 90
    title, body = fitted(compose(alert(events)), service)
    assert len(title) + len(body) < service.body_maxlen
    assert "Lamp: price" in body
    assert " more" in body
    assert "@everyone" not in body
    assert "<!channel" not in body


def test_escapes_count_against_the_limit():
    service = Apprise.instantiate("json://127.0.0.1?format=html")
    _, body = fitted(compose(alert([event(title="<&>" * 30)] * 200)), service)
    assert service.body_maxlen / 2 < len(text_to_html(body)) <= service.body_maxlen


def test_control_characters_and_line_breaks_stay_out():
    message = compose(alert([event(title="Lamp\x1b[2J\r\nBcc: x")]))
    assert "\n" not in message.title
    assert "\x1b" not in message.title + body_text(message)


def test_templates_word_the_changes_but_not_the_health():
    template = Template("{count} at {watch}", "{item} was {old.price}, now {price} {link}")
    message = compose(alert([event()]), template)
    assert message.title == "1 at shop"
    assert message.items == ["Cedar Lamp was $356.99, now $39.00 https://shop.test/lamp"]
    assert compose(alert([], Notice("broken", "broken")), template).title == "shop: broken"


@pytest.mark.parametrize(
    ("destination", "shown"),
    [
        (Destination("apprise", "ntfy://hush"), "ntfy://…"),
        (Destination("apprise", "${SLACK_URL}"), "${SLACK_URL}"),
        (Destination("webhook", "https://me:hush@hooks.test/hush?k=hush"), "webhook hooks.test"),
        (Destination("webhook", "https://hush:1/x@hooks.test/"), "webhook hooks.test"),
        (Destination("command", argv=("./bin/tell.sh", "hush")), "command tell.sh"),
    ],
)
def test_a_label_holds_no_secret(destination, shown):
    assert label(destination) in (shown, "webhook")


def test_destinations_that_would_read_alike_are_numbered():
    hooks = [Destination("webhook", f"https://{at}") for at in ("a.test/1", "b.test/", "a.test/2")]
    watches = [Watch(f"w{n}", Request(""), notify=(hooks[0], hook)) for n, hook in enumerate(hooks)]
    labels = sorted(distinct_labels(watches).values())
    assert labels == ["webhook a.test #1", "webhook a.test #2", "webhook b.test"]


FLAT = {"title": "Loft", "tags": ["lift"], "image": "https://a.test/1.jpg", "floor": "3rd"}
FLAT |= {"rent": "€900", "area": "54 m²"}
FLATS = RuleTree(
    "//li",
    (
        FieldRule("title", ".", "text"),
        FieldRule("tags", ".", "text", many=True),
        FieldRule("image", ".", "image"),
        FieldRule("floor", ".", "text"),
        FieldRule("rent", ".", "price"),
        FieldRule("area", ".", "number"),
    ),
)


@pytest.mark.parametrize(
    ("kind", "old", "words"),
    [
        ("added", {}, "New: Loft (area 54 m², rent €900)"),
        ("changed", {"rent": "€950", "tags": []}, "Loft: rent €950 → €900 (area 54 m²)"),
        ("changed", {"rent": "€950", "area": "50"}, "Loft: area 50 → 54 m²; rent €950 → €900"),
        ("changed", {"image": "https://a.test/0.jpg"}, "Loft: image changed (area 54 m²)"),
    ],
)
def test_the_fields_that_the_condition_names_come_first(kind, old, words):
    assert (
        describe_change(Event(1, kind, "k", FLAT, FLAT, old, old, named=("area",)), FLATS) == words
    )


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        (None, ("in_stock", "https://schema.org/InStock"), "New: Kettle (in stock)"),
        (None, ("preorder", "PreOrder"), "New: Kettle (pre order)"),
        (
            ("out_of_stock", "http://schema.org/OutOfStock"),
            ("in_stock", "http://schema.org/InStock"),
            "Kettle: back in stock",
        ),
        (("in_stock", "In stock"), ("out_of_stock", "Sold out"), "Kettle: now out of stock"),
        (("out_of_stock", "Sold out"), ("in_stock", "2 left"), "Kettle: back in stock (2 left)"),
        (("in_stock", "3 left"), ("in_stock", "2 left"), "Kettle: stock 3 left → 2 left"),
    ],
)
def test_availability_is_told_in_words(old, new, words):
    rules = RuleTree(
        None, (FieldRule("name", ".", "text"), FieldRule("stock", ".", "availability"))
    )
    now = [{"name": "Kettle", "stock": part} for part in new]
    before = [{"stock": part} for part in old or ()]
    change = Event(1, "changed" if old else "added", "k", *now, *before)
    assert describe_change(change, rules) == words


@pytest.mark.parametrize(
    ("notice", "needed", "command"),
    [
        (
            Notice("repaired", "repaired", "the list moved", repair=7),
            "Nothing is",
            "repairs show 7",
        ),
        (
            Notice("broken", "broken", "no records " * 90, proposal=8),
            "decision",
            "repairs approve 8",
        ),
    ],
)
def test_a_repair_is_three_lines(notice, needed, command):
    happened, advice, last = body_text(compose(alert([], notice))).splitlines()
    assert notice.reason[:14] in happened
    assert len(happened) < 300
    assert needed in advice
    assert f"islm-watch {command}" in last


def test_the_news_comes_before_a_repair():
    message = compose(alert([event()], Notice("repaired", "repaired", "the list moved", repair=7)))
    assert message.title == "shop: Cedar Lamp: price $356.99 → $39.00; repaired"
    assert body_text(message).startswith("Cedar Lamp: price")


def test_in_mail_a_pages_text_stays_text():
    title, link = '<img src=x> <a href="https://a.test/">Lamp</a>', 'https://shop.test/?a="><b>&c'
    page = html.fromstring(body_html(compose(alert([event(title=title, link=link)]))))
    assert title in page.text_content()
    assert page.xpath("//img | //b") == []
    assert page.xpath("//a/@href") == [link, "https://shop.test/"]


@pytest.mark.parametrize("title", ["Lamp", "台灯" * 40, "🕯" * 40])
def test_ntfy_counts_bytes(title):
    letter = alert_letter(alert([event(title=title)] * 200))
    subject, body = fitted(
        letter.message, Apprise.instantiate("ntfy://127.0.0.1/news?mode=private")
    )
    assert 1500 < len(body.encode()) < 4096
    assert len(json.dumps({"title": subject, "message": body})) < 8000


@given(st.lists(st.integers(1, 30), min_size=2, max_size=12), st.integers(60, 4000))
def test_a_shortened_digest_accounts_for_every_watch(counts, limit):
    alerts = [alert([event()] * count, watch=f"w{n}x") for n, count in enumerate(counts)]
    text = body_text(digest_letter("id", alerts, {}).message, limit)
    assert len(text) <= limit
    named = len(re.findall(r"^w\d+x", text, re.MULTILINE))
    assert named == len(counts) or text.endswith((f"and {len(counts) - named} more", "…"))


def test_an_event_says_what_it_was_compared_with():
    low = replace(event(), named=("price",), compared={"lowest.price": 45})
    assert describe_change(low, RULES) == "Cedar Lamp: price $356.99 → $39.00 (lowest before 45)"


@pytest.mark.parametrize(
    ("reason", "needs_user"),
    [
        ("the login was refused (the form came back); it is tried again in 15 min", True),
        ("the environment variable PASSWORD is not set", True),
        ("robots.txt of shop.test forbids this page", True),
        ("the login page: HTTP 503", False),
    ],
)
def test_a_failure_that_will_not_pass_asks_for_the_user(reason, needs_user):
    text = body_text(compose(alert([], Notice("unavailable", "unavailable", reason))))
    assert ("This needs you" in text, "Nothing is needed" in text) == (needs_user, not needs_user)


@pytest.mark.parametrize("clause", ["the list moved; ", "the list moved "])
def test_a_long_reason_is_cut_between_words(clause):
    notice = Notice("repaired", "repaired", "so " + clause * 30)
    assert re.search(r" (the|list|moved) …$", compose(alert([], notice)).notes.splitlines()[0])


def test_one_second_is_no_plural():
    assert compose(alert([], Notice("recovered", "ok", lasted=1.2))).notes.endswith(" 1 second.")
