import contextlib
import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

from islm_watch.config.load import load_config, read_config, watch_from
from islm_watch.config.problems import ConfigError, InvalidConfigError
from islm_watch.config.settings.tables import WATCH_SETTINGS


@pytest.mark.parametrize(
    ("settings", "line", "advice"),
    [
        ("evry: 5m", 4, "did you mean 'every'?"),
        ("interval: 5m", 4, "did you mean 'every'?"),
        ("every: 5m\nevery: 6m", 5, "given twice, here and on line 4"),
        ("every: 30", 4, "30s, 30m or 30h"),
        ("every: 500ms", 4, "the least is 1s"),
        ("every:", 4, "the value is missing"),
        ("every: 1h\ncron: 0 8 * * *", 5, "not both"),
        ("cron: 0 8 * *", 4, "five parts"),
        ("cron: */5 * * * *", 4, "in quotes"),
        ("cron: @daily", 4, "in quotes"),
        ("records: #jobs", 4, "YAML takes '#jobs' for a comment"),
        ("within: div #main", 4, "YAML takes '#main' for a comment"),
        ("exclude: #ads", 4, "YAML takes '#ads' for a comment"),
        ("exclude:\n  - .a\n  - #ads", 6, "YAML takes '#ads' for a comment"),
        ("fields:\n  p: {css: #price}\n  q: b", 5, "YAML takes # for a comment"),
        ("fields:\n  p:\n    example: Issue #12", 6, "YAML takes '#12' for a comment"),
        ("fields:\n  p: {example: £1,299}", 5, "a comma ends a value"),
        ("records: [data-id]", 4, "put the selector in quotes"),
        ("records: //li", 4, "write {xpath:"),
        ("records: li..job", 4, "not a CSS selector"),
        ("records: {xpath: '//li['}", 4, "not XPath 1.0"),
        ("records: {xpath: '//a[matches(., 1)]'}", 4, "use re:test()"),
        ("records: {css: a, xpath: b}", 4, "either `css` or `xpath`"),
        ("fields:\n  p: a::text", 5, "attr: href"),
        ("fields:\n  p: {css: a, type: prise}", 5, "did you mean 'price'?"),
        ("fields:\n  p: {css: a, regex: '('}", 5, "not a regular expression"),
        ('fields:\n  p: {css: a, regex: "\\d+"}', 5, "use single quotes"),
        ("fields:\n  p: {type: price}", 5, "say where the field is"),
        ("fields:\n  p: {css: a, example: b}", 5, "only one of"),
        ("fields:\n  p: a\n  P: b", 6, "differ only in case"),
        ("fields:\n  p: a\n  p_currency: b", 6, "the currency of 'p'"),
        ("fields:\n  title: a\nkey: titel", 6, "did you mean 'title'?"),
        ("fields:\n  price: a\nalerts:\n  - where: prise < 2", 7, "did you mean price?"),
        ("alerts:\n  - where: price <", 5, "where `price <`"),
        ("alerts:\n  - when: add", 5, "did you mean 'added'?"),
        ("text: true\nrecords: li", 4, "watches no list"),
        ("wait_for: .list", 4, "add `render: true`"),
        ("next: a.more", 4, "pages: 3"),
        ("records: ul\xa0li", 4, "no-break space"),
        ("headers: {X-A: b\xa0c}", 4, "no-break space"),
        ("every:\xa05m\npages: 2", 4, "no-break"),
        ("pages: 0", 4, "from 1 to 1000"),
        ("enabled: maybe", 4, "neither true nor false"),
        ("timezone: Berlin", 4, "did you mean 'Europe/Berlin'?"),
        ("timezone: ../x", 4, "is no time zone"),
        ("locale: klingon", 4, "is no locale"),
        ("encoding: utf-9", 4, "is no encoding"),
        ("login: {url: 'https://example.org'}", 4, "the `form`'s values"),
        ("steps: [{click: a, press: Enter}]", 4, "its own dash"),
        ("steps: [{press: Enter, repeat: 2}]", 4, "only a `click`"),
        ("steps: [{fill: {'a[[': x}}]", 4, "a[["),
        ("follow: {limt: 5}", 4, "did you mean 'limit'"),
        ("follow: {hosts: 'a b'}", 4, "is no host"),
        ("notify: me@example.org", 4, "expected an Apprise URL"),
        ("notify:\n  - command: ./a.sh --all", 5, "there is no shell"),
        ("notify:\n  - webhook: example.org", 5, "begins with http"),
        ("notify: [${URL}]", 4, "in quotes"),
        ("body: ${not a name}", 4, "$${"),
        ('headers: {X-A: "a\\nb"}', 4, "a single line"),
        ("template: {title: '{nothing}'}", 4, "unknown"),
        ("every: !!python/name:os.system 5m", 4, "means nothing here"),
        ("every: 5m\n  tags: a", 5, "check the indentation"),
        ("tags: 'a\nevery: 5m\npages: 2", 4, "not closed"),
        ("tags: a\x1b", 4, "control character"),
        ("tags: " + "[" * 100_000, 4, "nest"),
    ],
    ids=lambda value: str(value)[:40],
)
def test_a_mistake_has_its_line_and_advice(watch_with, problems_of, settings, line, advice):
    [problem] = problems_of(watch_with, settings)
    assert advice in problem.message
    assert problem.line == line


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("watches:\n\tw: x", "spaces, not tabs"),
        ("watches:\nw:\n  url: https://example.org", "indent it under `watches:`"),
        ("every: 5m", "under `defaults:`"),
        ("url: a\n---\nurl: b", "islm-watch import"),
        ("watches:\n  - url: https://example.org", "not a list"),
        ("watches:\n  w:\n    every: 5m", "has no `url`"),
        ("watches:\n  w: example.org/news", "begin with https://"),
        ("watches:\n  w: htps://example.org", "did you mean 'https'?"),
        ("watches:\n  my shop: https://example.org", "as in 'my-shop'"),
        ("defaults: {feed: a.xml}\nwatches: {a: a.html, b: b.html}", "put {watch} in its path"),
    ],
)
def test_a_mistake_in_the_files_shape_has_advice(write, problems_of, text, advice):
    [problem] = problems_of(load_config, write(text))
    assert advice in problem.message


def test_all_mistakes_are_reported_at_once_and_each_only_once(write):
    path = write("""\
        defaults:
          every: often
        watches:
          a:
            url: https://example.org
            fields:
              price: {css: 'p..q', type: prise}
            key: price
          b:
            url: https://example.org
            colour: red
        """)
    with pytest.raises(InvalidConfigError, match="4 mistakes") as caught:
        load_config(path)
    assert [problem.line for problem in caught.value.problems] == [2, 7, 7, 11]
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


@pytest.mark.parametrize(
    "line", ["records: li  # the jobs", "records: '#jobs' #all", "pages: 2 #x"]
)
def test_a_real_comment_is_no_mistake(watch_with, line):
    assert watch_with(line) == watch_with(line.rpartition(" #")[0])


@pytest.mark.parametrize(
    "settings",
    [
        "auth: hunter22",
        "proxy: htp://me:hunter22@host",
        "notify: hunter22",
        "headers: {Authorization: Bearer hunter22",
        "cookies: {session=hunter22}",
        "auth: {me:hunter22}",
        "prox: http://me:hunter22@host",
    ],
)
def test_a_message_never_quotes_a_secret(watch_with, problems_of, settings):
    assert "hunter22" not in str(problems_of(watch_with, settings))


def test_anchors_cannot_blow_up(write, problems_of):
    levels = [f"x-{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]" for n in range(1, 30)]
    path = write("\n".join(["x-0: &a0 [a]", *levels, "defaults: {tags: *a29, notify: *a29}"]))
    assert len(problems_of(load_config, path)) == 2


WORDS = [*WATCH_SETTINGS, "css", "xpath", "attr", "example", "regex", "when", "where", "command"]
TEXTS = st.sampled_from([*WORDS, "", "1", "true", "${A}", "http://[", "~x/", "a" * 300]) | st.text()
VALUES = st.recursive(
    TEXTS | st.none(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXTS, inner, max_size=3),
    max_leaves=5,
)


@given(VALUES)
def test_no_value_of_any_setting_crashes_the_loader(value):
    for key in WATCH_SETTINGS:
        with contextlib.suppress(ConfigError):
            assert watch_from("w", {"url": "https://example.org", key: value}).name == "w"


PIECES = [
    "watches:",
    "defaults:",
    "url: ",
    "w:",
    "\n",
    "\n  ",
    "\n    ",
    *"-#&*!|>[]{},'\" \t\x85é",
]


@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_no_text_crashes_the_loader_and_each_line_exists(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "draft.yaml"
    for problem in read_config(path, {path: text}).problems:
        assert 1 <= problem.line <= len(text.splitlines()) + 1
