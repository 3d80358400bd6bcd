"""Deciding on real repairs."""

import pytest
from msgspec.structs import replace

from islm_watch.repair.model import ColumnChoice
from islm_watch.serial import to_json
from islm_watch.store.database import open_database
from islm_watch.store.repairs import get_repair
from tests.tui import scene
from tests.tui.driver import dashboard

ON_SALE = dict(list(scene.GOODS.items())[:4])


@pytest.fixture
def asking(shop):
    """It has seen its table turn into cards, and asks what to do."""
    shop.configure("ask")
    shop.check(scene.table_page(), scene.cards_page())
    return shop


def cast_doubt(shop, **rivals):
    """Whatever the search made of the page, each of these fields now has one rival."""
    with open_database(shop.db) as db, db.transaction():
        stored = get_repair(db, shop.row().pending_repair)
        fields = [
            replace(each, decision="unsure", alternatives=[rivals[each.field]])
            for each in stored.repair.fields
        ]
        doubtful = replace(stored.repair, fields=fields, lists=[])
        db.execute("UPDATE repairs SET repair = ? WHERE id = ?", [to_json(doubtful), stored.id])


async def test_a_repair_is_previewed_approved_and_undone(folder, asking):
    async with dashboard(folder) as user:
        await user.press("r")
        assert "If approved: 6 records" in user.screen
        assert "$169.00" in user.row_with("Merino Throw")
        await user.press("a")
        await user.sees("✓ approved")
        assert asking.row().rule_version == 2
        await user.press("u", "n", "u", "y")
        await user.sees("↩ rolled back")
    assert asking.row().rule_version == 1


async def test_a_repair_is_rejected(folder, asking):
    async with dashboard(folder) as user:
        await user.press("r", "x", "y")
        await user.sees("✗ rejected")
    assert asking.row().pending_repair is None


async def test_each_question_takes_one_key_and_nothing_counts_before_the_last(folder, asking):
    cast_doubt(
        asking,
        title=ColumnChoice("./h3/a/@href", None, ["/cedar-lamp"], 0.3),
        price=ColumnChoice("./p/i", None, ["$3.25"], 0.4),
    )
    async with dashboard(folder) as user:
        await user.press("r", "1")
        assert "Which of these is price? (2 of 2)" in user.screen
        assert asking.row().rule_version == 1
        await user.press("escape", "a", "right")
        assert "$14.08" in user.row_with("Merino Throw")
        await user.press("1")
        await user.sees("Corrected price.")
    assert asking.records()[0].raw == {"title": "Cedar Lamp", "price": "$3.25"}


async def test_a_field_in_effect_is_pointed_at_a_typed_value(folder, shop):
    shop.check(scene.table_page(), scene.cards_page())
    async with dashboard(folder) as user:
        await user.press("r", "f", "end", "enter", "o")
        await user.fill("$77.77", "enter")
        assert "✗" in user.screen
        await user.fill("$3.25", "enter")
        assert "$14.08" in user.row_with("Merino Throw")
        await user.press("enter")
        await user.sees("Corrected price.")
    assert shop.records()[0].raw == {"title": "Cedar Lamp", "price": "$3.25"}


async def test_another_list_is_chosen_after_a_rollback(folder, shop):
    sale = "".join(
        f"<li><a href='/{scene.slug(name)}'>{name}</a><em>${price}</em></li>"
        for name, price in ON_SALE.items()
    )
    shop.configure("ask")
    both = scene.cards_page().replace("</main>", f"<h2>In stock</h2><ol>{sale}</ol></main>")
    shop.check(scene.table_page(), both)
    shop.operations.approve(shop.row().pending_repair)
    shop.operations.roll_back("shop", 1)
    async with dashboard(folder) as user:
        await user.press("r", "l", "right")
        assert "6 records, or 4?" in user.screen
        assert "− Oak Stool" in user.screen and "With 2: 4 records" in user.screen
        await user.press("2")
        await user.sees("That list is read")
    assert [record.raw["title"] for record in shop.records()] == list(ON_SALE)


async def test_flagged_data_is_accepted(folder, shop):
    shop.configure("'off'")
    garbled = scene.table_page().replace("$", "Aisle ").replace(".", " shelf ")
    shop.check(scene.table_page(), garbled)
    async with dashboard(folder) as user:
        await user.press("v")
        assert "✗ failed" in user.row_with("▌price")
        await user.press("a", "y")
        await user.sees("Accepted")
    assert shop.records()[0].raw["price"] == "Aisle 39 shelf 00"
