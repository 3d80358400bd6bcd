import json
import zipfile

import pytest

from islm_watch.config.problems import ConfigError
from islm_watch.page.parse import parse_html
from islm_watch.page.selectors import select

SETTINGS = {
    "headers": {"Accept-Language": "de"},
    "requests": {"time_between_check": {"hours": 6, "minutes": None}},
    "application": {
        "api_access_token": "their-api-token",
        "notification_urls": ["ntfy://everyone"],
        "global_subtractive_selectors": ["footer"],
        "fetch_backend": "html_requests",
    },
}
WATCHES = {
    "b": {
        "url": "https://example.org/lamps",
        "title": "Lamps & Lights",
        "date_created": 1,
        "include_filters": ["#a", "xpath://b"],
        "time_between_check": {"weeks": None, "hours": 1, "minutes": 30},
        "time_between_check_use_default": False,
        "notification_urls": ["json://localhost/hook", "posts://example.org/own", "nosuch://x"],
        "headers": {"X-Key": "k"},
        "filter_text_removed": False,
        "trigger_text": ["sale"],
        "check_count": 41,
    },
    "a": {
        "url": "https://example.org/kettle",
        "date_created": 2,
        "time_between_check": {"minutes": 1},
        "time_between_check_use_default": True,
        "fetch_backend": "html_webdriver",
        "processor": "restock_diff",
        "paused": True,
        "tags": ["t"],
        "conditions": [{"field": "None", "operator": "None", "value": ""}],
    },
    "c": {"url": "https://example.org/{% now 'utc' %}", "date_created": 3},
}
FILES = {
    "changedetection.json": {"settings": SETTINGS},
    "t/tag.json": {"title": "Kitchen"},
    "a/restock_diff.json": {"restock_diff": {"price_change_min": 40}},
    **{f"{uuid}/watch.json": watch for uuid, watch in WATCHES.items()},
}


def zipped(folder, files):
    path = folder / "backup.zip"
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content if isinstance(content, str) else json.dumps(content))
    return path


def test_a_backup_is_carried_over(tmp_path, run_import, config_file):
    printed, watches = run_import(zipped(tmp_path, FILES))
    lamps, kettle = watches.values()
    assert list(watches) == ["lamps-lights", "example.org-kettle"]
    assert (lamps.schedule.every, kettle.schedule.every) == (5400, 21600)
    assert lamps.request.headers == {"Accept-Language": "de", "X-Key": "k"}
    page = parse_html("<p id=a>one</p><i>no</i><b>two</b><footer>three</footer>")
    assert [part.text for part in select(lamps.spec.within, page.root)] == ["one", "two"]
    assert [part.text for part in select(lamps.spec.exclude[0], page.root)] == ["three"]
    assert [to.url for to in lamps.notify] == ["json://localhost/hook"]
    assert lamps.alerts[0].when == ("added", "returned", "changed")
    assert [to.url for to in kettle.notify] == ["ntfy://everyone"]
    assert (kettle.enabled, kettle.request.render, kettle.tags) == (False, True, ("Kitchen",))
    assert kettle.alerts[0].where == "price < 40"
    assert all(lost in printed for lost in ("trigger_text", "nosuch", "template", "history"))
    assert "conditions" not in printed
    assert "their-api-token" not in printed + config_file.read_text()


def test_the_folder_and_a_zip_of_the_folder_read_alike(tmp_path, run_import):
    archive = zipped(tmp_path, {f"data/{name}": content for name, content in FILES.items()})
    _, watches = run_import(archive)
    with zipfile.ZipFile(archive) as opened:
        opened.extractall(tmp_path)
    printed, again = run_import(tmp_path / "data")
    assert (len(watches), again) == (2, watches)
    assert "2 already there" in printed


def test_an_older_backup_has_all_watches_in_one_file(write, run_import):
    old = {
        "url": "https://example.org",
        "css_filter": ".a",
        "minutes_between_check": 7,
        "tag": "x, y",
    }
    path = write(json.dumps({"settings": {}, "watching": {"u": old}}), "copy.json")
    [watch] = run_import(path)[1].values()
    assert (watch.schedule.every, watch.tags, bool(watch.spec.within)) == (420, ("x", "y"), True)


def test_one_damaged_watch_is_named_and_stops_no_other(tmp_path, run_import):
    printed, watches = run_import(zipped(tmp_path, FILES | {"a/watch.json": '{"url": "ht'}))
    assert list(watches) == ["lamps-lights"]
    assert "a/watch.json is damaged" in printed


def test_a_cut_or_foreign_or_swollen_zip_is_refused(tmp_path, run_import, config_file, monkeypatch):
    path = zipped(tmp_path, FILES)
    path.write_bytes(path.read_bytes()[:200])
    with pytest.raises(ConfigError, match="damaged"):
        run_import(path)
    with pytest.raises(ConfigError, match="is no changedetection"):
        run_import(zipped(tmp_path, {"photo.txt": "x"}))
    monkeypatch.setattr("islm_watch.config.importers.backup.MOST_BYTES", 2**20)
    with pytest.raises(ConfigError, match="over 1 MB"):
        run_import(zipped(tmp_path, {"a/watch.json": " " * 2**21}))
    assert not config_file.exists()


@pytest.fixture
def import_one(tmp_path, run_import):
    def import_one(watch=(), application=(), requests=(), files=()):
        settings = {"application": dict(application), "requests": dict(requests)}
        own = {"url": "https://shop.example.org/kettle"} | dict(watch)
        all_files = {"changedetection.json": {"settings": settings}, "w/watch.json": own}
        printed, watches = run_import(zipped(tmp_path, all_files | dict(files)))
        return printed, next(iter(watches.values()))

    return import_one


PROXIES = [
    {"proxy_name": "", "proxy_url": ""},
    {"proxy_name": "north", "proxy_url": "http://127.0.0.1:1"},
    {"proxy_name": "south", "proxy_url": "http://127.0.0.1:2"},
]


@pytest.mark.parametrize(
    ("own", "usual", "port"),
    [(None, None, 1), ("ui-0south", None, 2), (None, "ui-0south", 2), ("no-proxy", None, None)],
)
def test_a_watch_keeps_the_proxy_that_it_went_through(import_one, own, usual, port):
    _, watch = import_one({"proxy": own}, requests={"extra_proxies": PROXIES, "proxy": usual})
    assert (watch.request.proxy, watch.enabled) == (port and f"http://127.0.0.1:{port}", True)


@pytest.mark.parametrize(
    ("pattern", "tags"), [("SHOP.example", ("Home",)), ("*/kettle", ("Home",)), ("*/lamp", ())]
)
def test_a_tag_takes_the_watches_whose_address_it_matches(import_one, pattern, tags):
    tag = {"title": "Home", "url_match_pattern": pattern, "notification_urls": ["ntfy://home"]}
    _, watch = import_one(files={"t/tag.json": tag, "headers-home.txt": "X-Room: hall"})
    assert (watch.tags, len(watch.notify), len(watch.request.headers)) == (tags, *[len(tags)] * 2)


BACK = "availability != 'out_of_stock' and old.availability = 'out_of_stock'"


@pytest.mark.parametrize(
    ("own", "conditions"),
    [
        ({}, ["price != old.price", BACK]),
        ({"in_stock_only": True, "follow_price_changes": False}, [BACK]),
        ({"in_stock_only": False}, ["price != old.price", "availability != old.availability"]),
        ({"tags": ["t"]}, ["price > 90"]),
    ],
)
def test_what_a_restock_watch_alerts_on(import_one, own, conditions):
    limits = {"follow_price_changes": True, "price_change_max": 90, "in_stock_processing": "off"}
    tag = {"title": "Dear", "overrides_watch": True, "processor_config_restock_diff": limits}
    _, watch = import_one({"processor": "restock_diff"} | own, files={"t/tag.json": tag})
    assert [alert.where for alert in watch.alerts] == conditions


def test_a_restock_watch_reads_the_whole_page_as_it_did(import_one):
    _, watch = import_one({"processor": "restock_diff", "include_filters": [".delivery"]})
    assert watch.spec.within is None


def test_the_applications_switches_and_user_agent_hold(import_one):
    application = {"all_muted": True, "all_paused": True, "notification_urls": ["ntfy://all"]}
    printed, watch = import_one({}, application, {"default_ua": {"html_requests": "Browser/1"}})
    assert (watch.notify, watch.enabled) == ((), False)
    assert watch.request.headers == {"User-Agent": "Browser/1"}
    assert "all_muted" in printed


def test_an_unknown_key_is_listed_wherever_it_stands_and_state_is_not(import_one):
    state = {"last_checked": 9, "in_stock_only": True, "conditions_match_logic": "ALL"}
    application = {"new_b": 1, "pager_size": 50, "notification_body": "{{watch_url}} had a change."}
    files = {"t/tag.json": state | {"title": "Home", "new_d": "x", "method": "GET"}}
    printed, _ = import_one(state | {"new_a": True}, application, {"new_c": [1]}, files)
    assert all(f"new_{place}" in printed for place in "abcd")
    assert not any(key in printed for key in (*state, "pager_size", "notification_body", "method"))


def test_browser_steps_are_carried_over_or_the_watch_is_disabled(tmp_path, run_import):
    def watch(name, *steps):
        keys = ("operation", "selector", "optional_value")
        written = [dict(zip(keys, step, strict=False)) for step in [("Goto site",), *steps]]
        return {"url": f"https://example.org/{name}", "title": name, "browser_steps": written}

    search = watch(
        "search",
        ("Click element containing text if exists", "", "Accept"),
        ("Enter text in field", "//input[@name='q']", "${tea}"),
        ("<select> by option text", "#sort", "Newest"),
        ("Press Enter",),
        ("Wait for seconds", "", "3"),
        ("Wait for text in element", "#found", "results"),
        ("Remove elements", ".advert"),
    )
    files = {"a/watch.json": search, "b/watch.json": watch("script", ("Execute JS", "", "go()"))}
    printed, watches = run_import(zipped(tmp_path, files))
    request = watches["search"].request
    assert request.render and watches["search"].enabled and watches["search"].spec.exclude
    assert [(step.action, step.value, step.optional) for step in request.steps] == [
        ("click", "", True),
        ("fill", "$${tea}", False),
        ("select", "Newest", False),
        ("press", "Enter", False),
        ("wait_for", "", False),
    ]
    page = parse_html("<p>results</p><div id=found><b>9 results</b></div>")
    assert [found.tag for found in select(request.steps[-1].path, page.root)] == ["b"]
    assert not watches["script"].enabled and "browser step 2 (Execute JS)" in printed
