"""The JSON of today's checks and alerts. A key may be added, but none changed or removed."""

import json
import re

import pytest

from tests.released.promises import without_additions
from tests.support.watched_shop import GOODS, NEW_CARD, WatchedShop, listing

NULL = type(None)
TIME = re.compile(r"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ")
VALUES = {"title": str, "link": str, "price": float, "price_currency": str}
RECORD = {"key": str, "raw": {"title": str, "link": str, "price": str}, "values": VALUES}
CHANGE = {"id": int, "kind": str, "key": str, "old": {"price": float}, "values": VALUES}
CHECK = {
    "watch": str,
    "checked_at": TIME,
    "status": str,
    "reason": NULL,
    "rule_version": int,
    "lost_fields": [],
    "repair_id": NULL,
    "records": [RECORD],
    "changes": [CHANGE],
}
WEBHOOK = {
    "id": str,
    "kind": str,
    "watch": str,
    "url": str,
    "checked_at": TIME,
    "status": str,
    "reason": NULL,
    "changes": [CHANGE],
    "health": NULL,
    "title": str,
    "text": str,
}
STATUS = {
    "watch": str,
    "status": str,
    "records": int,
    "lost_fields": [],
    "reason": NULL,
    "rule_version": int,
    "checked_at": TIME,
    "status_since": TIME,
    "changed_at": TIME,
    "pending_repair": NULL,
    "next_check": NULL,
    "url": str,
    "tags": [],
    "state": str,
    "alerts_waiting": int,
    "delivery_error": NULL,
    "daemon": str,
}
RULES = {"records": str, "fields": [{"name": str, "path": str, "type": str}], "key": [str]}


def shape(value):
    """Types in place of values; a list is told by its first member."""
    if isinstance(value, dict):
        return {key: shape(member) for key, member in value.items()}
    if isinstance(value, list):
        return [shape(member) for member in value[:1]]
    return TIME if isinstance(value, str) and TIME.fullmatch(value) else type(value)


def assert_shape(value, promised):
    assert without_additions(promised, shape(value)) == promised


@pytest.fixture
def shop(site, tmp_path):
    """After a price has changed."""
    shop = WatchedShop(site, tmp_path)
    shop.check()
    [shop.alert] = shop.check(GOODS | {"Cedar Lamp": "$339.10"})
    return shop


def test_a_change_in_check_and_in_the_webhook(shop):
    assert_shape(shop.report, CHECK)
    assert_shape(shop.alert, WEBHOOK)
    assert (shop.alert["kind"], shop.alert["changes"]) == ("changes", shop.report["changes"])
    assert '"price":339.10,' in shop.run("check", "--json").stdout


def test_the_data_commands(shop):
    assert_shape(shop.data("status"), [STATUS])
    assert_shape(shop.data("records", "shop"), [RECORD | {"first_seen": TIME, "changed_at": TIME}])
    assert_shape(
        shop.data("changes"), [CHANGE | {"at": TIME, "watch": str, "summary": str, "link": str}]
    )
    assert_shape(
        shop.data("history", "shop"),
        [{"at": TIME, "kind": str, "key": str, "old": {}, "values": VALUES}],
    )


def test_a_rule_tree(shop):
    assert_shape(
        json.loads(shop.run("rules", "shop", "--json").stdout),
        {
            "watch": str,
            "version": int,
            "state": str,
            "origin": str,
            "created_at": TIME,
            "rules": RULES,
        },
    )


def test_a_repair_keeps_the_keys_and_is_a_health_alert(shop):
    keys = [record["key"] for record in shop.report["records"]]
    [alert] = shop.check(page=listing(GOODS | {"Cedar Lamp": "$339.10"}, NEW_CARD))
    assert_shape(shop.report, CHECK | {"reason": str, "repair_id": int, "changes": []})
    assert [record["key"] for record in shop.report["records"]] == keys
    assert_shape(alert, WEBHOOK | {"reason": str, "health": str, "changes": []})
    assert (alert["kind"], alert["status"]) == ("health", "repaired")


def test_an_outage_has_no_records_and_exits_with_1(shop):
    shop.show("Back soon", status=503)
    result = shop.run("check", "--json")
    report = json.loads(result.stdout)
    assert (result.exit_code, report["status"]) == (1, "unavailable")
    assert_shape(report, CHECK | {"reason": str, "records": [], "changes": []})
    assert len(shop.data("records", "shop")) == len(GOODS)
