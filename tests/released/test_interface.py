"""The commands, flags, settings and JSON of a release stay. More may be added."""

import json
import shutil

from tests.released.promises import broken_shapes
from tests.released.story import WORKING, command_line


def test_every_command_takes_what_it_took(recorded):
    today = command_line()
    for name, then in json.loads(recorded("commands.json")).items():
        now = today[name]
        assert now["least"] <= then["least"] and now["most"] >= then["most"], name
        assert set(now["required"]) <= set(then["required"]), name
        for option, traits in then["options"].items():
            assert set(traits) <= set(now["options"].get(option, ())), f"{name} {option}"


def test_every_setting_is_still_valid(shop, release):
    shutil.copy(release / "every-setting.yaml", shop.db.parent)
    result = shop.run("validate every-setting.yaml")
    assert result.exit_code == 0, result.output


def test_every_answer_keeps_its_shape(shop, recorded):
    answers = json.loads(recorded("answers.json"))
    for line in WORKING:
        assert broken_shapes(answers[line], shop.ask(line)) == [], line


def test_the_comparison_allows_additions_and_nothing_else():
    old = {"id": 1, "reason": None, "rows": [{"price": 1.5}]}
    assert not broken_shapes(old, {"id": 2, "reason": "x", "rows": [{"price": 2, "new": 1}]})
    assert len(broken_shapes(old, {"id": "2", "rows": [{}]})) == 3
