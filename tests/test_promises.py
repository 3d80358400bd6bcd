"""What other programs rely on. A name or key may be added here, but none changed or removed."""

import inspect
import json
import re
from typing import get_args

import pytest

from islm_watch import api
from islm_watch.values.model import FieldType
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
SIGNATURES = {
    "mine": "page * url='' limit=5",
    "learn": "page * url='' **settings",
    "extract": "page extractor",
    "verify": "page extractor",
    "repair": "page extractor * mode='auto' approve=None",
}
ATTRIBUTES = {
    "Change": "kind key old values",
    "Document": "url body content_type",
    "Extractor": "rules to_json from_json",
    "FieldRule": "name path type regex many required format volatile lost",
    "Finding": "message",
    "Outcome": "status reason lost_fields records changes repair trusted",
    "Preview": "rules rows kind",
    "Record": "key raw values",
    "Repair": "cause summary doubts old_rules new_rules fields",
    "RuleTree": "records fields key within exclude text",
    "Verdict": "findings passed",
}
ERRORS = ["IslmWatchError", "PageError", "RuleError"]


def shape(value):
    """Types in place of values; a list is told by its first member."""
    if isinstance(value, dict):
        return {key: shape(member) for key, member in value.items()}
    if isinstance(value, list):
        return [shape(member) for member in value[:1]]
    return TIME if isinstance(value, str) and TIME.fullmatch(value) else type(value)


@pytest.fixture
def shop(site, tmp_path):
    """After a price has changed."""
    shop = WatchedShop(site, tmp_path)
    shop.check()
    [shop.alert] = shop.check(GOODS | {"Cedar Lamp": "$339.10"})
    return shop


def test_the_public_names():
    assert sorted(api.__all__) == sorted([*SIGNATURES, *ATTRIBUTES, *ERRORS])
    assert all(issubclass(getattr(api, name), api.IslmWatchError) for name in ERRORS)
    assert {*get_args(FieldType)} == {
        *("text", "url", "image", "number", "price", "date", "availability")
    }


@pytest.mark.parametrize("name", SIGNATURES)
def test_a_public_function_keeps_its_parameters(name):
    parameters = inspect.signature(getattr(api, name)).parameters.values()
    bare = inspect.Signature([each.replace(annotation=each.empty) for each in parameters])
    assert str(bare).strip("()").replace(",", "") == SIGNATURES[name]


@pytest.mark.parametrize("name", ATTRIBUTES)
def test_a_public_class_keeps_its_attributes(name):
    public = getattr(api, name)
    assert set(ATTRIBUTES[name].split()) <= {*dir(public), *inspect.get_annotations(public)}


def test_a_change_in_check_and_in_the_webhook(shop):
    assert shape(shop.report) == CHECK
    assert shape(shop.alert) == WEBHOOK
    assert (shop.alert["kind"], shop.alert["changes"]) == ("changes", shop.report["changes"])
    assert '"price":339.10,' in shop.run("check", "--json").stdout


def test_the_data_commands(shop):
    assert shape(shop.data("status")) == [STATUS]
    assert shape(shop.data("records", "shop")) == [
        RECORD | {"first_seen": TIME, "changed_at": TIME}
    ]
    assert shape(shop.data("changes")) == [
        CHANGE | {"at": TIME, "watch": str, "summary": str, "link": str}
    ]
    assert shape(shop.data("history", "shop")) == [
        {"at": TIME, "kind": str, "key": str, "old": {}, "values": VALUES}
    ]


def test_a_rule_tree(shop):
    assert shape(json.loads(shop.run("rules", "shop", "--json").stdout)) == {
        "watch": str,
        "version": int,
        "state": str,
        "origin": str,
        "created_at": TIME,
        "rules": RULES,
    }


def test_a_repair_keeps_the_keys_and_is_a_health_alert(shop):
    keys = [record["key"] for record in shop.report["records"]]
    [alert] = shop.check(page=listing(GOODS | {"Cedar Lamp": "$339.10"}, NEW_CARD))
    assert shape(shop.report) == CHECK | {"reason": str, "repair_id": int, "changes": []}
    assert [record["key"] for record in shop.report["records"]] == keys
    assert shape(alert) == WEBHOOK | {"reason": str, "health": str, "changes": []}
    assert (alert["kind"], alert["status"]) == ("health", "repaired")


def test_an_outage_has_no_records_and_exits_with_1(shop):
    shop.show("Back soon", status=503)
    result = shop.run("check", "--json")
    report = json.loads(result.stdout)
    assert (result.exit_code, report["status"]) == (1, "unavailable")
    assert shape(report) == CHECK | {"reason": str, "records": [], "changes": []}
    assert len(shop.data("records", "shop")) == len(GOODS)
