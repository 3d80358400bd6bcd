"""The API on a real listener. One test at the end drives it in a real daemon."""

import json
import re
import socket
from contextlib import closing

import httpx
import jsonschema
import pytest
from openapi_spec_validator import validate

from islm_watch.config.model import Listen
from islm_watch.daemon.http.api import Api
from islm_watch.daemon.http.listener import Listener
from islm_watch.daemon.http.shapes import MAX_BODY_BYTES
from islm_watch.daemon.metrics import Counters
from islm_watch.service.commit import including_records
from islm_watch.store.daemon_state import DaemonError, running_daemon
from tests.daemon.running import PATIENCE, until, watch_of
from tests.daemon.running import shop as goods_page
from tests.support.lamp_shop import LAMPS, MAINTENANCE, LampShop, new_design, old_design

TOKEN = "s3same-0pen"


def client_for(url):
    """It holds every answer to the description that the API gives of itself."""

    def conforms(response):
        request = response.request
        path = request.url.path.removeprefix("/api/v1")
        for template, methods in document["paths"].items():
            operation = methods.get(request.method.lower())
            if operation and re.fullmatch(re.sub(r"\{\w+\}", "[^/]+", template), path):
                status = str(response.status_code) if response.is_success else "default"
                schema = operation["responses"][status]["content"]["application/json"]["schema"]
                schema = schema | {"components": document["components"]}
                jsonschema.Draft202012Validator(schema).validate(json.loads(response.read()))

    headers = {"Authorization": f"Bearer {TOKEN}"}
    client = httpx.Client(
        base_url=f"{url}/api/v1", headers=headers, timeout=PATIENCE, trust_env=False
    )
    document = client.get("/openapi.json").json()
    client.event_hooks["response"].append(conforms)
    return closing(client)


@pytest.fixture
def shop(site, tmp_path):
    shop = LampShop(site, tmp_path)
    shop.check_here()
    return shop


@pytest.fixture
def listener(shop):
    def check(watch):
        report = shop.check_here(watch.name)
        with shop.workspace.database() as db:
            return including_records(db, report)

    api = Api(shop.workspace, check, lambda: None)
    api.token = TOKEN
    with closing(Listener(Listen("127.0.0.1", 0), shop.workspace, Counters(), api)) as listener:
        yield listener


@pytest.fixture
def api(listener):
    with client_for(listener.url) as client:
        yield client


def test_the_description_is_valid_openapi(api):
    document = api.get("/openapi.json").json()
    validate(document)
    assert sum(map(len, document["paths"].values())) == 14


def test_every_address_needs_the_token_and_without_one_there_is_none(api, listener):
    requests = [("GET", "/watches"), ("GET", "/openapi.json"), ("DELETE", "/watches/lamps")]
    requests += [("GET", "/unknown"), ("PUT", "/watches")]
    for method, path in requests:
        for header in ("", "Bearer", f"Bearer {TOKEN}x", f"Basic {TOKEN}", "Bearer é".encode()):
            assert api.request(method, path, headers={"Authorization": header}).status_code == 401
    assert api.get(f"{listener.url}/feed.atom", headers={"Authorization": ""}).status_code == 200
    assert api.get("/watches", headers={"Host": "monitor.example"}).status_code == 200
    listener.api.token = None
    api.event_hooks["response"].clear()
    assert {api.request(method, path).status_code for method, path in requests} == {404}


def test_reading_gives_the_json_of_the_commands(api, shop):
    def command(*arguments):
        return [json.loads(line) for line in shop.run(*arguments).stdout.splitlines()]

    shop.show(old_design(LAMPS | {"Cedar Lamp": "29.90"}))
    [checked] = command("check", "--json")
    assert api.get("/watches").json() == {"watches": command("status", "--json")}
    assert [api.get("/watches/LAMPS").json()] == command("status", "--json")
    assert api.get("/watches/lamps/records").json() == {"records": checked["records"]}
    assert api.get("/changes").json() == {
        "changes": command("changes", "--format=jsonl"),
        "next": 1,
    }
    cheap = api.get("/watches/lamps/records", params={"where": "price < 20"})
    assert '"price":18.90' in cheap.text
    assert len(cheap.json()["records"]) == 1


def test_results_come_in_pages(api, shop):
    first = api.get("/watches/lamps/records?limit=4").json()
    rest = api.get(f"/watches/lamps/records?limit=4&offset={first['next']}").json()
    assert [r["raw"]["title"] for r in first["records"] + rest["records"]] == list(LAMPS)
    assert "next" not in rest
    shop.show(old_design({name: f"{float(price) + 1:.2f}" for name, price in LAMPS.items()}))
    assert len(api.post("/watches/lamps/check").json()["changes"]) == 6
    pages, after = [], 0
    for _ in range(3):
        page = api.get("/changes", params={"after": after, "limit": 4, "watch": "lamps"}).json()
        pages.append([change["id"] for change in page["changes"]])
        after = page["next"]
    assert (pages, after) == ([[1, 2, 3, 4], [5, 6], []], 6)


def test_records_that_may_be_out_of_date_say_so(api, shop):
    shop.show(MAINTENANCE)
    assert api.post("/watches/lamps/check").json()["records"] == []
    assert api.get("/watches/lamps/records?at=2001-01-01").json()["records"] == []
    assert "lamps is unavailable" in api.get("/watches/lamps/records").json()["warning"]


@pytest.mark.parametrize(("decision", "state"), [("approve", "approved"), ("reject", "rejected")])
def test_a_repair_is_decided_once(api, shop, decision, state):
    shop.configure("repair: ask")
    shop.show(new_design())
    number = api.post("/watches/lamps/check").json()["repair_id"]
    assert [each["id"] for each in api.get("/repairs?pending=true").json()["repairs"]] == [number]
    assert api.post(f"/repairs/{number}/{decision}").status_code == 200
    assert api.get(f"/repairs/{number}").json()["state"] == state
    assert api.post(f"/repairs/{number}/{decision}").status_code == 409


def test_a_faulty_request_is_told_what_is_wrong(api):
    for method, path, body, status, words in [
        ("GET", "/watches/lamp", None, 404, "did you mean 'lamps'"),
        ("GET", "/changes?watch=other", None, 404, "other"),
        ("POST", "/watches/other/check", None, 404, "other"),
        ("GET", "/repairs/7", None, 404, "no repair 7"),
        ("GET", f"/repairs/{10**30}", None, 404, "no such address"),
        ("GET", "/changes?limit=0", None, 400, "limit"),
        ("GET", "/changes?afer=3", None, 400, "afer"),
        ("GET", "/watches/lamps/records?where=prise<3", None, 400, "did you mean price"),
        ("GET", "/watches/lamps/records?at=soon", None, 400, "is no time"),
        ("GET", "/watches/lamps/check", None, 405, "GET"),
        ("POST", "/watches", b"[1]", 400, "JSON object"),
        ("POST", "/watches", b'{"a":' + b"[" * 5000 + b"]" * 5000 + b"}", 400, ""),
        ("POST", "/watches", b'{"name": "x"}', 400, "no `url`"),
        ("POST", "/watches", b'{"name": "../x", "url": "http://localhost/"}', 400, "cannot name"),
        ("POST", "/watches", b'{"name": "Lamps", "url": "http://localhost/"}', 409, "already"),
        ("POST", "/watches", b" " * (MAX_BODY_BYTES + 9), 413, "at most"),
        ("POST", "/watches/lamps/pause", b" " * 5_000_000, 413, "at most"),
        ("POST", "/watches", iter([b"{}", b" " * MAX_BODY_BYTES]), 413, "at most"),
    ]:
        response = api.request(method, path, content=body)
        assert (path, response.status_code) == (path, status)
        assert words in response.json()["error"]


def test_a_new_watch_can_name_nothing_on_this_machine(api, shop, tmp_path):
    before, local = shop.config_file.read_text(), str(tmp_path / "page.html")
    for settings in [
        {"url": local},
        {"url": f"FILE://{local}"},
        {"url": [shop.url, local]},
        {"login": {"url": local, "form": {"user": "me"}}},
        {"url": f"{shop.url}?key=${{HOME}}"},
        {"headers": {"X-Key": "${HOME}"}},
        {"feed": "out.atom"},
        {"verify": local},
        {"notify": {"command": ["true"]}},
        {"alerts": [{"when": "added", "notify": [{"command": "true"}]}]},
        {"notify": ["syslog://"]},
        {"notify": [f"json://localhost/?template={local}"]},
    ]:
        response = api.post("/watches", json={"name": "new", "url": shop.url, **settings})
        assert response.status_code == 400
        assert "cannot name" in response.json()["error"]
    assert shop.config_file.read_text() == before


def test_a_new_watch_does_not_inherit_the_secrets_of_the_defaults(api, shop, site, monkeypatch):
    monkeypatch.setenv("SHOP_KEY", "only-for-my-shop")
    with shop.config_file.open("a") as file:
        file.write("defaults:\n  delay: 0\n  headers: {X-Key: '${SHOP_KEY}'}\n")
        file.write(f"  login: {{url: '{site.origin}/login', form: {{password: sesame-9}}}}\n")
    new = {"name": "new", "url": site.serve("/other", old_design())}
    assert api.post("/watches", json=new | {"headers": {"Accept": "*/*"}}).status_code == 400
    assert api.post("/watches", json=new).status_code == 201
    assert api.post("/watches/new/check").json()["status"] == "ok"
    assert "only-for-my-shop" not in str(site.requests_to("/other")[0].headers)
    assert site.requests_to("/login") == []


def test_a_port_that_is_taken_is_named(listener, shop):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        address = Listen(*taken.getsockname())
        with pytest.raises(DaemonError, match=f"{address.port}: Address already in use$"):
            Listener(address, shop.workspace, Counters(), listener.api)


def test_a_daemon_takes_a_watch_checks_it_and_lets_it_go(home, site):
    home.configure({}, listen=0, api_token="${API_TOKEN}")
    daemon = home.daemon(API_TOKEN=TOKEN)
    url = running_daemon(home.db).listen
    new = watch_of(
        site.serve("/", goods_page()), every="1h", notify={"webhook": site.serve("/hook")}
    )
    with client_for(url) as api:
        added = api.post("/watches", json={"name": "goods", **new})
        assert (added.status_code, added.json()["watch"]) == (201, "goods")
        assert len(api.post("/watches/goods/check").json()["records"]) == 6
        assert api.post("/watches/goods/pause").json()["state"] == "paused"
        site.serve("/", goods_page(19))
        api.post("/watches/goods/check")
        assert b"Cedar Lamp" in until(lambda: site.requests_to("/hook"))[0].body
        assert api.post("/watches/goods/resume").json()["state"] == "active"
        assert api.delete("/watches/goods").json() == {"removed": "goods"}
        assert api.get("/watches").json() == {"watches": []}
        assert len(api.get("/watches?removed=true").json()["watches"]) == 1

        home.configure({}, listen=0, api_token="${UNSET_TOKEN}")
        daemon.expect("api_off")
        api.event_hooks["response"].clear()
        until(lambda: api.get("/watches").status_code == 404)
    assert daemon.stop() == 0
    assert TOKEN not in "".join(daemon.lines)
