import pytest

from islm_watch.config.edit import rename_watch
from islm_watch.config.names import slug
from islm_watch.config.problems import ConfigError

TWO_REGIONS = """\
url: https://example.org/
filter: css:.a
---
url: https://example.org/
filter: css:.b
"""


def test_a_list_of_urls_as_people_keep_it(write, run_import):
    text = (
        "# shops\r\nhttps://example.org/a#top  home, garden\r\n\r\n- example.net/b # cheap\r\n"
        '"https://example.com/a,b"\r\nremember the milk\r\nexample.net/b\r\n'
    )
    printed, watches = run_import(write(text.encode("utf-8-sig"), "urls.txt"))
    assert [(watch.request.url, watch.tags) for watch in watches.values()] == [
        ("https://example.org/a#top", ("home", "garden")),
        ("https://example.net/b", ()),
        ("https://example.com/a,b", ()),
    ]
    assert "line 6: it is not a URL" in printed
    assert "in the file twice" in printed


def test_a_second_run_adds_nothing_even_after_edits(write, run_import, config_file):
    jobs = write(TWO_REGIONS, "urls.yaml")
    assert list(run_import(jobs)[1]) == ["example.org", "example.org-2"]
    rename_watch(config_file, "example.org", "first")
    edited = config_file.read_text().replace("within: .b", "records: li")
    config_file.write_text(edited)
    assert "2 already there" in run_import(jobs)[0]
    assert config_file.read_text() == edited


def test_a_new_job_on_a_known_url_is_added(write, run_import):
    run_import(write(TWO_REGIONS, "urls.yaml"))
    more = write("url: https://example.org/\nfilter: css:.c\n---\n" + TWO_REGIONS, "urls.yaml")
    assert "' c '" in run_import(more)[1]["example.org-3"].spec.within


def test_a_dry_run_writes_nothing_and_shows_no_secret_or_escape(write, run_import, config_file):
    job = 'url: https://me:hunter22@example.org/\n"\\e[2J": x'
    printed, _ = run_import(write(job, "urls.yaml"), "--dry-run")
    assert "Would add 1 watch" in printed
    assert "hunter22" not in printed
    assert "\x1b" not in printed
    assert not config_file.parent.exists()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "no watches"),
        (b"\x89PNG\r\n\x1a\n\x00\xff\xfe\xfd", "not UTF-8"),
        (b"url: https://example.org\nfilter: [", "other:2"),
        (b"watches:\n  a:\n    url: https://example.org", "is an islm-watch config"),
    ],
)
def test_an_unreadable_file_says_why(write, run_import, content, message):
    with pytest.raises(ConfigError, match=message):
        run_import(write(content, "other"))


def test_a_name_is_the_same_however_its_accents_are_stored():
    assert slug("Cafe\u0301s ouverts") == slug("Caf\xe9s ouverts") == "cafés-ouverts"
