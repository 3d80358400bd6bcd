import pytest

from tests.support.lamp_shop import MAINTENANCE
from tests.support.watched_shop import GOODS, NEW_CARD, WatchedShop, framed, listing

FIRST, SECOND = dict(list(GOODS.items())[:5]), dict(list(GOODS.items())[5:])


@pytest.mark.parametrize(
    ("first", "second", "status", "removed"),
    [
        (listing(FIRST), MAINTENANCE, "unavailable", 0),
        (listing(FIRST, NEW_CARD), MAINTENANCE, "unavailable", 0),
        (listing(FIRST), listing(SECOND, NEW_CARD), "broken", 0),
        (listing(FIRST, NEW_CARD), listing(SECOND, NEW_CARD), "repaired", 0),
        (listing(FIRST), listing({}), "ok", 3),
        (listing(FIRST), framed("<p>No products found.</p>"), "ok", 3),
    ],
    ids=["outage", "outage and redesign", "half a redesign", "redesign", "empty", "said empty"],
)
def test_a_later_page_without_records(site, tmp_path, first, second, status, removed):
    shop = WatchedShop(site, tmp_path)
    shop.url = site.origin + "/list/{page}"
    shop.configure(pages=2)
    for pages in [(listing(FIRST), listing(SECOND)), (first, second)]:
        for number, page in enumerate(pages, 1):
            site.serve(f"/list/{number}", page)
        shop.check()
    assert (shop.report["status"], len(shop.report["changes"])) == (status, removed)
