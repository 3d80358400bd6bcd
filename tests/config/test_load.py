import json
import pickle

import pytest

from islm_watch.config.load import inspect_config, load_config, watch_from
from islm_watch.config.model import Alert, Destination, Health, Listen, Schedule, Template
from islm_watch.config.problems import ConfigError
from islm_watch.page.parse import parse_html
from islm_watch.page.selectors import evaluate, select

SMALL = """\
watches:
  books:
    url: https://example.org/books
    fields:
      price: {example: £51.70}  # café
"""


def test_every_part_of_a_watch_is_read(write, tmp_path):
    config = load_config(
        write("""
        listen: 9090
        retention: {runs: 2d}
        watches:
          Jobs:
            url: https://example.org/jobs
            every: 1h30m
            auth: me:${PASSWORD}
            body: q=1
            timeout: 5
            verify: certs/ca.pem
            repair: off
            tags: work
            notify:
              - ${SLACK_URL}
              - webhook: https://example.org/hook
              - command: [./on-change.sh, -v]
            alerts:
              - {when: [added, returned], where: price < 20}
            template: "{kind}"
            health: {remind: off}
            feed: feeds/{watch}.xml
        """)
    )
    watch = config.watch("jobs")
    assert (config.settings.listen, config.settings.retention.runs) == (
        Listen("127.0.0.1", 9090),
        172800,
    )
    assert (watch.name, watch.schedule, watch.repair) == ("Jobs", Schedule(5400), "off")
    assert (watch.request.method, watch.request.auth) == ("POST", ("me", "${PASSWORD}"))
    assert (watch.request.timeout, watch.request.verify) == (5, f"{tmp_path}/certs/ca.pem")
    assert watch.notify == (
        Destination("apprise", "${SLACK_URL}"),
        Destination("webhook", "https://example.org/hook"),
        Destination("command", argv=("./on-change.sh", "-v"), cwd=str(tmp_path)),
    )
    assert watch.alerts == (Alert(("added", "returned"), "price < 20"),)
    assert (watch.template, watch.health) == (Template(line="{kind}"), Health(remind=None))
    assert (watch.tags, watch.feed) == (("work",), f"{tmp_path}/feeds/Jobs.xml")
    assert pickle.loads(pickle.dumps(config)) == config


def test_a_watch_overrides_merges_or_clears_the_defaults(write):
    config = load_config(
        write("""
        defaults:
          every: 5m
          proxy: http://127.0.0.1:3128
          headers: {Accept: a, X-Team: b}
          notify: ntfy://topic
        watches:
          plain: https://example.org
          own:
            url: https://example.org
            cron: '@daily'
            proxy: null
            headers: {accept: c}
            notify: []
        """)
    )
    plain, own = config.watches.values()
    assert (plain.schedule, len(plain.notify)) == (Schedule(300), 1)
    assert (own.schedule.every, own.schedule.cron.hours) == (None, {0})
    assert (own.request.proxy, own.notify) == (None, ())
    assert own.request.headers == {"X-Team": "b", "accept": "c"}


def test_a_folder_shares_only_the_defaults_of_files_without_watches(write, tmp_path):
    write("defaults: {every: 2m, delay: 3s}", "zz-defaults.yaml")
    write("defaults: {every: 9m}\nwatches: {a: 'https://example.org'}", "a.YAML")
    write("watches: {b: 'https://example.org'}", "b.yml")
    write('{"watches": {"c": {"url": "https://example.org"}}}', "c.json")
    for ignored in (".#b.yml", "b.yml~", "watches.db.daemon.json", "watches.schema.json"):
        write('{"pid": 1}', ignored)
    watches = load_config(tmp_path).watches
    assert {name: w.schedule.every for name, w in watches.items()} == {"a": 540, "b": 120, "c": 120}
    assert watches["a"].request.delay == 3


def test_clashes_between_files_name_both_places(write, tmp_path, problems_of):
    write("workers: 1\nwatches: {shop: 'https://example.org'}", "a.yaml")
    write("workers: 2\nwatches: {SHOP: 'https://example.org'}", "b.yaml")
    write("watches: [", "c.yaml")
    workers, name, syntax = map(str, problems_of(load_config, tmp_path))
    assert "b.yaml:1" in workers and "a.yaml:1" in workers
    assert "b.yaml:2" in name and "a.yaml:2" in name
    assert "c.yaml:1" in syntax


@pytest.mark.parametrize("spelling", ["51.70", "010", "no", "12:30", "1e3", "2026-03-01", "0x1F"])
def test_an_example_keeps_its_spelling(watch_with, spelling):
    field = watch_with(f"fields:\n  价\u3000格 (元): {{example: {spelling}}}").spec.fields[0]
    assert (field.name, field.example) == ("价\u3000格 (元)", spelling)


@pytest.mark.parametrize("ascii_only", [True, False])
def test_json_is_read_exactly(write, ascii_only):
    example = "😀 a\x85b\x7f\u2028 \\ud83d/\t"
    watch = {"url": "https://example.org", "fields": {"t": {"example": example}}}
    text = json.dumps({"watches": {"w": watch}}, ensure_ascii=ascii_only, indent="\t")
    assert load_config(write(text.encode())).watch("w").spec.fields[0].example == example


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
def test_a_file_reads_the_same_however_it_was_saved(write, encoding, newline):
    saved = SMALL.replace("\n", newline).encode(encoding)
    assert load_config(write(saved)).watch("books").spec.fields[0].example == "£51.70"


@pytest.mark.parametrize(
    ("example", "encoding"),
    [
        *((word, "cp1252") for word in ("½ price", "à louer", "naïve – ok", "São João", "¥500")),
        ("价格五十元", "gbk"),
        ("価格です", "cp932"),
        ("<meta charset=latin1>€5", "utf-8"),
        ("€5", "utf-32"),
    ],
)
def test_the_few_letters_beyond_ascii_are_read_rightly(write, example, encoding):
    saved = SMALL.replace("£51.70", example).replace("café", "").encode(encoding)
    assert load_config(write(saved)).watch("books").spec.fields[0].example == example


def test_validate_shows_how_it_read_a_file_that_is_not_unicode(write):
    cautions = []
    inspect_config(write(SMALL.encode("cp1252")), cautions.append)
    [caution] = cautions
    assert caution.line == 5 and "if '£é' is not what you wrote" in caution.message


def test_a_local_path_is_counted_from_the_config(write, tmp_path, monkeypatch):
    write("watches: {w: ../my pages/a#1.html}", "conf/watches.yaml")
    monkeypatch.chdir(tmp_path)
    url = load_config("conf/watches.yaml").watch("w").request.url
    assert url == (tmp_path / "my pages" / "a#1.html").as_uri()


def test_anchors_and_merges_work(write):
    config = load_config(
        write("""
        x-slow: &slow {every: 1d, delay: 9s}
        watches:
          w: {<<: *slow, url: 'https://example.org', delay: 2s}
        """)
    )
    assert (config.watch("w").schedule.every, config.watch("w").request.delay) == (86400, 2)


@pytest.mark.parametrize(
    ("field", "expected"),
    [
        ("h2 a", "Lamp"),
        ("div", "inner"),
        ("div:first-child", "inner"),
        ("{css: h2 a, attr: href}", "/lamp"),
        ("{css: 'b, a', attr: href}", "/lamp"),
        ("{attr: data-id}", "7"),
        ("{css: .card, attr: data-id}", "7"),
        ("{css: h2, attr: 'x:label'}", "new"),
        ("':scope > div'", "inner"),
        ("""{xpath: "substring-after(@class, 'ca')"}""", "rd"),
    ],
)
def test_a_fields_selector_is_relative_to_its_record(watch_with, field, expected):
    html = "<div class=card data-id=7><div>inner</div><h2 x:label=new><a href=/lamp>Lamp</a></h2>"
    spec = watch_with(f"records: .card\nfields:\n  f: {field}").spec
    [record] = select(spec.records, parse_html(html).root)
    hit = evaluate(spec.fields[0].path, record)[0]
    assert getattr(hit, "text", hit) == expected


def test_a_bare_tag_finds_the_record_itself_when_nothing_in_it_fits(watch_with):
    spec = watch_with("records: .card\nfields:\n  link: {css: a, attr: href}").spec
    [record] = select(spec.records, parse_html("<a class=card href=/lamp>Lamp</a>").root)
    assert evaluate(spec.fields[0].path, record) == ["/lamp"]


def test_only_an_edit_of_the_rules_changes_their_digest(watch_with):
    digest = watch_with("records: li").spec.digest
    assert watch_with("every: 1m\nrecords: {css: li}  # items").spec.digest == digest
    assert watch_with("records: tr").spec.digest != digest


def test_an_unknown_name_gets_a_suggestion(write):
    with pytest.raises(ConfigError, match="did you mean 'books'"):
        load_config(write(SMALL)).watch("Boks")


def test_a_missing_config_says_how_to_begin(tmp_path):
    with pytest.raises(ConfigError, match="islm-watch add URL"):
        load_config(tmp_path / "none.yaml")
    assert load_config(tmp_path / "none.yaml", missing_ok=True).watches == {}


def test_plain_data_is_checked_like_yaml():
    assert watch_from("w", {"url": "https://example.org", "pages": 2}).request.pages == 2
    with pytest.raises(ConfigError, match="did you mean 'pages'"):
        watch_from("w", {"url": "https://example.org", "page": 2})
