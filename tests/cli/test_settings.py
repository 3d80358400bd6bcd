import json
import sys

import pytest
import yaml
from click.testing import CliRunner
from hypothesis import given, settings
from hypothesis import strategies as st

from islm_watch.cli.main import cli
from islm_watch.config.problems import ConfigError
from islm_watch.service import editing
from islm_watch.service.workspace import Workspace
from tests.support.lamp_shop import LampShop, new_design

CONFIG = """\
# Mine.
defaults:
  tags: [all]

watches:
  news: https://example.org/news  # short

  # The one that counts.
  flats:
    url: "https://example.org/flats#list"   # quoted
    every: 1h  # be kind
    fields:
      title: h2  # the heading
      area: {css: .area}
    alerts:
      # anything new
      - when: added  # at once
    # pages: 2
"""
COMMENTS = [line[line.index("# ") :] for line in CONFIG.splitlines() if "# " in line]


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "watches.yaml"
    path.write_text(CONFIG)
    return path


@pytest.fixture
def workspace(file):
    return Workspace(file, file.with_suffix(".db"))


def run(file, *arguments):
    return CliRunner().invoke(cli, ["--config", str(file), *arguments], catch_exceptions=False)


@pytest.mark.parametrize(
    ("pair", "old", "new"),
    [
        ("every=30m", "1h  #", "30m  #"),
        ("every=", "every: 1h  # be", "# be"),
        ("fields.area.type=number", "{css: .area}", "{css: .area, type: number}"),
        ("fields.title.many=true", "h2  #", "{css: h2, many: true}  #"),
        ("fields.area.example=88 m²", "{css: .area}", "{example: 88 m²}"),
        ("fields.area=", "      area: {css: .area}\n", ""),
        ("within=#main", "    # pages", "    within: '#main'\n    # pages"),
        ("tags=[a, b]", "    # pages", "    tags: [a, b]\n    # pages"),
        ("headers.X.Y=1.10", "    # pages", "    headers:\n      X.Y: '1.10'\n    # pages"),
        (
            "alerts=[{when: added}, {where: area > 60}]",
            "    # pages",
            "      - where: area > 60\n    # pages",
        ),
    ],
)
def test_set_changes_only_the_lines_concerned(file, pair, old, new):
    run(file, "set", "FLATS", pair)
    assert file.read_text() == CONFIG.replace(old, new)


def test_a_cron_line_takes_the_place_of_the_interval(file, workspace):
    run(file, "set", "flats", "cron=*/5 * * * *")
    assert workspace.config().watch("flats").schedule.cron.line == "*/5 * * * *"
    assert "every" not in file.read_text()


def test_a_watch_that_is_only_a_url_is_spelled_out(file):
    run(file, "set", "news", "pages=2")
    assert "  news:  # short\n    url: https://example.org/news\n    pages: 2\n" in file.read_text()


@pytest.mark.parametrize(
    ("pair", "complaint"),
    [
        ("evry=5m", "did you mean 'every'"),
        ("every=soon", "is unchanged"),
        ("tags=[a", "tags: this is not YAML"),
        ("pages=", "does not set 'pages'"),
        ("url.x=1", "'url' is one value"),
        ("alerts.2.when=added", "a list of 1"),
        ("url=", "has no `url`"),
    ],
)
def test_a_faulty_setting_changes_nothing(file, pair, complaint):
    with pytest.raises(ConfigError, match=complaint):
        run(file, "set", "flats", "render=true", pair)
    assert file.read_text() == CONFIG


def test_what_an_anchor_shares_is_changed_for_one_watch_alone(file, workspace):
    file.write_text(
        "x-usual: &usual {headers: {A: b}, pages: 2}\n"
        "watches:\n  a:\n    <<: *usual\n    url: a.html\n  b: {<<: *usual, url: b.html}\n"
    )
    run(file, "set", "a", "headers.C=d")
    headers = [watch.request.headers for watch in workspace.config().watches.values()]
    assert headers == [{"A": "b", "C": "d"}, {"A": "b"}]
    with pytest.raises(ConfigError, match="comes from a YAML anchor"):
        run(file, "set", "b", "pages=")


def test_tags_are_added_to_those_of_the_defaults(workspace):
    editing.tag(workspace, ["news", "flats"], add=["Home", "ALL"])
    editing.tag(workspace, ["news"], remove=["home"])
    assert [w.tags for w in workspace.config().watches.values()] == [("all",), ("all", "Home")]


WORDS = st.text("ab #:'\"[{,é\n", min_size=1, max_size=5).map(lambda text: f"x{text}x")
FIELD = st.sampled_from(["h2", {"css": ".area"}]) | st.fixed_dictionaries({"example": WORDS})
WATCH = st.fixed_dictionaries(
    {"url": st.just("https://example.org/")},
    optional={
        "every": st.sampled_from(["1h", "5m"]),
        "fields": st.dictionaries(st.sampled_from(["title", "area", "css"]), FIELD, min_size=1),
        "alerts": st.lists(st.sampled_from([{"when": "added"}, {"when": ["changed"]}])),
        "tags": st.lists(WORDS, max_size=2),
    },
)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    edits=st.lists(WATCH, min_size=1, max_size=3), style=st.sampled_from(["block", "flow", "json"])
)
def test_any_edits_read_back_and_keep_every_comment(tmp_path_factory, edits, style):
    data = yaml.safe_load(CONFIG)
    texts = {"flow": yaml.dump(data, default_flow_style=True), "json": json.dumps(data, indent=1)}
    file = tmp_path_factory.mktemp("config") / "watches.yaml"
    file.write_text(texts.get(style, CONFIG))
    workspace = Workspace(file, file.with_suffix(".db"))
    for edit in edits:
        editing.replace_settings(workspace, "flats", edit)
        written = editing.settings_of(workspace, "flats")
        assert written == edit
        assert list(written.get("fields", ())) == list(edit.get("fields", ()))
    assert style != "block" or all(comment in file.read_text() for comment in COMMENTS)
    assert style != "json" or json.loads(file.read_text())


@pytest.fixture
def editor(tmp_path, monkeypatch):
    """Makes $EDITOR a program that appends a text, with the line that it was opened at."""

    def appending(text):
        script = tmp_path / "editor.py"
        script.write_text(
            f"import sys\nwith open(sys.argv[2], 'a') as f: f.write({text!r} + sys.argv[1])"
        )
        monkeypatch.delenv("VISUAL", raising=False)
        monkeypatch.setenv("EDITOR", f"{sys.executable} {script}")

    return appending


def test_edit_opens_the_editor_at_the_watch(file, editor):
    editor("# at ")
    assert "is valid" in run(file, "edit", "flats").output
    assert file.read_text() == CONFIG + "# at +9"


def test_edit_tells_of_a_mistake_and_then_opens_at_it(file, editor):
    editor("    evry: 5m  # at ")
    with pytest.raises(ConfigError, match="did you mean 'every'"):
        run(file, "edit", "flats")
    editor(" then ")
    with pytest.raises(ConfigError):
        run(file, "edit", "flats")
    assert file.read_text().endswith("# at +9 then +19")


@pytest.mark.parametrize("word", ["trail", "colour", "login_page", "xy"])
def test_a_word_that_is_no_near_miss_gets_no_suggestion(file, word):
    with pytest.raises(ConfigError, match="has no setting") as raised:
        run(file, "set", "flats", f"{word}=1")
    assert "did you mean" not in str(raised.value)


@pytest.mark.parametrize("origin", ["repair", "mined"])
def test_a_field_is_changed_on_the_selectors_that_are_in_use(site, tmp_path, origin):
    shop = LampShop(site, tmp_path)
    if origin == "mined":
        shop.config_file.write_text(f"watches:\n  lamps: {{url: '{shop.url}', delay: 0}}\n")
    shop.check_here()
    if origin == "repair":
        shop.show(new_design())
        assert shop.check_here().status == "repaired"
    assert "now written" in run(shop.config_file, "set", "lamps", "fields.price.type=text").output
    assert (shop.check_here().status, shop.check_here().record_count) == ("ok", 6)
    [first, *_] = json.loads(run(shop.config_file, "records", "lamps", "--format=json").stdout)
    assert first["values"]["price"] == "£35.50"


@pytest.mark.parametrize(("word", "meant"), [("detail", "follow"), ("emial", "notify")])
def test_another_word_for_a_setting_leads_to_it(file, word, meant):
    with pytest.raises(ConfigError, match=f"did you mean '{meant}'"):
        run(file, "set", "flats", f"{word}=1")
