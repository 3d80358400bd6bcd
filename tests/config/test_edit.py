import codecs
import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from islm_watch.config.edit import add_watch, draft_watch, remove_watch, rename_watch
from islm_watch.config.load import load_config
from islm_watch.config.problems import ConfigError

URL = "https://example.org/"
ORIGINAL = """\
# My watches
defaults:
    every: 5m   # often

watches:
    # the morning paper
    news:
        url: 'https://example.org/news'   # quoted

    shop:
        url: https://example.org/shop
        tags:
        - home
        # pages: 2

# the listener
listen: 9090
"""


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "watches.yaml"
    path.write_text(ORIGINAL)
    return path


def test_a_watch_is_added_after_the_last_one_in_the_files_own_style(file):
    add_watch(file, "books", {"url": URL, "fields": {"price": {"example": "51.70"}}})
    added = f"\n    books:\n        url: {URL}\n        fields:\n            price: {{example: '51.70'}}\n"  # noqa: E501
    assert file.read_text() == ORIGINAL.replace("# pages: 2\n", "# pages: 2\n" + added)


def test_adding_and_removing_leaves_the_file_as_it_was(file):
    add_watch(file, "books", {"url": URL})
    remove_watch(file, "BOOKS")
    assert file.read_text() == ORIGINAL


def test_a_draft_has_the_defaults_and_writes_nothing(file, tmp_path):
    assert draft_watch(file, "books", {"url": URL}).schedule.every == 300
    assert draft_watch(tmp_path / "new" / "watches.yaml", "books", {"url": URL}).name == "books"
    assert (file.read_text(), list(tmp_path.iterdir())) == (ORIGINAL, [file])


def test_renaming_changes_only_the_name(file):
    rename_watch(file, "News", "paper")
    assert file.read_text() == ORIGINAL.replace("    news:", "    paper:")


def test_removing_keeps_the_comments_of_others(file):
    remove_watch(file, "shop")
    assert file.read_text().endswith("# quoted\n\n# the listener\nlisten: 9090\n")


@pytest.mark.parametrize(
    "text",
    [
        "",
        "# only a comment",
        "---\n",
        "watches:",
        "watches:   # none yet\n  # old: {url: x}\nlisten: 1\n",
        "watches: {}\n",
        "watches: ~  # none\n",
        "defaults: {every: 1m}",
        "watches: {é: {url: 'https://example.org/é'}}",
        "watches:\n  a: https://example.org",
        "watches:\n  a:\n    url: https://example.org\n    body: |\n      x\n      # y\n\n",
        "watches:\n  a:\n    url: https://example.org\n    tags:\n",
        "x-a: &a {url: 'https://example.org'}\nwatches:\n  a: *a\n...\n",
        "{}",
        '{"watches": null}',
        '{"watches": {}}',
        '{\n\t"watches": {\n\t\t"a": {"url": "a.html", "tags": ["\\ud83d\\ude00"]}\n\t}\n}',
    ],
)
def test_every_layout_can_be_added_to_renamed_and_removed_from(file, text):
    file.write_text(text)
    before = load_config(file).watches
    add_watch(file, "new", {"url": URL})
    add_watch(file, "010", {"url": URL})
    rename_watch(file, "new", "null")
    assert list(load_config(file).watches) == [*before, "null", "010"]
    remove_watch(file, "null")
    remove_watch(file, "010")
    assert load_config(file).watches == before


def test_json_stays_json(tmp_path):
    file = tmp_path / "watches.json"
    add_watch(file, "a", {"url": URL})
    add_watch(file, "b", {"url": URL})
    rename_watch(file, "b", "c")
    remove_watch(file, "a")
    assert json.loads(file.read_text()) == {"watches": {"c": {"url": URL}}}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_the_encoding_and_line_ends_are_kept(file, encoding):
    file.write_text(ORIGINAL, encoding, newline="\r\n")
    rename_watch(file, "news", "新闻")
    expected = ORIGINAL.replace("    news:", "    新闻:").replace("\n", "\r\n")
    assert file.read_bytes() == codecs.encode(expected, encoding)


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda file: add_watch(file, "NEWS", {"url": URL}), "already a watch named 'news'"),
        (lambda file: add_watch(file, "a b", {"url": URL}), "cannot name a watch"),
        (lambda file: add_watch(file, "b", {"url": URL, "every": "x"}), "is unchanged"),
        (lambda file: rename_watch(file, "news", "Shop"), "already a watch"),
        (lambda file: remove_watch(file, "nwes"), "did you mean 'news'"),
    ],
)
def test_a_refused_edit_changes_nothing(file, edit, message):
    with pytest.raises(ConfigError, match=message):
        edit(file)
    assert file.read_text() == ORIGINAL
    assert list(file.parent.iterdir()) == [file]


def test_a_watch_whose_anchor_others_use_is_not_removed(file):
    file.write_text(f"watches:\n  a: &a {{url: '{URL}'}}\n  b: *a\n")
    with pytest.raises(ConfigError, match="is unchanged"):
        remove_watch(file, "a")


def test_a_link_and_the_files_mode_are_kept(file, tmp_path):
    file.chmod(0o640)
    link = tmp_path / "link.yaml"
    link.symlink_to(file)
    add_watch(link, "books", {"url": URL})
    assert link.is_symlink()
    assert file.stat().st_mode & 0o777 == 0o640
    assert "books" in load_config(file).watches


def test_a_folder_is_made_and_its_shared_defaults_stay_shared(tmp_path):
    folder = tmp_path / "new" / "config"
    assert add_watch(folder, "a", {"url": URL}) == folder / "watches.yaml"
    (folder / "watches.yaml").rename(folder / "mine.yml")
    (folder / "watches.yaml").write_text("defaults: {every: 7m}")
    add_watch(folder, "b", {"url": URL})
    assert [watch.schedule.every for watch in load_config(folder).watches.values()] == [420, 420]


def test_edits_at_the_same_time_lose_nothing(file):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda number: add_watch(file, f"w{number}", {"url": URL}), range(12)))
    assert len(load_config(file).watches) == 14


@given(st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0")).filter(str.strip))
def test_any_text_from_a_page_is_read_back_as_written(tmp_path_factory, example):
    file = tmp_path_factory.mktemp("edit") / "watches.yaml"
    add_watch(file, "a", {"url": URL, "fields": {"名称": {"example": example}}})
    assert load_config(file).watch("a").spec.fields[0].example == example
