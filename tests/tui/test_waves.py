from islm_watch.page.document import Document
from islm_watch.page.parse import parse
from islm_watch.rules.tree import FieldRule, RuleTree
from islm_watch.scoring.ranking import find_lists
from islm_watch.tui.waves.diagnosis import Diagnosis
from tests.tui import scene
from tests.tui.driver import WIDE

CARDS = Document("http://127.0.0.1:9/", scene.cards_page().encode())


async def test_keys_move_the_line_zoom_pan_and_change_the_threshold(on_scene):
    async with on_scene() as user:
        await user.press("down", "w")
        plot, waves = user.app.screen.query_one("#contour"), user.app.screen.query_one("#waves")
        assert waves.current.watched
        assert "Cedar Lamp" in user.screen

        await user.press("up")
        assert (plot.indent_line, waves.current.markup) == (4, "li")
        assert "Home" in user.screen

        await user.press("plus")
        zoomed = plot.window
        assert zoomed.length < zoomed.total
        await user.press("right")
        assert plot.window.start > zoomed.start
        await user.press("z")
        assert plot.window.length == zoomed.total

        found = len(waves.items)
        await user.press(*["left_square_bracket"] * 10)
        await user.sees("waves at T = 0.00")
        assert len(waves.items) > found

        await user.click("★ watched")
        assert waves.current.watched


async def test_a_rank_is_explained_by_the_features_of_both_lists(on_scene):
    best = find_lists(parse(CARDS))[0]
    async with on_scene(WIDE) as user:
        await user.press("down", "w")
        assert best.reasons[0].sentence[:30] in user.screen
        await user.press("n", "e")
        menu = user.app.screen_stack[-2].query_one("#waves").current
        assert "3 records of li" in user.screen and "6 records of div.card" in user.screen
        against = min(menu.reasons, key=lambda reason: reason.contribution)
        assert f"−{-against.contribution:.1f}" in user.row_with(against.sentence[:30])


def test_rules_that_match_nothing_mark_nothing():
    diagnosis = Diagnosis(CARDS, scene.TABLE_RULES)
    entries = diagnosis.entries(0.5)
    assert entries
    assert not any(entry.watched for entry in entries)
    assert diagnosis.loose_marks(entries) == []


def test_a_one_record_page_has_its_fields_marked():
    diagnosis = Diagnosis(CARDS, RuleTree(None, (FieldRule("title", "//h1", "text"),)))
    [mark] = diagnosis.loose_marks(diagnosis.entries(0.5))
    assert mark.watched
    assert diagnosis.contour.lines[mark.span[0]].tag == "h1"
