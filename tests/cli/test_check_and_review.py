"""The commands, as real programs."""

import json
import os
import re
import subprocess

import pytest
from lxml import html

from tests.support.lamp_shop import LAMPS, MAINTENANCE, LampShop, new_design, old_design


@pytest.fixture
def shop(site, tmp_path):
    return LampShop(site, tmp_path)


def test_check_prints_the_documented_json_and_exit_status(shop):
    first = shop.run("check", "--json")
    assert (first.returncode, first.stderr) == (0, "")
    assert '"price":35.50,' in first.stdout  # the page's own digits
    line = json.loads(first.stdout)
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ", line.pop("checked_at"))
    records = line.pop("records")
    assert line == {
        "watch": "lamps",
        "status": "ok",
        "reason": None,
        "rule_version": 1,
        "lost_fields": [],
        "repair_id": None,
        "changes": [],
    }
    named = {"title": "Cedar Lamp", "link": f"{shop.site.origin}/lamp/cedar-lamp"}
    assert records[0] == {
        "key": records[0]["key"],
        "raw": named | {"price": "£35.50"},
        "values": named | {"price": 35.5, "price_currency": "GBP"},
    }
    assert json.loads(shop.run("check", "--json").stdout)["records"] == records

    shop.show(old_design(LAMPS | {"Cedar Lamp": "29.90"}))
    assert json.loads(shop.run("check", "--json", "LAMPS").stdout)["changes"] == [
        {
            "id": 1,
            "kind": "changed",
            "key": records[0]["key"],
            "old": {"price": 35.5},
            "values": named | {"price": 29.9, "price_currency": "GBP"},
        }
    ]
    shop.show(MAINTENANCE, status=503)
    down = shop.run("check", "--json")
    assert (down.returncode, json.loads(down.stdout)["records"]) == (1, [])


def test_one_bad_watch_stops_no_other_and_the_order_is_the_configs(shop):
    with shop.config_file.open("a") as file:
        file.write(f"  absent:\n    url: {shop.url}\n    delay: 0s\n")
        file.write("    fields: {title: {example: Not on the page}}\n")
        file.write("  missing: {url: no-such-file.html}\n")
        file.write("  idle: {url: no-such-file.html, enabled: false}\n")
    done = shop.run("check")
    heads = re.findall(r"^(\w+): (\w+)", done.stdout, re.MULTILINE)
    assert heads == [("lamps", "ok"), ("absent", "broken"), ("missing", "unavailable")]
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    unknown = shop.run("check", "lamp")
    assert (unknown.returncode, unknown.stdout) == (2, "")
    assert "lamps" in unknown.stderr


def test_a_repair_is_shown_approved_and_rolled_back(shop):
    shop.configure("repair: ask")
    shop.run("check")
    shop.show(new_design(LAMPS | {"Cedar Lamp": "29.90", "Torch \x1b[2J": "20.00"}))
    assert "islm-watch repairs show 1" in shop.run("check").stdout
    [listed] = map(json.loads, shop.run("repairs", "lamps", "--json").stdout.splitlines())
    assert " ".join(listed) == (
        "id watch at state decided_at from_version to_version cause summary source record_count "
        "confidence doubts old_rules new_rules fields blocks lists"
    )
    assert (listed["id"], listed["state"], listed["to_version"]) == (1, "pending", None)

    shown = shop.run("repairs", "show", "1").stdout
    for expected in (listed["new_rules"]["records"], "£35.50", "£29.90", "repairs approve 1"):
        assert expected in shown

    approved = shop.run("repairs", "approve", "1")
    assert "Cedar Lamp: price £35.50 → £29.90" in approved.stdout
    assert "\x1b" not in shown + approved.stdout

    pasted = shop.run("rules", "lamps").stdout.partition("lxml:\n")[2]
    paths = dict(line.split(None, 1) for line in pasted.splitlines())
    [first, *_] = html.fromstring(new_design()).xpath(paths.pop("records"))
    values = {name: first.xpath(path) for name, path in paths.items()}
    assert values == {"title": "Cedar Lamp", "link": "/lamp/cedar-lamp", "price": "£35.50"}

    assert "1 new record and 2 changes" in shop.run("rollback", "lamps").stdout
    versions = shop.run("rules", "lamps", "--versions", "--json").stdout.splitlines()
    assert [json.loads(line)["state"] for line in versions] == ["active", "rolled back"]
    missing = shop.run("repairs", "reject", "7")
    assert (missing.returncode, missing.stdout) == (2, "")
    assert "no repair 7" in missing.stderr


def test_json_is_utf8_in_any_locale_and_a_closed_pipe_stops_no_check(shop):
    shop.show(old_design(LAMPS | {"灯 \u009b2J": "20.00"}))
    done = shop.run("check", "--json", env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert json.loads(done.stdout)["records"][-1]["raw"]["title"].startswith("灯")
    assert "\u009b" not in done.stdout
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run(shop.command("check"), stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (0, b"")
