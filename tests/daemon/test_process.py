"""The daemon as a process: its schedule, its signals and its config."""

import json
import signal
import stat
import subprocess
import time

import httpx
from prometheus_client.parser import text_string_to_metric_families

from islm_watch.daemon.control import stop_daemon
from islm_watch.store.daemon_state import running_daemon
from tests.daemon.running import COMMAND, PATIENCE, Gate, shop, until, watch_of


def test_a_change_is_found_sent_and_served(home, site):
    hook = site.serve("/hook")
    home.configure({"shop": watch_of(site.serve("/", shop()), notify=[{"webhook": hook}])})
    daemon = home.daemon("--listen", "0")
    daemon.expect("check", status="ok", records=6)
    site.serve("/", shop(19))
    (change,) = json.loads(until(lambda: site.requests_to("/hook"))[0].body)["changes"]
    assert (change["old"], change["values"]["price"]) == ({"price": 20}, 19)

    with httpx.Client(base_url=running_daemon(home.db).listen, timeout=PATIENCE) as client:
        assert client.base_url.host == "127.0.0.1"
        assert client.get("/healthz").text == "ok\n"
        assert "Cedar Lamp" in client.get("/feeds/shop.atom").text
        assert "Cedar Lamp" in client.get("/feed.atom").text
        assert client.get("/feeds/other.atom").status_code == 404
        assert client.get("/feed.atom", headers={"Host": "example.org"}).status_code == 421
        families = text_string_to_metric_families(client.get("/metrics").text)
    figures = {s.name: s.value for family in families for s in family.samples}
    assert (figures["islm_watch_changes_total"], figures["islm_watch_records"]) == (1, 6)
    assert {stat.S_IMODE(file.stat().st_mode) for file in home.folder.glob("*.db*")} == {0o600}
    assert daemon.stop() == 0
    assert all(json.loads(line)["level"] != "error" for line in daemon.lines)


def test_sigterm_drains_and_the_schedule_survives_the_restart(home, site):
    gate = Gate(site)
    alerting = {"notify": [{"webhook": site.serve("/hook")}], "alerts": [{"where": "price < 21"}]}
    watches = {"slow": watch_of(gate.url, every="1h", **alerting)}
    home.configure(watches)
    daemon = home.daemon()
    until(lambda: gate.arrivals)
    daemon.terminate()
    daemon.expect("stopping")
    gate.opened.set()
    assert daemon.wait(PATIENCE) == 0
    assert home.value("SELECT record_count FROM watches") == 6
    assert len(site.requests_to("/hook")) == 1
    due = home.value("SELECT next_due FROM schedule")

    home.configure({**watches, "witness": watch_of(site.serve("/", shop()))})
    home.daemon().expect("check", 2, watch="witness")
    assert len(gate.arrivals) == 1
    assert home.value("SELECT max(next_due) FROM schedule") == due


def test_a_second_signal_stops_at_once_and_the_check_stays_due(home, site):
    gate = Gate(site)
    home.configure({"slow": watch_of(gate.url, every="1h")})
    daemon = home.daemon()
    until(lambda: gate.arrivals)
    daemon.send_signal(signal.SIGINT)
    daemon.expect("stopping")
    assert daemon.stop() == 0
    gate.opened.set()
    assert home.value("SELECT checks FROM watches") == 0
    home.daemon().expect("check", status="ok")


def test_a_watch_never_runs_twice_at_once_and_merged_checks_are_told(home, site):
    gate = Gate(site)
    home.configure({"slow": watch_of(gate.url), "witness": watch_of(site.serve("/", shop()))})
    with subprocess.Popen([*COMMAND, "check", "slow"], cwd=home.folder) as beside:
        until(lambda: gate.arrivals)
        daemon = home.daemon()
        daemon.expect("check", 4, watch="witness")
        arrivals = len(gate.arrivals)
        gate.opened.set()
    assert (arrivals, beside.returncode) == (1, 0)
    daemon.expect("check", 2, watch="slow")
    assert daemon.expect("behind")["merged"] >= 1


def test_edits_are_loaded_and_a_faulty_one_keeps_the_old_config(home, site):
    first = watch_of(site.serve("/", shop()))
    home.configure({"first": first})
    daemon = home.daemon()
    home.configure({"first": {**first, "evry": "5m"}})
    assert "watches.yaml:" in daemon.expect("config_error")["message"]
    assert "evry" in until(lambda: running_daemon(home.db).problem)
    daemon.expect("check", len(daemon.events("check")) + 1, status="ok")

    home.configure({"second": {**first, "every": "1d"}}, workers=1, listen=0)
    daemon.expect("check", watch="second", status="ok")
    assert running_daemon(home.db).problem is None
    assert running_daemon(home.db).listen
    assert home.value("SELECT count(*) FROM records") == 12
    assert home.value("SELECT configured FROM watches WHERE name = 'first'") == 0

    daemon.send_signal(signal.SIGHUP)
    daemon.expect("reloaded", 2)
    assert daemon.stop() == 0
    assert len(daemon.events("check", watch="second")) == 1


def test_pause_resume_and_rename_reach_a_running_daemon(home, site):
    home.configure({name: watch_of(site.serve(f"/{name}", shop())) for name in ("a", "witness")})
    daemon = home.daemon()

    def requests_after_two_rounds():
        daemon.expect("check", len(daemon.events("check", watch="witness")) + 2, watch="witness")
        return len(site.requests_to("/a"))

    daemon.expect("check", watch="a")
    assert home.run("pause", "a").returncode == 0
    paused_at = requests_after_two_rounds()
    assert requests_after_two_rounds() == paused_at
    assert home.run("resume", "a").returncode == 0
    until(lambda: len(site.requests_to("/a")) > paused_at)
    assert home.run("rename", "a", "b").returncode == 0
    daemon.expect("check", watch="b")
    assert home.value("SELECT group_concat(name) FROM watches WHERE id = 1 OR id > 2") == "b"


def test_a_retry_after_moves_the_schedule(home, site):
    home.configure({"busy": watch_of(site.serve("/", status=429, headers={"Retry-After": "600"}))})
    daemon = home.daemon()
    daemon.expect("check", status="unavailable")
    assert daemon.stop() == 0
    assert home.value("SELECT next_due FROM schedule") > time.time() + 400


def test_detach_one_daemon_a_database_and_stop(home, site):
    home.config.write_text("watches:\n  shop:\n    ulr: http://127.0.0.1/\n")
    refused = home.run("daemon", "--detach")
    assert (refused.returncode, "watches.yaml:3" in refused.stderr) == (2, True)

    assert "is not a port" in home.run("daemon", "--listen", "x").stderr.splitlines()[-1]

    home.configure({"shop": watch_of(site.serve("/", shop()))})
    try:
        assert home.run("daemon", "--detach").returncode == 0
        pid = running_daemon(home.db).pid
        second = home.run("daemon")
        assert (second.returncode, f"pid {pid}" in second.stderr) == (2, True)
        log = home.folder / "watches.db.daemon.log"
        until(lambda: "shop: ok, 6 records" in log.read_text())
        assert f"pid {pid}" in home.run("daemon", "stop").stdout
        assert running_daemon(home.db) is None
    finally:
        stop_daemon(home.db)
    assert "No daemon" in home.run("daemon", "stop").stdout
