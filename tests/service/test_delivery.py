import asyncio
import json
import socket
import sys
import time
from datetime import UTC, datetime

import pytest

from islm_watch.check.model import Outcome
from islm_watch.config.model import Destination, Watch
from islm_watch.config.request import Request
from islm_watch.identity import Change
from islm_watch.rules.tree import FieldRule, RuleTree
from islm_watch.service.alerting import queue_alerts
from islm_watch.service.delivery import Dispatcher, deliver_due
from islm_watch.store import outbox
from islm_watch.store.database import open_database
from islm_watch.store.errors import StoreBusyError
from islm_watch.store.watches import Listing, register
from tests.support.receivers import Hook, MailServer

RULES = RuleTree("//li", (FieldRule("title", ".", "text"),))


class Post:
    """A database with one watch, whose alerts a test queues and delivers."""

    def __init__(self, db):
        self.db = db
        self.skew = 0  # seconds that the clock is ahead
        register(db, [Listing("shop", "")])

    def to(self, *destinations):
        notify = tuple(
            Destination("webhook", d.url) if isinstance(d, Hook) else d for d in destinations
        )
        self.watches = {"shop": Watch("shop", Request("https://shop.test/"), notify=notify)}

    def queue(self, *titles):
        for title in titles:
            added = [(1, Change("added", title, {"title": title}, {"title": title}))]
            now = datetime.fromtimestamp(self.clock(), UTC)
            queue_alerts(self.db, self.watches["shop"], 1, Outcome("ok"), added, RULES, now)

    def clock(self):
        return time.time() + self.skew

    async def deliver(self):
        return await deliver_due(self.db.path, self.watches, self.clock)

    def wait_out(self):
        self.skew += 900

    def errors(self):
        return [dead.error for dead in outbox.failing(self.db, ["shop"])]


@pytest.fixture
def post(tmp_path):
    with open_database(tmp_path / "watches.db") as db:
        yield Post(db)


@pytest.fixture
def hook(site):
    made = Hook(site)
    yield made
    made.released.set()


def titles(bodies):
    return [body["changes"][0]["key"] for body in bodies]


async def until(condition):
    async with asyncio.timeout(30):
        while not condition():
            await asyncio.sleep(0.01)


async def test_a_503_is_retried_under_the_same_id_and_in_order(post, hook):
    hook.answer = lambda _: 503 if len(hook.attempts) == 1 else 200
    post.to(hook)
    post.queue("a", "b")
    assert await post.deliver() == []
    assert titles(hook.attempts) == ["a", "a", "b"]
    assert hook.attempts[0] == hook.attempts[1]
    assert not outbox.has_alerts(post.db)


async def test_backoff_grows_outlives_a_restart_and_covers_new_alerts(post, hook):
    hook.answer = lambda _: 503
    post.to(hook)
    post.queue("a")
    for _ in range(6):
        await post.deliver()
    post.queue("b")
    await post.deliver()
    assert titles(hook.attempts) == ["a"] * 4
    assert post.errors() == ["HTTP 503 Service Unavailable"]
    hook.answer = lambda _: 200
    post.wait_out()
    await post.deliver()
    assert titles(hook.received) == ["a", "b"]
    assert post.errors() == []


async def test_a_destination_that_hangs_holds_up_no_other(post, hook, make_site):
    healthy = Hook(make_site())
    hook.answer = lambda _: None
    post.to(Destination("webhook", hook.url, timeout=60), healthy)
    dispatcher = Dispatcher(post.db.path, post.watches)
    running = asyncio.create_task(dispatcher.run())
    for count, title in enumerate("ab", 1):
        post.queue(title)
        dispatcher.wake()
        await until(lambda count=count: hook.attempts and len(healthy.received) == count)
    assert titles(hook.attempts) == ["a"]
    hook.answer = lambda _: 200
    hook.released.set()
    await until(lambda: len(hook.received) == 2)
    await dispatcher.close()
    await running
    assert titles(healthy.received) == titles(hook.received) == ["a", "b"]


async def test_closing_first_sends_what_is_due(post, hook):
    post.to(hook)
    dispatcher = Dispatcher(post.db.path, post.watches)
    running = asyncio.create_task(dispatcher.run())
    post.queue("a")
    await until(lambda: not outbox.has_alerts(post.db))
    # Idle, so that no round takes the next ones along.
    await until(lambda: asyncio.all_tasks() == {running, asyncio.current_task()})
    post.queue("b", "c")
    await dispatcher.close()
    await running
    assert titles(hook.received) == ["a", "b", "c"]


async def test_two_senders_at_once_send_each_alert_once(post, hook):
    post.to(hook, hook)
    post.queue(*"abcdef")
    await asyncio.gather(post.deliver(), post.deliver(), post.deliver())
    assert titles(hook.attempts) == list("abcdef")


async def test_an_alert_that_is_always_refused_lets_the_others_pass(post, hook):
    hook.answer = lambda body: 413 if titles([body]) == ["huge"] else 200
    post.to(hook)
    post.queue("huge", "b")
    for _ in range(3):
        await post.deliver()
    post.queue("c")
    await post.deliver()
    assert titles(hook.received) == ["b", "c"]
    assert outbox.counts(post.db) == {"shop": 1}


async def test_alerts_follow_a_corrected_destination(post, hook, site):
    other = Hook(site, "/other")
    post.to(Destination("webhook", hook.url + "-typo"), other)
    post.queue("a")
    assert "404" in (await post.deliver())[0]
    post.to(hook, other)
    await post.deliver()
    assert titles(hook.received) == titles(other.received) == ["a"]
    assert not outbox.has_alerts(post.db)


async def test_a_sender_with_an_older_config_leaves_newer_alerts_alone(post, hook, site):
    post.to(Hook(site, "/old"))
    dispatcher = Dispatcher(post.db.path, post.watches)
    post.to(hook)
    post.queue("a")
    post.db.execute("UPDATE outbox SET queued_at = '2999-01-01T00:00:00Z'")
    await dispatcher.deliver_once()
    await dispatcher.close()
    assert not site.requests
    assert outbox.has_alerts(post.db)


async def test_a_check_that_began_before_the_correction_reaches_the_new_one(post, hook, site):
    post.to(Hook(site, "/old"))
    before = post.watches
    dispatcher = Dispatcher(post.db.path, before)
    post.to(hook)
    dispatcher.watches = post.watches
    await dispatcher.deliver_once()
    post.watches, post.skew = before, 5
    post.queue("a")
    await dispatcher.deliver_once()
    await dispatcher.close()
    assert titles(hook.received) == ["a"]
    assert len(site.requests) == 1


async def test_a_clock_that_is_set_back_delays_no_retry_and_keeps_the_order(post, hook):
    hook.answer = lambda _: 503
    post.to(hook)
    post.queue("a")
    for _ in range(4):
        await post.deliver()
    hook.answer = lambda _: 200
    post.skew = -7200
    post.queue("b")
    await post.deliver()
    assert titles(hook.received) == ["a", "b"]


@pytest.mark.parametrize("fills_at", ["note_attempt", "remove"])
async def test_on_a_full_disk_an_alert_is_sent_once(post, hook, monkeypatch, fills_at):
    def full(*_):
        raise StoreBusyError("the disk is full")

    post.to(hook)
    post.queue("a")
    dispatcher = Dispatcher(post.db.path, post.watches)
    with monkeypatch.context() as disk:
        disk.setattr(outbox, fills_at, full)
        for _ in range(3):
            with pytest.raises(StoreBusyError):
                await dispatcher.deliver_once()
    await dispatcher.deliver_once()
    await dispatcher.close()
    assert titles(hook.attempts) == ["a"]
    assert not outbox.has_alerts(post.db)


def ntfy(site, *topics):
    return Destination(
        "apprise", f"{site.origin.replace('http', 'ntfy')}/{'/'.join(topics)}?mode=private"
    )


async def test_one_failing_target_neither_repeats_nor_holds_up_the_others(post, site):
    hook = Hook(site, "/")
    hook.answer = lambda body: 403 if body["topic"] == "locked" else 200
    post.to(ntfy(site, "good", "locked"))
    post.queue(*"abcdefghijklmn")
    assert "HTTP 403" in (await post.deliver())[0]
    await post.deliver()
    everything = [f"shop: New: {title}" for title in "abcdefghijklmn"]
    assert [body["title"] for body in hook.take()] == everything
    assert post.errors() == ["HTTP 403"]
    hook.answer = lambda _: 200
    post.wait_out()
    await post.deliver()
    assert [(b["topic"], b["title"]) for b in hook.take()] == [("locked", t) for t in everything]
    assert not outbox.has_alerts(post.db)


async def test_a_urls_own_retries_repeat_nothing_either(post, site):
    hook, topics = Hook(site, "/"), ntfy(site, "good", "locked")
    hook.answer = lambda body: 403 if body["topic"] == "locked" else 200
    post.to(Destination("apprise", topics.url + "&retry=1&wait=0"))
    post.queue("a")
    await post.deliver()
    assert sorted(body["topic"] for body in hook.attempts) == ["good", "locked", "locked"]


async def test_a_busy_service_has_not_refused_the_alert(post, site):
    hook = Hook(site, "/")
    hook.answer = lambda body: 429 if body["title"].endswith("a") else 200
    post.to(ntfy(site, "news"))
    post.queue("a", "b")
    for _ in range(6):
        await post.deliver()
        post.wait_out()
    assert len(hook.attempts) > 5
    assert hook.received == []


async def test_two_webhooks_on_one_host_are_told_apart(post, hook, site):
    post.to(hook, Destination("webhook", hook.url + "-gone"))
    post.queue("a")
    await post.deliver()
    (dead,) = outbox.failing(post.db, ["shop"])
    assert dead.label == f"webhook {site.origin.removeprefix('http://')} #2"


async def test_mail_can_be_asked_for_as_text_alone(post):
    with MailServer() as server:
        post.to(Destination("apprise", server.url + "&format=text"))
        post.queue("<b>")
        await post.deliver()
    assert server.messages[0].get_content_type() == "text/plain"
    assert "New: <b>" in server.messages[0].get_content()


async def test_mail_is_retried_and_its_markup_stays_text(post):
    with MailServer() as server:
        server.replies.append("451 try again later")
        post.to(Destination("apprise", server.url))
        post.queue("<b>台灯</b>")
        await post.deliver()
        await post.deliver()
    (mail,) = server.messages
    assert mail["Subject"] == "shop: New: <b>台灯</b>"
    assert "New: <b>台灯</b>" in mail.get_body(["plain"]).get_content()
    assert "New: &lt;b&gt;台灯&lt;/b&gt;" in mail.get_body(["html"]).get_content()


async def test_markup_is_escaped_for_a_service_that_takes_html(post, site):
    post.to(Destination("apprise", site.serve("/chat").replace("http", "json") + "?format=html"))
    post.queue("<b>Lamp</b>")
    await post.deliver()
    assert "&lt;b&gt;Lamp" in json.loads(site.requests[0].body)["message"]


async def test_a_command_reads_the_json_and_meets_no_shell(post, tmp_path):
    script = "import sys; open(sys.argv[1], 'wb').write(sys.stdin.buffer.read())"
    argv = (sys.executable, "-c", script, "$(echo x).json")
    post.to(Destination("command", argv=argv, cwd=str(tmp_path)))
    post.queue("a")
    assert await post.deliver() == []
    assert titles([json.loads((tmp_path / "$(echo x).json").read_text())]) == ["a"]


async def test_a_fault_in_apprise_fails_at_once_and_is_not_quoted(post, site, monkeypatch):
    monkeypatch.setattr("apprise.Apprise.notify", lambda *_, **__: {}["hush"])
    post.to(Destination("apprise", site.origin.replace("http", "json")))
    post.queue("a")
    await post.deliver()
    assert list(post.errors()) == ["Apprise failed (KeyError)"]


async def test_each_failure_is_named_and_no_secret_is_kept(post, hook, site, monkeypatch):
    monkeypatch.setenv("TOKEN", "hush-from-the-environment")
    hook.answer = lambda _: None
    with socket.create_server(("127.0.0.1", 0)) as mute, socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        silent, refusing = (f"127.0.0.1:{each.getsockname()[1]}" for each in (mute, closed))
        causes = {
            "no answer within 0.2 s": Destination("webhook", hook.url, timeout=0.2),
            "no answer within 0.3 s": Destination("command", argv=("sleep", "60"), timeout=0.3),
            "no answer within 0.4 s": Destination(
                "apprise", f"mailto://me:hush-1@{silent}?from=a@example.org", timeout=0.4
            ),
            "cannot connect": Destination("webhook", f"http://me:hush-2@{refusing}/hush-3"),
            "HTTP 404": Destination("apprise", site.origin.replace("http", "json") + "/hush-4"),
            "HTTP 302 Found": Destination(
                "webhook",
                site.serve("/moved", status=302, headers={"Location": hook.url}),
                {"X-Key": "hush-5"},
            ),
            "exit status 3: bad ${TOKEN}": Destination(
                "command", argv=("sh", "-c", 'echo "bad $0" >&2; exit 3', "${TOKEN}")
            ),
            "cannot be run: No such file or directory": Destination("command", argv=("./nope",)),
            "the environment variable UNSET is not set": Destination("apprise", "${UNSET}"),
            "its URL or a header is malformed": Destination("webhook", "${TOKEN}"),
            "Apprise cannot use this URL": Destination("apprise", "nope://hush-6"),
        }
        post.to(*causes.values())
        post.queue("a")
        complaints = await post.deliver()
    assert sorted(post.errors()) == sorted(causes)
    assert "hush" not in "".join([*complaints, *post.db.conn.iterdump()])
    assert outbox.counts(post.db) == {"shop": len(causes)}
