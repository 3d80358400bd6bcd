"""A daemon, workers and Redis, each a real process."""

import time
from contextlib import closing
from itertools import takewhile

from islm_watch.store.daemon_state import running_daemon
from tests.daemon.running import Gate, shop, until, watch_of
from tests.support import letting_agent


def test_workers_check_and_secrets_travel_by_name(home, site, broker, start_worker):
    watch = watch_of(site.serve("/", shop()), headers={"X-Api-Key": "${SHOP_KEY}"})
    home.configure({"shop": watch}, broker="${BROKER}")
    daemon = home.daemon(BROKER=broker.url, SHOP_KEY="the-daemons-key")
    order = broker.client.get(until(broker.orders)[0])
    assert b"${SHOP_KEY}" in order
    assert b"the-daemons-key" not in order

    worker = start_worker(SHOP_KEY="the-workers-key")
    daemon.expect("check", status="ok", records=6)
    site.serve("/", shop(19))
    daemon.expect("check", changes=1)
    assert {request.headers["x-api-key"] for request in site.requests} == {"the-workers-key"}
    assert not daemon.family()
    assert (daemon.stop(), worker.stop()) == (0, 0)
    assert "open-sesame" not in "".join(daemon.lines + worker.lines)


def test_files_and_spelled_out_secrets_stay_with_the_daemon(home, site, broker):
    (home.folder / "shop.html").write_text(shop())
    watches = {
        "file": watch_of("./shop.html"),
        "secret": watch_of(site.serve("/", shop()), headers={"X-Api-Key": "spelled-out"}),
        "remote": watch_of(site.serve("/remote", shop())),
    }
    home.configure(watches, broker=broker.url)
    daemon = home.daemon()
    daemon.expect("check", watch="file", status="ok")
    daemon.expect("check", watch="secret", status="ok")
    assert len(until(broker.orders)) == 1
    assert daemon.stop() == 0
    assert not broker.orders()


def test_orders_that_waited_for_a_worker_still_keep_the_delay(home, site, broker, start_worker):
    gate = Gate(site)
    gate.opened.set()
    watches = {name: watch_of(gate.url, delay="0.4s", every="1h") for name in "abc"}
    home.configure(watches, broker=broker.url)
    daemon = home.daemon()
    until(broker.orders)
    start_worker(), start_worker()
    daemon.expect("check", 3, status="ok")
    first, second, third = gate.arrivals
    assert min(second - first, third - second) >= 0.4


def test_workers_killed_mid_check_lose_nothing(home, site, broker, start_worker):
    gate = Gate(site)
    home.configure({"shop": watch_of(gate.url, every="1h")}, broker=broker.url)
    worker, daemon = start_worker(), home.daemon()
    until(lambda: gate.arrivals)
    for child in worker.family():
        child.kill()
    until(lambda: len(gate.arrivals) > 1)
    worker.kill_all()
    gate.opened.set()
    start_worker()
    daemon.expect("check", status="ok")
    assert home.value("SELECT checks FROM watches") == 1


def test_a_broker_restart_loses_nothing(home, site, broker, start_worker):
    gate = Gate(site)
    home.configure({"shop": watch_of(gate.url, every="1h")}, broker=broker.url)
    start_worker()
    daemon = home.daemon()
    until(lambda: gate.arrivals)
    broker.kill()
    assert "broker" in until(lambda: running_daemon(home.db).problem)
    broker.start()
    daemon.expect("cluster_recovered")
    gate.opened.set()  # so the first result comes late, after its check was ordered again
    daemon.expect("check", status="ok")
    assert len(gate.arrivals) > 1
    assert home.value("SELECT checks FROM watches") == 1


def test_repeated_results_and_messages_count_once(home, site, broker):
    from islm_watch.daemon.cluster import wire
    from islm_watch.daemon.cluster.worker import OrderRunner

    home.configure({"shop": watch_of(site.serve("/", shop()), every="1h")}, broker=broker.url)
    daemon = home.daemon()
    (key,) = until(broker.orders)
    ticket, order = key.decode().rpartition(":")[2], broker.client.get(key)
    replies = wire.replies_key(wire.client_of(ticket))
    broker.client.rpush(replies, b"not a reply")
    with closing(OrderRunner(broker.url, None)) as runner:
        runner.work_on(ticket)
        runner.work_on(ticket)
        assert len(site.requests) == 1
        broker.client.set(key, order)
        runner.work_on(ticket)
    assert len(site.requests) == 2
    daemon.expect("check", status="ok")
    until(lambda: not broker.client.llen(replies))
    assert daemon.stop() == 0
    assert home.value("SELECT checks FROM watches") == 1
    assert home.value("SELECT next_due FROM schedule") > time.time()


def test_a_worker_logs_in_and_follows_and_no_secret_passes_the_broker(
    home, site, broker, start_worker, tmp_path
):
    agent, gate = letting_agent.Agent(site), letting_agent.Gate(site)
    agent.publish()
    urls = [
        gate.guard("/north", lambda: letting_agent.listing(agent.flats[:-2]) + str(gate.sessions)),
        gate.guard("/west", lambda: letting_agent.listing(agent.flats[-3:])),
    ]
    login = {"url": gate.url, "form": {"user": "me", "password": "${PASSWORD}"}}
    home.configure({"flats": {"url": urls, "login": login, "follow": True}}, broker=broker.url)
    with broker.client.monitor() as traffic:
        daemon = home.daemon(PASSWORD=gate.PASSWORD)
        worker = start_worker(PASSWORD=gate.PASSWORD, XDG_STATE_HOME=str(tmp_path / "state"))
        daemon.expect("check", status="ok", records=6)
        agent.add(7)
        daemon.expect("check", changes=1)
        assert (daemon.stop(), worker.stop()) == (0, 0)
        broker.client.echo("the end")
        seen = [command["command"] for command in takewhile(_is_before_the_end, traffic.listen())]
    query = "SELECT json_extract(data, '$.deposit') FROM records WHERE position = 1"
    assert home.value(query) == 2700 and len(gate.attempts) == 1
    told = "".join([*seen, *daemon.lines, *worker.lines])
    assert "${PASSWORD}" in told
    assert not any(secret in told for secret in (gate.PASSWORD, *gate.sessions))


def _is_before_the_end(command):
    return "the end" not in command["command"]
