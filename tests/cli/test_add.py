import json
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from islm_watch.cli.main import cli
from islm_watch.config.load import load_config
from islm_watch.errors import IslmWatchError

BOOKS = (Path(__file__).parents[2] / "samples" / "books.html").read_bytes()
CONFIG = """\
# Mine.
defaults:
    delay: 0     # all local
    headers: {X-Team: blue}

watches:
    old:
        url: "https://example.org/old"   # keep
"""


@pytest.fixture
def config(tmp_path):
    path = tmp_path / "watches.yaml"
    path.write_text(CONFIG)
    return path


@pytest.fixture
def url(site):
    return site.serve("/books", BOOKS)


def run(config, *arguments):
    return CliRunner().invoke(cli, ["--config", str(config), *arguments], catch_exceptions=False)


def checked(config, name):
    command = [sys.executable, "-m", "islm_watch", "--config", config, "check", "--json", name]
    result = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    return [record["raw"] for record in result["records"]]


def test_a_url_alone_is_previewed_with_the_defaults_and_the_layout_stays(config, site, url):
    result = run(config, "add", url, "--name", "books")
    assert "The Salt Road" in result.stdout
    assert config.read_text().startswith(CONFIG)
    assert config.read_text().endswith(f"    books:\n        url: {url}\n")
    assert site.requests_to("/books")[0].headers["x-team"] == "blue"


def test_the_list_that_mine_numbers_is_the_one_that_is_watched(config, url):
    second = json.loads(run(config, "mine", url, "--json").stdout)["lists"][1]["records"]
    run(config, "add", url, "--name", "menu", "--list", "2")
    assert checked(config, "menu") == second


def test_examples_become_the_fields_beside_the_link(config, url):
    examples = ["--example", "what=the salt road", "--example", "cost = £12.99"]
    run(config, "add", url, "--name", "books", *examples)
    assert checked(config, "books")[1] == {
        "what": "A Field Guide to Clouds",
        "cost": "£24.50",
        "link": "https://example.org/books/field-guide-to-clouds",
    }


def test_a_config_is_made_and_each_watch_gets_a_free_name(tmp_path, url):
    config = tmp_path / "new" / "watches.yaml"
    run(config, "add", url, "--every", "5m")
    run(config, "add", url, "--text", "--within", "main")
    first, second = load_config(config).watches.values()
    assert (first.schedule.every, second.spec.text, second.name) == (300, True, f"{first.name}-2")


@pytest.mark.parametrize(
    ("arguments", "status", "said"),
    [
        (["--dry-run"], 0, "Would add"),
        (["--example", "title=The Salty Road"], 1, '"The Salt Road"'),
        (["--example", "title"], 2, "FIELD=VALUE"),
        (["--list", "99"], 2, "the page has"),
        (["--list", "1", "--text"], 2, "only one of"),
        (["--where", "prise < 10"], 2, "did you mean price?"),
        (["--notify", "slak://a/b"], 2, "Apprise cannot use"),
    ],
)
def test_nothing_is_written(config, url, arguments, status, said):
    result = run(config, "add", url, *arguments)
    assert (result.exit_code, config.read_text()) == (status, CONFIG)
    assert said in result.output


def test_a_taken_name_is_refused_before_any_request(config, site, url):
    with pytest.raises(IslmWatchError, match="already a watch"):
        run(config, "add", url, "--name", "OLD")
    assert not site.requests


def test_an_empty_shell_is_explained(config, site):
    url = site.serve("/app", '<div id="app"></div><script src="/app.js"></script>')
    result = run(config, "add", url)
    assert (result.exit_code, config.read_text()) == (1, CONFIG)
    assert "JavaScript" in result.stderr
    assert "--render" in result.stderr


def test_a_secret_is_not_shown(config, url):
    result = run(config, "add", url, "--header", "Authorization: Bearer s3cr3t-token")
    assert "s3cr3t-token" in config.read_text()
    assert "s3cr3t-token" not in result.output


def test_an_alert_a_destination_and_a_feed_are_written(config, url, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path.parent)
    alert = ["--when", "added", "--when", "changed", "--where", "price < 10"]
    destinations = ["--notify", "${UNSET_HERE}", "--webhook", url, "--feed", "books.atom"]
    run(config, "add", url, "--name", "books", *alert, *destinations)
    watch = load_config(config).watch("books")
    assert [(a.when, a.where) for a in watch.alerts] == [(("added", "changed"), "price < 10")]
    assert [destination.kind for destination in watch.notify] == ["apprise", "webhook"]
    assert watch.feed == str(tmp_path.parent / "books.atom")


def test_an_alert_with_no_destination_is_warned_of(config, url):
    assert "goes nowhere" in run(config, "add", url, "--where", "price < 10").stderr


def test_a_field_that_finds_nothing_is_noted(tmp_path, url):
    config = tmp_path / "watches.yaml"
    config.write_text("defaults: {records: tr.book, fields: {title: .title, isbn: .isbn}}\n")
    assert "Note: nothing was found for isbn" in run(config, "add", url).stdout


def test_the_price_is_previewed_however_many_fields_come_before_it(config, site):
    cells = "".join(f'<p class="spec{c}">Some words on part {c} of {{0}}</p>' for c in "abcdefgh")
    card = f'<li><h2><a href="/{{0}}">Lamp {{0}}</a></h2>{cells}<b>$1{{0}}.50</b></li>'
    url = site.serve("/lamps", f"<main><ul>{''.join(map(card.format, range(6)))}</ul></main>")
    assert "$10.50" in run(config, "add", url, "--dry-run").stdout


FLATS = "<title>Flats</title><h1>Flats</h1><ul>{}</ul>".format(
    "".join(
        f'<li class="flat"><h2><a href="/flat/{size}">{street} Street</a></h2>'
        f'<span class="area">{size} m²</span><span class="floor">floor {size % 7}</span></li>'
        for street, size in {"Mill": 88, "Quay": 45, "Elm": 102, "Kiln": 61, "Fen": 39}.items()
    )
)


@pytest.mark.parametrize(
    "options",
    [
        ["--example", "area=88 m²", "--where", "area > 60"],
        ["--example", "area=88 m²", "--type", "area=number"],
    ],
)
def test_a_field_with_a_unit_becomes_a_number(config, site, options):
    run(config, "add", site.serve("/flats", FLATS), "--name", "flats", *options)
    run(config, "check", "flats")
    large = run(config, "records", "flats", "--where", "area > 60", "--format", "json").stdout
    assert [record["values"]["area"] for record in json.loads(large)] == [88, 102, 61]


@pytest.mark.parametrize("options", [[], ["--list", "1"]])
def test_a_type_for_a_mined_field_writes_the_fields_out(config, site, options):
    run(config, "add", site.serve("/flats", FLATS), "--name", "f", "--type", "title=Text", *options)
    assert load_config(config).watch("f").spec.fields[0].type == "text"
    assert checked(config, "f")[0]["title"] == "Mill Street"


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        (["--type", "titel=text"], "did you mean 'title'"),
        (["--type", "area=numbr"], "did you mean 'number'"),
        (["--where", "title > 60"], "title cannot be read as a number"),
    ],
)
def test_a_type_that_does_not_fit_is_refused(config, site, options, complaint):
    assert complaint in run(config, "add", site.serve("/flats", FLATS), *options).output
    assert config.read_text() == CONFIG
