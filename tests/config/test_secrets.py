import pytest
from hypothesis import given
from hypothesis import strategies as st

from islm_watch.config.secrets import UnsetVariableError, escape, redact, resolve


def test_a_reference_is_resolved_once(monkeypatch):
    monkeypatch.setenv("OUTER", "${INNER}!")
    assert resolve("a ${OUTER} $${OUTER} $OUTER") == "a ${INNER}! ${OUTER} $OUTER"


def test_an_unset_variable_is_named():
    with pytest.raises(UnsetVariableError, match="ISLM_WATCH_NOTHING is not set"):
        resolve("${ISLM_WATCH_NOTHING}")


@given(st.text("${}A "))
def test_escaped_text_resolves_to_itself(text):
    assert resolve(escape(text)) == text


def test_a_resolved_value_is_hidden_in_every_spelling(monkeypatch):
    monkeypatch.setenv("API_TOKEN", "t0p s3cret/+")
    resolve("${API_TOKEN}")
    shown = redact("t0p s3cret/+ /t0p%20s3cret%2F%2B t0p+s3cret%2F%2B")
    assert shown == "${API_TOKEN} /${API_TOKEN} ${API_TOKEN}"


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("at https://me:p@ss@example.org/a", "at https://me:***@example.org/a"),
        ("redis://:pw@localhost:6379", "redis://:***@localhost:6379"),
        ("https://example.org/?api_key=abc&page=2", "https://example.org/?api_key=***&page=2"),
    ],
)
def test_secrets_in_urls_are_hidden_unseen(text, shown):
    assert redact(text) == shown


@pytest.mark.parametrize(
    "text",
    [
        "https://example.org:8080/@me?author=le-guin&keyword=lamp",
        "https://me:${PASSWORD}@example.org/?token=${TOKEN}",
        "https://example.org:8080?to=me@example.org",
    ],
)
def test_the_rest_of_a_url_stays(text):
    assert redact(text) == text


def test_secrets_written_out_in_the_config_are_hidden(watch_with):
    watch_with("""\
        auth: me:literal-password
        headers: {Authorization: Bearer literal-token, Accept: text/plain}
        cookies: {sid: literal-cookie, consent: true, view: list}
        notify: tgram://123:literal-bot/456
    """)
    text = "literal-password literal-token literal-cookie tgram://123:literal-bot/456"
    assert redact(text) == "*** *** *** ***"
    assert redact("the list is true text/plain") == "the list is true text/plain"
