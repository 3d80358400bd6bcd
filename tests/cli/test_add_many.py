import json

import pytest

from islm_watch.config.load import load_config
from tests.support.lamp_shop import run_here
from tests.support.letting_agent import Agent, listing


@pytest.fixture
def agent(site):
    (agent := Agent(site)).publish()
    return agent


@pytest.fixture
def file(tmp_path):
    (file := tmp_path / "watches.yaml").write_text("defaults:\n  delay: 0s\n")
    return file


def test_many_urls_give_a_watch_each_named_after_its_page(agent, site, file, tmp_path):
    urls = [f"{site.origin}/{path}" for path in ("flat/0", "flat/1", "missing", "rent")]
    listed = tmp_path / "urls.txt"
    listed.write_text(f"# mine\r\n{urls[1]} near\r\n{urls[2]}\r\n{urls[3]}\r\n", "utf-8-sig")
    command = ("--config", file, "add", urls[0], "--from", listed, "--tag", "flats")
    done = run_here(*command)
    assert done.returncode == 1 and f"{urls[2]}: the site answered HTTP 404" in done.stderr
    assert {name: watch.tags for name, watch in load_config(file).watches.items()} == {
        "flat-1-in-mill-lane": ("flats",),
        "flat-2-in-harbour-row": ("flats", "near"),
        "to-let": ("flats",),
    }
    assert "already watched as to-let" in run_here(*command).stderr
    assert len(load_config(file).watches) == 3


def test_with_a_name_they_are_one_watch(agent, site, file):
    urls = [site.serve(f"/{n}", listing(agent.flats[n : n + 4])) for n in (0, 2)]
    done = run_here("--config", file, "add", *urls, "--name", "flats")
    assert "A list of 6 records" in done.stdout
    assert list(load_config(file).watch("flats").request.urls) == urls


def test_follow_previews_a_few_pages_and_its_fields_serve_a_condition(agent, site, file):
    done = run_here(
        "--config", file, "add", f"{site.origin}/rent", "--follow", "--where", "deposit < 2200"
    )
    assert done.returncode == 0 and "deposit (price)" in done.stdout
    assert "follow: true" in file.read_text() and len(agent.pages_asked()) == 5


def test_a_followed_example_is_written_with_its_type(agent, site, file):
    options = ("--follow-example", "floor=4", "--type", "floor=text", "--name", "flats")
    assert run_here("--config", file, "add", f"{site.origin}/rent", *options).returncode == 0
    [field] = load_config(file).watch("flats").follow.fields
    assert (field.name, field.example, field.type) == ("floor", "4", "text")


def test_mine_takes_a_watchs_name_and_follows(agent, site, file):
    file.write_text(f"watches:\n  flats: {{url: '{site.origin}/rent', delay: 0}}\n")
    shown = json.loads(run_here("--config", file, "mine", "flats", "--follow", "--json").stdout)
    assert shown["default"]["records"][1]["deposit"] == "€2,100"
