"""Pages that answer 200 without the data."""

import json

import pytest

from islm_watch import api
from tests.support.designs import PLAIN_RULES, Watched, books, kinds, page, plain

BOOKS = books()
LINKS = (
    "<ul>"
    + "".join(
        f'<li class="book"><h2><a href="/offer/{n}">{text}</a></h2></li>'
        for n, text in enumerate(
            [
                "Cheap flights today",
                "Compare car insurance",
                "Garden sheds for less",
                "Online degrees",
            ]
        )
    )
    + "</ul>"
)


def bare(title, body):
    return f"<html><head><title>{title}</title></head><body>{body}</body></html>"


OUTAGES = {
    "maintenance": bare("Back soon", "<h1>Down for maintenance</h1>"),
    "maintenance in the frame": page("<p>We are down for maintenance.</p>"),
    "maintenance beside the empty list": page(
        '<ul class="books"></ul><p>Something went wrong.</p>'
    ),
    "Chinese": bare("提示", "<div>系统维护中，请稍后再试</div>"),
    "a language without phrases": bare("Huolto", "<p>Palaamme pian takaisin.</p>"),
    "login": page('<form><label>Tunnus <input name="u"></label><input type="password"></form>'),
    "bot check": bare("Just a moment...", "<p>Checking your browser.</p>"),
    "consent": bare("Before you continue", "<p>We use cookies.</p><button>Accept all</button>"),
    "parked, with a list": bare("shop.example", "<h1>This domain is for sale</h1>" + LINKS),
    "parked in another language": bare("shop.example", "<h1>Verkkotunnus myynnissä</h1>" + LINKS),
    "an empty shell": bare(
        "Books · Corner Shop", '<div id="root"></div><script src="a.js"></script>'
    ),
}


@pytest.mark.parametrize("html", OUTAGES.values(), ids=OUTAGES)
def test_an_outage_is_unavailable_and_teaches_nothing(html):
    shop = Watched(plain(BOOKS), **PLAIN_RULES)
    before = shop.extractor
    for _ in range(2):
        outcome = shop.sees(html)
        assert (outcome.status, outcome.records, outcome.changes) == ("unavailable", [], [])
    assert shop.extractor == before
    after = shop.sees(plain(BOOKS))
    assert (after.status, after.changes) == ("ok", [])


@pytest.mark.parametrize("name", ["maintenance", "Chinese", "bot check", "parked, with a list"])
@pytest.mark.parametrize(
    "settings",
    [{}, {"text": True}, PLAIN_RULES, {"fields": {"name": "h1, div, p"}}],
    ids=["url", "text", "list", "one"],
)
def test_a_first_check_does_not_learn_from_one(name, settings):
    with pytest.raises(api.PageError):
        api.learn(OUTAGES[name], **settings)


@pytest.mark.parametrize(
    "name", ["maintenance", "maintenance in the frame", "a language without phrases"]
)
def test_prose_is_not_replaced_by_an_outage(name):
    prose = page(
        "".join(
            f"<p>Paragraph {word} explains our terms at some length.</p>" for word in "abcdefghij"
        )
    )
    assert Watched(prose, text=True).sees(OUTAGES[name]).status == "unavailable"


def test_a_phrase_in_a_products_small_print_is_no_outage():
    def dress(price):
        return f"""<title>Linen dress</title><main><h1>Linen dress</h1>
            <p class="price">{price}</p><button>Add to basket</button>
            <p>Collection in a store is temporarily unavailable.</p></main>"""

    outcome = Watched(dress("£69.95")).sees(dress("£49.95"))
    assert (outcome.status, [change.raw["price"] for change in outcome.changes]) == (
        "ok",
        ["£49.95"],
    )


def test_a_heading_is_not_read_off_an_error_page():
    release = Watched(page("<p>Notes.</p>"), fields={"heading": "h1"})
    assert release.sees(OUTAGES["maintenance"]).status == "unavailable"


def test_outage_words_in_the_data_are_data():
    def jobs(titles):
        items = "".join(f'<li class="job"><a href="/j/{t}">{t}</a></li>' for t in titles)
        return page(f"<ul>{items}</ul>", title=f"{titles[0]} and other jobs")

    board = Watched(
        jobs(["Site maintenance lead", "Baker", "Driver"]), records=".job", fields={"title": "a"}
    )
    outcome = board.sees(
        jobs(["Captcha researcher", "Log in page designer", "Scheduled maintenance planner"])
    )
    assert (outcome.status, kinds(outcome).count("added")) == ("ok", 3)


@pytest.mark.parametrize("body", ['{"error": "slow down"}', '{"code": 500, "items": []}'])
def test_an_api_that_answers_200_with_an_error(body):
    items = [{"name": book.title, "price": book.price} for book in BOOKS]
    watch = Watched(json.dumps({"code": 200, "items": items}))
    assert watch.sees(body).status == "unavailable"
    assert watch.sees('{"code": 200, "items": []}').status == "ok"


def test_suggestions_on_a_not_found_page_are_no_records():
    html = plain(books(4, start=60)).replace("Our books", "Page not found")
    outcome = Watched(plain(BOOKS), **PLAIN_RULES).sees(
        html.replace("Books · ", "Page not found · ")
    )
    assert outcome.status == "unavailable"
