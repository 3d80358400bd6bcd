import json
import re
from pathlib import Path

import pytest
from click.testing import CliRunner
from lxml import html

from islm_watch.cli.main import cli

SAMPLES = Path(__file__).parents[2] / "samples"
OLD, NEW = str(SAMPLES / "books.html"), str(SAMPLES / "books-redesigned.html")
SCRAPY = ["--records", "tr.book", "--field", "title=td.title a::text"]
SCRAPY += ["--field", "link=a::attr(href)", "--field", "price=normalize-space(td[2])"]


def run(*arguments):
    return CliRunner().invoke(cli, ["repair", *arguments], catch_exceptions=False)


def test_the_selectors_work_in_plain_lxml():
    result = run(OLD, NEW, *SCRAPY, "--json")
    answer = json.loads(result.stdout)
    records = html.parse(NEW).xpath(answer["selectors"]["records"])
    fields = answer["selectors"]["fields"]
    assert (result.exit_code, answer["status"], len(records)) == (0, "repaired", 8)
    assert {name: records[0].xpath(field["xpath"]) for name, field in fields.items()} == {
        "title": "The Salt Road",
        "link": "/books/salt-road",
        "price": "£12.99",
    }


def test_a_saved_page_is_compared_with_the_live_one(site):
    result = run(OLD, site.serve("/books", Path(NEW).read_bytes()))
    assert result.exit_code == 0
    assert re.search(r"(?m)^ *records: .*article", result.stdout)
    assert "'£12.99' -> '£12.99'" in result.stdout


@pytest.mark.parametrize(
    ("arguments", "status", "said"),
    [
        ([OLD, OLD, *SCRAPY], 0, "still work"),
        ([OLD, NEW, "--records", "li.none", "--field", "title=a"], 1, "on the OLD page"),
        ([OLD, "missing.html"], 1, "missing.html"),
        ([OLD, NEW, "--field", "title"], 2, "NAME=SELECTOR"),
    ],
)
def test_other_endings(arguments, status, said):
    result = run(*arguments)
    assert (result.exit_code, said in result.output) == (status, True), result.output


def test_an_unrelated_page_gets_no_selectors():
    result = run(OLD, str(SAMPLES / "kettle.html"), *SCRAPY, "--json")
    assert (result.exit_code, json.loads(result.stdout)["selectors"]) == (1, None)
