"""Adding a watch, over a real server and the real miner."""

import threading
from decimal import Decimal

import pytest

from tests.tui import scene
from tests.tui.driver import WIDE, dashboard

FLATS = {"Canal loft": 88, "Garden studio": 31, "Mill cottage": 64, "Attic rooms": 47, "Corner": 52}


def flats_page(flats=FLATS):
    cards = "".join(
        f"<li class='flat'><h2><a href='/{scene.slug(name)}'>{name}</a></h2>"
        f"<p class='size'>about {area} m², unfurnished</p><b>€{area * 15}</b></li>"
        for name, area in flats.items()
    )
    return scene.page(f"<ul>{cards}</ul>")


@pytest.fixture
def empty(shop):
    shop.config.write_text("# my watches\nworkers: 1\ndefaults: {delay: 0s, robots: false}\n")
    return shop


async def test_a_newcomer_adds_a_watch_and_sees_it_change(folder, site, empty):
    url = site.serve("/shop", scene.cards_page())
    async with dashboard(folder) as user:
        await user.press("enter")
        await user.fill(f"{site.origin}/missing", "enter")
        assert "404" in user.screen
        await user.fill(url, "enter", "enter", "e")
        await user.fill("two words", "enter")
        assert "✗ a field's name" in user.screen
        await user.fill("item", "enter", "end", "space", "enter")
        await user.fill("shop", "down", "right", "down", "right", "down")
        await user.type(site.serve("/hook?token=hush"))
        assert user.screen.count("hush") == 1
        await user.press("enter")
        await user.sees("✓ ok")

        watch = empty.watch()
        assert (watch.schedule.every, watch.alerts[0].when) == (6 * 3600, ("added",))
        assert empty.config.read_text().startswith("# my watches\n")
        assert [record.raw["item"] for record in empty.records()] == list(scene.GOODS)
        assert "link" not in empty.records()[0].raw

        site.serve("/shop", scene.cards_page(scene.GOODS | {"Tin Mug": "29.00"}))
        await user.press("c")
        await user.sees("New: Tin Mug")
        await user.until(lambda: site.requests_to("/hook?token=hush"))


async def test_examples_headers_and_a_condition_tried_as_it_is_typed(folder, site, empty):
    url = site.serve("/flats", flats_page())
    async with dashboard(folder) as user:
        await user.press("a")
        await user.fill(url, "down")
        await user.fill("title=Canal loft | area=about 88 m², unfurnished", "down")
        await user.fill("X-Key: sesame", "enter", "enter", "a")
        await user.fill("rent", "down", "down")
        await user.fill("€9", "enter")
        assert "✗" in user.screen
        await user.fill("€1320", "enter")
        assert "price" in user.row_with("[✓]   rent")
        await user.press("enter")
        assert "sesame" not in user.screen
        await user.fill("flats", "down", "down", "left", "down")
        await user.fill("aera > 60", "enter")
        assert "there is no field aera" in user.screen
        await user.fill("area > 60")
        assert "True now for 2 of 5 records" in user.screen
        assert ("Mill cottage" in user.screen, "Attic rooms" in user.screen) == (True, False)
        await user.press("enter")
        await user.sees("✓ ok")
    values = empty.records("flats")[0].values
    assert (values["area"], values["rent"]) == (Decimal(88), Decimal(1320))
    assert [request.headers["x-key"] for request in site.requests_to("/flats")] == ["sesame"] * 2


async def test_several_addresses_and_the_fields_of_each_records_page(folder, site, empty):
    north, south = dict(list(FLATS.items())[:3]), dict(list(FLATS.items())[2:])
    urls = [site.serve(f"/{n}", flats_page(flats)) for n, flats in enumerate([north, south])]
    for name, area in FLATS.items():
        facts = f"<dl><dt>Deposit</dt><dd>€{area * 40}</dd><dt>Floor</dt><dd>{area % 7}</dd></dl>"
        site.serve(f"/{scene.slug(name)}", scene.page(f"<h2>{name}</h2>{facts}"))
    async with dashboard(folder, WIDE) as user:
        await user.press("a")
        await user.fill(" ".join(urls), *["down"] * 4, "right", "enter", "enter")
        assert "€3520" in user.row_with("price, followed")
        for name in ("floor", "link"):
            await user.point_at(f"]   {name}")
            await user.press("space")
        await user.press("enter")
        assert "link is needed" in user.screen
        await user.press("space", "e")
        await user.fill("address", "enter", "enter")
        await user.fill("flats", "down", "down", "left", "down")
        await user.fill("deposit < 2000")
        assert "True now for 2 of 5 records" in user.screen
        await user.press("enter")
        await user.sees("✓ ok")
        await user.press("e")
        await user.point_at("field deposit")
        await user.press("enter")
        await user.click("are ignored")
        await user.press("enter")
    records = empty.records("flats")
    assert [record.values["deposit"] for record in records] == [40 * n for n in FLATS.values()]
    assert "floor" not in records[0].raw and empty.watch("flats").ignore == ("deposit",)


async def test_a_type_that_the_values_do_not_have_is_refused(folder, site, empty):
    async with dashboard(folder) as user:
        await user.press("a")
        await user.fill(site.serve("/flats", flats_page()), "enter", "enter", "e", "down")
        await user.press("right", "right", "right", "enter")
        assert "cannot be read as a number" in user.screen, user.screen


async def test_a_slow_site_holds_up_neither_keys_nor_quitting(folder, site):
    released = threading.Event()
    url = site.handle("/slow", lambda handler: released.wait(60))
    try:
        async with dashboard(folder) as user:
            await user.press("a")
            await user.type(url)
            await user.pilot.press("enter")
            await user.sees("Reading the page")
            await user.until(lambda: site.requests_to("/slow"))
            await user.press("escape")
            assert "Nothing is watched yet" in user.screen
            await user.pilot.press("q")
        assert user.app.return_code == 0
    finally:
        released.set()
