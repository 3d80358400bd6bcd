import json
from pathlib import Path

from click.testing import CliRunner

from islm_watch.cli.main import cli

SAMPLES = Path(__file__).parents[2] / "samples"
BOOKS = str(SAMPLES / "books.html")


def mine(*arguments):
    return CliRunner().invoke(cli, ["mine", *arguments], catch_exceptions=False)


def test_the_main_list_comes_first_with_its_fields_and_the_next_step(site):
    url = site.serve("/books", Path(BOOKS).read_bytes())
    first, _, rest = mine(url).stdout.partition("\n2. ")
    assert first.startswith("1. A list of 8 records")
    assert "The Salt Road" in first
    assert "£12.99" in first
    assert f"islm-watch add {url}" in rest


def test_a_product_page_shows_its_item_before_its_menus():
    output = mine(str(SAMPLES / "kettle.html"), "--xpath").stdout
    assert output.startswith("One item")
    assert output.index("Enamel Kettle") < output.index("name: //") < output.index("1. A list")


def test_json_ranks_every_wave():
    report = json.loads(mine(BOOKS, "--json", "--top", "1").stdout)
    waves = report["waves"]
    assert [wave["rank"] for wave in waves] == list(range(1, len(waves) + 1))
    assert (waves[0]["list"], waves[0]["segments"], waves[-1]["list"]) == (1, 8, None)
    assert all(w["span"][0] < w["span"][1] and w["depth"] > 0 for w in waves)
    assert all(0.5 <= wave["self_similarity"] <= 1 for wave in waves)
    assert report["lists"][0]["records"][0]["title"] == "The Salt Road"


def test_the_published_method_and_its_threshold_can_be_chosen():
    def waves(threshold):
        output = mine(BOOKS, "--json", "--method", "published", "--threshold", threshold).stdout
        return json.loads(output)["waves"]

    assert len(waves("0")) > len(waves("1")) > 0
    assert all(wave["greatest"] for wave in waves("0.5") if wave["list"])


def test_a_pages_text_cannot_steer_the_terminal(site):
    items = "".join(f'<li><a href="/{n}">Notice &#27;[2J\u202e{n}</a></li>' for n in range(6))
    output = mine(site.serve("/", f"<ul>{items}</ul>")).stdout
    assert "Notice" in output
    assert not {"\x1b", "\u202e"} & set(output)


def test_a_page_that_cannot_be_fetched_is_status_1(site):
    result = mine(site.origin + "/gone")
    assert (result.exit_code, result.stdout) == (1, "")
    assert "404" in result.stderr
