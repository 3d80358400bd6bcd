import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from islm_watch.config.importers.plan import plan_import
from islm_watch.config.importers.urlwatch import read_jobs
from islm_watch.config.model import Config
from islm_watch.config.problems import ConfigError
from islm_watch.config.secrets import resolve
from islm_watch.page.document import Document
from islm_watch.page.parse import parse, parse_html
from islm_watch.page.selectors import select
from tests.support.checking import Watch

JOBS = """\
# my jobs
name: Release Notes
url: https://example.org/releases
headers: {X-Token: "${HOME}", X-Version: 1.10}
ssl_no_verify: yes
max_tries: 5
user_visible_url: https://example.org/
filter:
  - css: {selector: "#main", exclude: .ad, maxitems: 3}
  - html2text
  - grep: stable
---
url: https://example.org/search
data: {q: a b, page: 1}
params: {lang: en}
enabled: false
additions_only: true
---
navigate: https://example.org/app
wait_for: .ready
---
"""


def test_jobs_become_watches_and_the_rest_is_listed(write, run_import):
    printed, watches = run_import(write(JOBS, "urls.yaml"), "--every", "2h")
    notes, search, app = watches.values()
    assert list(watches) == ["release-notes", "example.org-search", "example.org-app"]
    assert (notes.request.verify, notes.health.failures, notes.schedule.every) == (False, 5, 7200)
    assert [resolve(value) for value in notes.request.headers.values()] == ["${HOME}", "1.10"]
    assert "'main'" in notes.spec.within
    assert len(notes.spec.exclude) == 1
    assert (search.request.url, search.enabled) == ("https://example.org/search?lang=en", False)
    assert (search.request.method, search.request.body) == ("POST", "q=a+b&page=1")
    assert "removed" not in search.alerts[0].when
    assert app.request.render and "ready" in app.request.wait_for
    assert all(lost in printed for lost in ("grep", "maxitems", "user_visible_url"))
    assert "html2text" not in printed


@pytest.mark.parametrize(
    ("chain", "texts"),
    [
        ("css:p.a,html2text", ["one", "three"]),
        ([{"element-by-id": "top"}, {"css": "p, b"}], ["one", "two"]),
        ([{"xpath": "//div[@id='top']"}, {"xpath": {"path": "//p/text()"}}], ["one"]),
        ([{"element-by-class": "a b"}], ["three"]),
        ([{"element-by-tag": "b"}], ["two"]),
    ],
)
def test_a_filter_chain_marks_the_same_region(write, run_import, chain, texts):
    page = parse_html("<div id=top><p class=a>one</p><b>two</b></div><p class='a b'>three</p>")
    job = json.dumps({"url": "https://example.org", "filters": chain})
    [watch] = run_import(write(job, "jobs.yaml"))[1].values()
    assert [element.text for element in select(watch.spec.within, page.root)] == texts


def test_a_plain_jq_path_marks_a_region_of_json(write, run_import):
    page = parse(
        Document("", b'{"id": 0, "data": {"Hits": [{"id": 1}, {"id": 2}]}}', "application/json")
    )
    job = "url: https://example.org\nfilter: [{jq: {query: '.data.Hits[].id'}}]"
    [watch] = run_import(write(job, "jobs.yaml"))[1].values()
    assert [element.text for element in select(watch.spec.within, page.root)] == ["1", "2"]


def test_nothing_in_the_file_is_run(write, run_import, tmp_path):
    touch = f"touch {tmp_path}/ran"
    printed, watches = run_import(
        write(
            f"""\
            name: listing
            command: {touch}
            ---
            url: https://example.org
            note: !!python/object/apply:os.system ["{touch}"]
            filter: [{{shellpipe: {touch}}}, {{execute: {touch}}}]
            """,
            "urls.yaml",
        )
    )
    assert not (tmp_path / "ran").exists()
    assert [watch.notify for watch in watches.values()] == [()]
    assert printed.count("never imported or run") == 3


def test_the_settings_beside_the_jobs_give_defaults_and_destinations(write, run_import):
    write(
        """\
        job_defaults:
          all: {headers: {Accept: a}}
          url: {timeout: 9}
          browser: {timeout: 99}
        report:
          stdout: {enabled: true}
          email: {enabled: true}
          pushbullet: {enabled: false, api_key: k}
          telegram: {enabled: true, bot_token: '123456:secret-token', chat_id: [1, 2]}
        """,
        "urlwatch.yaml",
    )
    printed, watches = run_import(write("url: https://example.org\nheaders: {X: b}", "urls.yaml"))
    [watch] = watches.values()
    assert (watch.request.headers, watch.request.timeout) == ({"Accept": "a", "X": "b"}, 9)
    assert [to.url for to in watch.notify] == ["tgram://123456:secret-token/1/2"]
    assert "the email reporter" in printed
    assert "secret-token" not in printed


def test_a_setting_that_does_not_fit_is_left_out_and_a_lost_proxy_disables(write, run_import):
    job = "url: https://example.org\nproxy: socks4://host\nfilter: [{css: 'a[['}]\nencoding: x"
    printed, watches = run_import(write(job, "jobs.yaml"))
    [watch] = watches.values()
    assert (watch.enabled, watch.spec.within, watch.request.encoding) == (False, None, None)
    assert all(lost in printed for lost in ("socks4", "a[[", "encoding"))


def test_anchors_cannot_blow_up(write, run_import):
    levels = [f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]" for n in range(1, 20)]
    with pytest.raises(ConfigError, match="anchors"):
        run_import(write("\n".join(["url: https://example.org", "a0: &a0 [a]", *levels]), "u.yaml"))


KEYS = """name filter css xpath jq selector exclude headers cookies data params data_as_json timeout
max_tries tags navigate wait_for proxy method http_credentials"""
WORDS = st.sampled_from(KEYS.split())
VALUES = st.recursive(
    WORDS | st.text() | st.integers() | st.booleans() | st.none(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=6,
)


@given(st.dictionaries(WORDS, VALUES))
def test_a_job_of_any_shape_keeps_its_url(tmp_path_factory, settings):
    folder = tmp_path_factory.getbasetemp()
    export = read_jobs([settings | {"url": "https://example.org/"}], folder / "urls.yaml")
    [step] = plan_import(export.drafts, Config(folder))
    assert step.settings["url"].startswith("https://example.org/")


@pytest.fixture
def import_job(write, run_import):
    def import_job(*filters):
        job = json.dumps({"url": "https://example.org/a", "filter": filters})
        printed, watches = run_import(write(job, "urls.yaml"))
        return printed, next(iter(watches.values()))

    return import_job


@pytest.mark.parametrize(
    ("filters", "is_listed"),
    [
        ([{"css": "a.download"}], True),
        ([{"css": "main"}, {"xpath": "//script"}, "strip"], True),
        ([{"css": "a.download"}, "html2text"], False),
        ([{"xpath": "//h1/text()"}], False),
        ([{"jq": ".items"}], False),
    ],
)
def test_a_filter_that_compared_markup_is_listed(import_job, filters, is_listed):
    assert import_job(*filters)[0].count("compared markup") == is_listed


def feed(day):
    item = "<item><title>Tides {0}</title><pubDate>0{0} Mar 2026</pubDate></item>".format
    return f"<rss><channel>{''.join(map(item, range(day, 0, -1)))}</channel></rss>"


@pytest.mark.parametrize(
    "selector",
    [
        {"xpath": "//item[1]/pubdate"},
        {"xpath": "/html/body/rss/channel/item/title"},
        {"css": "item > pubdate"},
        {"xpath": {"path": "//item/pubDate", "method": "xml"}},
    ],
)
def test_a_selector_for_a_feed_that_was_parsed_as_html_sees_its_news(import_job, selector):
    watch = Watch("application/rss+xml", within=import_job(selector, "html2text")[1].spec.within)
    assert watch.check(feed(3)).status == "ok"
    assert watch.check(feed(4)).changes


def test_contains_ignores_case(import_job):
    _, watch = import_job({"css": 'p:contains("Größe m")'}, "html2text")
    page = parse_html("<p>GRÖßE M: 3</p><p>Größe L: 4</p>")
    assert [found.text for found in select(watch.spec.within, page.root)] == ["GRÖßE M: 3"]


def test_a_job_on_a_pdf_is_imported(import_job):
    printed, watch = import_job({"pdf2text": {"password": "secret"}})
    assert watch.spec.text
    assert "pdf2text: password" in printed and "secret" not in printed


def test_an_unknown_key_of_the_settings_is_listed(write, import_job):
    write("display: {new: true}\nnovelty: 1\njob_defaults: {gopher: {port: 70}}", "urlwatch.yaml")
    printed, _ = import_job()
    assert "novelty" in printed and "gopher" in printed and "display" not in printed
