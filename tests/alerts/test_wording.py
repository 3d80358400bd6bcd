import re

import pytest
from apprise import Apprise
from apprise.conversion import text_to_html
from hypothesis import given
from hypothesis import strategies as st

from islm_watch.alerts.compose import body_text, compose
from islm_watch.alerts.deliver import fitted
from islm_watch.alerts.describe import describe_change, marked_edits, record_link
from islm_watch.alerts.destinations import label
from islm_watch.alerts.model import Event
from islm_watch.config.model import Destination, Template, Watch
from islm_watch.config.request import Request
from islm_watch.rules.tree import FieldRule, RuleTree

TYPES = {"badge": "text", "title": "text", "link": "url", "price": "price"}
RULES = RuleTree("//li", tuple(FieldRule(n, ".", kind) for n, kind in TYPES.items()), ("link",))
LAMP = {"badge": None, "title": "Cedar Lamp", "link": "https://shop.test/lamp", "price": "$39.00"}
WATCH = Watch("shop", Request("https://shop.test/"))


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
    message = compose(WATCH, [event()], RULES)
    assert message.title == "shop: Cedar Lamp: price $356.99 → $39.00"
    assert body_text(message) == (
        "Cedar Lamp: price $356.99 → $39.00\nhttps://shop.test/lamp\n\nhttps://shop.test/"
    )


@given(st.integers(1, 400), st.integers(60, 5000))
def test_a_shortened_message_accounts_for_every_item(count, limit):
    text = body_text(compose(WATCH, [event()] * count, RULES), limit)
    more = re.search(r"and (\d+) more", text)
    assert len(text) <= limit
    assert text.count("Cedar Lamp") + (int(more[1]) if more else 0) == count


@pytest.mark.parametrize(
    "url", [f"discord://{'1' * 24}/{'t' * 64}", f"twilio://AC{'a' * 32}:{'b' * 32}@15550000000"]
)
def test_fits_the_service_and_pings_nobody(url):
    service = Apprise.instantiate(url)
    events = [event(title="@everyone <!channel> Lamp")] * 90
    title, body = fitted(compose(WATCH, events, RULES), service)
    assert len(title) + len(body) < service.body_maxlen
    assert "Lamp: price" in body
    assert " more" in body
    assert "@everyone" not in body
    assert "<!channel" not in body


def test_escapes_count_against_the_limit():
    service = Apprise.instantiate("json://127.0.0.1?format=html")
    _, body = fitted(compose(WATCH, [event(title="<&>" * 30)] * 200, RULES), service)
    assert service.body_maxlen / 2 < len(text_to_html(body)) <= service.body_maxlen


def test_control_characters_and_line_breaks_stay_out():
    message = compose(WATCH, [event(title="Lamp\x1b[2J\r\nBcc: x")], RULES)
    assert "\n" not in message.title
    assert "\x1b" not in message.title + body_text(message)


def test_templates_word_the_changes_but_not_the_health():
    template = Template("{count} at {watch}", "{item} was {old.price}, now {price} {link}")
    watch = Watch("shop", WATCH.request, template=template)
    message = compose(watch, [event()], RULES)
    assert message.title == "1 at shop"
    assert message.items == ["Cedar Lamp was $356.99, now $39.00 https://shop.test/lamp"]
    assert compose(watch, [], RULES, "broken").title == "shop: broken"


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
