import json
import subprocess
import sys
import threading

import pytest
import yaml

from tests.support.lamp_shop import run_here
from tests.support.letting_agent import (
    FRAME,
    Agent,
    Flat,
    Gate,
    cards,
    definitions,
    listing,
    reply,
    without_deposit,
)
from tests.support.receivers import Hook

LIST = {
    "records": "li.flat",
    "fields": {"title": "h2", "link": {"css": "a", "attr": "href"}, "rent": ".rent"},
}
FIELDS = {"deposit": {"example": "€2,400", "type": "price"}, "pets": {"css": ".pets"}}


class Hunt:
    def __init__(self, site, folder):
        self.agent, self.hook, self.file = Agent(site), Hook(site), folder / "watches.yaml"
        self.url = self.agent.publish()
        self.configure()

    def configure(self, follow=None, **settings):
        follow = {"fields": FIELDS, **(follow or {})} if not isinstance(follow, bool) else follow
        usual = {"url": self.url, "delay": 0, "notify": [{"webhook": self.hook.url}], **LIST}
        watch = usual | {"follow": follow} | settings
        self.file.write_text(yaml.safe_dump({"watches": {"flats": watch}}, sort_keys=False))

    def run(self, *arguments):
        return run_here("--config", self.file, *arguments)

    def check(self, status="ok"):
        result = json.loads(self.run("check", "--json").stdout)
        self.result = result[0] if isinstance(result, list) else result
        assert self.result["status"] == status, self.result["reason"]
        self.alerts = self.hook.take()
        self.told = [change for alert in self.alerts for change in alert["changes"]]
        return self.result

    def column(self, name):
        rows = json.loads(self.run("records", "flats", "--format", "json").stdout)
        return [row["values"][name] for row in rows]

    def is_right(self):
        facts = [(flat.deposit, flat.pets) for flat in self.agent.flats]
        return list(zip(self.column("deposit"), self.column("pets"), strict=True)) == facts


@pytest.fixture
def hunt(site, tmp_path):
    return Hunt(site, tmp_path)


@pytest.fixture
def settled(hunt):
    hunt.check()
    hunt.agent.pages_asked()
    return hunt


def test_each_page_is_fetched_once_and_a_new_record_is_told_with_its_fields(hunt):
    hunt.configure(alerts=[{"when": "added", "where": "deposit < 3000"}])
    hunt.check()
    assert hunt.is_right() and hunt.agent.pages_asked() == [0, 1, 2, 3, 4, 5]
    hunt.check()
    assert hunt.agent.pages_asked() == []
    hunt.agent.add(7)
    hunt.agent.add(12)
    hunt.check()
    assert hunt.is_right() and hunt.agent.pages_asked() == [7, 12]
    assert [(c["kind"], c["values"]["deposit"]) for c in hunt.told] == [("added", 2700)]


def test_a_large_baseline_fills_in_without_alerts_and_new_records_go_first(hunt):
    hunt.agent.flats = [Flat(number) for number in range(30)]
    hunt.agent.publish()
    hunt.configure({"limit": 12})
    assert "18 record pages still to be read" in hunt.check()["reason"]
    hunt.agent.add(40)
    hunt.check()
    assert [change["values"]["deposit"] for change in hunt.told] == [6000]
    assert not hunt.check()["changes"] and not hunt.alerts
    assert hunt.is_right() and hunt.agent.pages_asked() == [*range(30), 40]


@pytest.mark.parametrize("limit", [50, 10])
def test_an_example_may_be_on_a_late_page(hunt, limit):
    hunt.agent.flats = [Flat(number) for number in range(20, 3, -1)]
    hunt.agent.publish()
    hunt.configure({"limit": limit})
    for _ in range(3):
        assert not hunt.check()["changes"]
    assert hunt.is_right()
    assert limit == 10 or hunt.agent.pages_asked() == list(range(4, 21))


def test_an_example_on_no_page_is_said(hunt):
    hunt.configure({"fields": {"deposit": {"example": "€99,999"}}})
    assert "example of deposit" in hunt.check("degraded")["reason"]


def test_the_fields_are_found_by_comparing_pages(hunt):
    hunt.configure(True)
    hunt.check()
    names = list(hunt.result["records"][0]["raw"])
    assert sorted(names[3:]) == ["deposit", "description", "floor", "pets"]
    assert hunt.is_right() and hunt.column("description")[1] == hunt.agent.flats[1].story


def test_a_changed_record_is_read_anew_and_again_reads_all(settled, monkeypatch):
    flats = settled.agent.flats
    flats[1].rent, flats[1].deposit, flats[2].deposit = 500, 1500, 1600
    settled.agent.publish()
    settled.check()
    assert [change["old"] for change in settled.told] == [{"rent": 735, "deposit": 2100}]
    assert settled.agent.pages_asked() == [1]
    settled.configure({"again": "1d"})
    settled.check()
    assert settled.agent.pages_asked() == []
    settled.configure({"again": "1s"})
    while not settled.told:
        settled.check()
    assert [change["old"] for change in settled.told] == [{"deposit": 2200}]


def test_the_alert_waits_for_a_page_that_is_slow_and_its_history_is_whole(settled, site):
    settled.configure(timeout="0.5s")
    settled.agent.add(7)
    site.handle("/flat/7", lambda handler: handler.rfile.read(1))
    assert "timed out" in settled.check()["reason"] and not settled.alerts
    settled.configure()
    settled.agent.publish()
    assert not settled.check()["changes"]
    assert [(c["kind"], c["values"]["deposit"]) for c in settled.told] == [("added", 2700)]
    [logged] = json.loads(settled.run("changes", "flats", "--format", "json").stdout)
    assert "2700" in str(logged)


@pytest.mark.parametrize("gone", ["404", "notice", "redirect"])
def test_after_three_failures_the_alert_goes_out_without_the_page(settled, site, gone):
    settled.configure(alerts=[{"when": "added", "where": "deposit < 3000"}])
    settled.agent.add(12)
    notice = FRAME.format(title="Sorry", main="<h1>This flat has been let</h1>")
    how = {"404": {"status": 404}, "redirect": {"status": 302, "headers": {"Location": "/rent"}}}
    site.serve("/flat/12", notice, **how.get(gone, {}))
    for _ in range(2):
        settled.check()
        assert not settled.alerts
    settled.check()
    assert [change["unread"] for change in settled.told] == [["deposit", "pets"]]
    assert "could not be read" in settled.alerts[0]["text"]
    settled.agent.pages_asked()
    settled.check()
    assert not settled.alerts and settled.agent.pages_asked() == []


def test_another_host_is_followed_only_when_named(settled, site, make_site):
    other = make_site()
    away = other.serve("/7", FRAME.format(title="7", main=definitions(Flat(7))))
    site.serve("/flat/8", status=302, headers={"Location": away})
    site.serve("/rent", listing([Flat(7), Flat(8), *settled.agent.flats]).replace("/flat/7", away))
    assert "follow.hosts" in settled.check()["reason"]
    assert [change["unread"] for change in settled.told] == [["deposit", "pets"]]
    assert not other.requests
    settled.configure({"hosts": [other.origin]})
    settled.check()
    assert settled.column("deposit")[:2] == [2700, 2700]


def redesign(hunt):
    hunt.agent.design = cards
    hunt.agent.add(7)


def test_known_records_pages_repair_a_redesign(settled):
    redesign(settled)
    result = settled.check("repaired")
    assert settled.is_right() and len(settled.agent.pages_asked()) == 4
    assert [change["kind"] for change in result["changes"]] == ["added"]
    assert "deposit" in settled.run("repairs", "show", result["repair_id"]).stdout
    assert "its own page" in settled.run("rules", "flats").stdout
    settled.agent.add(9)
    settled.check()
    assert settled.is_right() and settled.agent.pages_asked() == [9]
    assert settled.run("rollback", "flats").returncode == 0
    settled.check("degraded")
    assert settled.result["lost_fields"] == ["deposit", "pets"]


@pytest.mark.parametrize("answer", [["approve"], ["correct", "deposit", "--example"]])
def test_a_repair_that_must_ask_can_be_answered(settled, answer):
    settled.configure(repair="ask")
    redesign(settled)
    settled.check("degraded")
    assert settled.column("deposit")[0] is None
    example = ["2700.00 EUR"] if len(answer) > 1 else []
    done = settled.run("repairs", answer[0], 1, *answer[1:], *example)
    assert done.returncode == 0, done.stderr
    assert not settled.check()["changes"] and settled.is_right()


def test_one_page_without_a_field_is_no_redesign_but_all_are_a_loss(settled, site):
    settled.agent.add(7)
    site.serve("/flat/7", FRAME.format(title="7", main=without_deposit(Flat(7))))
    assert settled.check()["rule_version"] == 1 and settled.column("deposit")[0] is None
    settled.agent.design = without_deposit
    settled.agent.flats[3].rent += 5
    settled.agent.publish()
    assert settled.check("degraded")["lost_fields"] == ["deposit"]
    assert [list(change["old"]) for change in settled.result["changes"]] == [["rent"]]
    settled.agent.design = definitions
    settled.agent.add(9)
    settled.check("repaired")
    assert settled.column("deposit")[0] == 2900


@pytest.fixture
def under_works(hunt):
    """The list has a new flat, and all flats' pages show a notice in words that we do not know."""
    alerts = [{"when": "added", "where": "deposit < 3000"}]
    hunt.configure({"fields": {"deposit": FIELDS["deposit"]}}, alerts=alerts)
    hunt.check()
    hunt.agent.add(7)
    for flat in hunt.agent.flats:
        notice = FRAME.format(title="Larch", main="<h1>Bear with us</h1><p>Until six.</p>")
        hunt.agent.site.serve(f"/flat/{flat.number}", notice)
    return hunt


def test_a_passing_notice_on_all_records_pages_only_delays_the_alert(under_works):
    hunt = under_works
    for _ in range(2):
        assert "could not be read" in hunt.check()["reason"] and not hunt.alerts
    hunt.agent.publish()
    assert hunt.check()["rule_version"] == 1
    assert [(c["kind"], c["values"]["deposit"]) for c in hunt.told] == [("added", 2700)]


def test_after_a_lasting_notice_the_watch_recovers_by_itself(under_works):
    hunt = under_works
    hunt.check(), hunt.check(), hunt.check("degraded")
    assert [(c["kind"], c["unread"]) for c in hunt.told] == [("added", ["deposit"])]
    for _ in range(5):
        hunt.check("degraded")
        assert not hunt.alerts
    hunt.agent.publish()
    assert not hunt.check("repaired")["changes"]
    assert hunt.column("deposit") == [flat.deposit for flat in hunt.agent.flats]
    hunt.agent.pages_asked()
    hunt.check()
    assert not hunt.agent.pages_asked()


def test_a_lasting_notice_is_told_though_a_record_changes_at_every_check(under_works):
    hunt = under_works
    hunt.agent.flats.pop()
    for status in ("ok", "ok", "degraded"):
        hunt.agent.flats[0].rent += 10
        hunt.agent.site.serve("/rent", listing(hunt.agent.flats))
        hunt.check(status)


def test_a_question_on_the_records_pages_stands_while_they_are_looked_at(settled):
    settled.configure(repair="ask")
    redesign(settled)
    settled.check("degraded")
    for _ in range(3):
        assert settled.check("degraded")["rule_version"] == 2 and not settled.alerts
    assert settled.run("repairs", "approve", 1).returncode == 0
    assert not settled.check()["changes"] and settled.is_right()


def test_a_selector_that_slides_onto_another_label_is_not_believed(hunt):
    hunt.configure({"fields": {"deposit": "dd:nth-last-of-type(3)", "pets": ".pets"}})
    hunt.check()
    hunt.agent.design = lambda flat: definitions(flat).replace(
        "</dl>", f"<dt>Fee</dt><dd>€{flat.number + 90}</dd></dl>"
    )
    hunt.agent.add(7)
    hunt.check("repaired")
    assert hunt.is_right()


def test_list_and_pages_may_be_redesigned_at_once(settled, site):
    redesign(settled)
    site.serve("/rent", listing(settled.agent.flats).replace('li class="flat"', 'li class="home"'))
    assert [change["kind"] for change in settled.check("repaired")["changes"]] == ["added"]
    assert settled.is_right()
    assert settled.result["reason"].count("the list moved") == 1


def test_follow_may_be_taken_out_again(settled):
    settled.configure(False)
    result = settled.check()
    assert not result["changes"] and list(result["records"][0]["raw"]) == list(LIST["fields"])


def test_taking_follow_out_lets_a_waiting_alert_go(settled, site):
    settled.agent.add(7)
    site.serve("/flat/7", status=500)
    settled.check()
    settled.configure(False)
    settled.check()
    assert [change["values"]["title"] for change in settled.told] == [Flat(7).title]


def test_what_came_while_the_list_was_broken_is_told_with_its_page(settled, site):
    settled.configure(repair="ask", alerts=[{"when": "added", "where": "deposit < 3000"}])
    for number in (7, 12, 8):
        settled.agent.add(number)
        site.serve("/rent", listing(settled.agent.flats).replace('class="flat"', 'class="home"'))
        settled.check("broken")
    assert settled.run("repairs", "approve", settled.result["repair_id"]).returncode == 0
    settled.check()
    assert sorted(change["values"]["deposit"] for change in settled.told) == [2700, 2800]
    assert settled.is_right()


def test_pages_are_followed_behind_a_login_that_expires(hunt, site, monkeypatch, tmp_path):
    monkeypatch.setenv("PASSWORD", Gate.PASSWORD)
    gate = Gate(site)

    def page_and_logout():
        page = listing(hunt.agent.flats) + f"<!-- {' '.join(gate.sessions)} -->"
        secrets.extend(gate.sessions)
        gate.sessions.clear()
        return page

    secrets = [Gate.PASSWORD]
    gate.guard("/rent", page_and_logout)
    for flat in hunt.agent.flats:
        gate.guard(f"/flat/{flat.number}", FRAME.format(title="", main=definitions(flat)))
    hunt.configure(login={"url": gate.url, "form": {"user": "me", "password": "${PASSWORD}"}})
    hunt.check()
    assert hunt.is_right() and len(gate.attempts) == 2
    assert not any(secret in hunt.run("page", "flats").stdout for secret in secrets)
    stored = b"".join(file.read_bytes() for file in tmp_path.glob("*.db*") if file.is_file())
    assert not any(secret.encode() in stored for secret in secrets)


def test_a_kill_between_the_list_and_its_pages_loses_nothing(settled, site):
    settled.agent.add(7)
    asked, killed = threading.Event(), threading.Event()
    site.handle("/flat/7", lambda handler: (asked.set(), killed.wait(60), reply(handler)))
    command = [sys.executable, "-m", "islm_watch", "--config", settled.file, "check"]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL) as process:
        assert asked.wait(60)
        process.kill()
    killed.set()
    settled.agent.publish()
    settled.check()
    assert [(c["kind"], c["values"]["deposit"]) for c in settled.told] == [("added", 2700)]


class Searches:
    """The agent's flats, split over two searches that share one."""

    def __init__(self, hunt, site):
        self.site, flats = site, hunt.agent.flats
        self.north, self.west = self.show("north", flats[:4]), self.show("west", flats[3:])
        hunt.configure(False, url=[self.north, self.west])

    def show(self, area, flats):
        return self.site.serve(f"/rent?area={area}", listing(flats))


@pytest.fixture
def searches(hunt, site):
    return Searches(hunt, site)


def kinds(result):
    return [(change["kind"], change["values"]["title"]) for change in result["changes"]]


def test_a_record_on_two_addresses_is_one_and_may_move_between_them(hunt, searches):
    flats, new = hunt.agent.flats, Flat(7)
    assert len(hunt.check()["records"]) == 6
    searches.show("north", [new, *flats[1:3]])
    searches.show("west", [new, flats[0], *flats[3:5]])
    assert kinds(hunt.check()) == [("added", new.title), ("removed", flats[5].title)]
    new.rent -= 10
    searches.show("north", [new, *flats[1:3]])
    searches.show("west", [new, flats[0], *flats[3:5]])
    assert kinds(hunt.check()) == [("changed", new.title)]


@pytest.mark.parametrize("how", [{"status": 500}, {}])
def test_an_address_that_fails_keeps_its_records(hunt, searches, site, how):
    flats, outage = hunt.agent.flats, "<title>Maintenance</title><h1>Down for maintenance</h1>"
    hunt.check()
    site.serve("/rent?area=north", outage, **how)
    searches.show("west", [Flat(7), *flats[3:]])
    result = hunt.check("degraded")
    assert searches.north in result["reason"] and searches.north in hunt.alerts[0]["text"]
    assert len(result["records"]) == 7 and kinds(result) == [("added", Flat(7).title)]
    site.serve("/rent?area=west", outage, **how)
    hunt.check("unavailable")
    searches.show("north", flats[1:4])
    searches.show("west", [Flat(7), *flats[3:]])
    assert kinds(hunt.check()) == [("removed", flats[0].title)]


def test_an_empty_search_teaches_nothing_and_its_first_record_is_news(hunt, searches):
    hunt.configure(
        False, url=[searches.show("north", []), searches.west], records=None, fields=None
    )
    assert len(hunt.check()["records"]) == 3
    searches.show("north", [Flat(7)])
    assert kinds(hunt.check()) == [("added", Flat(7).title)]


def test_a_redesign_of_all_addresses_is_one_repair(hunt, searches, site):
    hunt.configure(url=[searches.north, searches.west])
    hunt.check()
    for area, flats in (("north", hunt.agent.flats[:4]), ("west", hunt.agent.flats[3:])):
        site.serve(f"/rent?area={area}", listing(flats).replace('li class="flat"', 'li class="x"'))
    result = hunt.check("repaired")
    assert (result["rule_version"], result["changes"]) == (2, []) and hunt.is_right()


def test_an_address_that_is_added_or_taken_out_is_no_news(hunt, searches):
    for urls, count in (([0], 4), ([0, 1], 6), ([1], 3)):
        hunt.configure(False, url=[(searches.north, searches.west)[place] for place in urls])
        result = hunt.check()
        assert (len(result["records"]), result["changes"]) == (count, [])


def test_pages_that_are_one_record_each_make_a_list_with_links(hunt, site):
    urls = [f"{site.origin}/flat/{number}" for number in range(3)]
    fields = {"title": "h1", "rent": "dd:first-of-type"}
    hunt.configure(False, url=urls, records=None, fields=fields)
    hunt.check()
    assert (hunt.column("link"), hunt.column("rent")) == (urls, [700, 735, 770])
    hunt.agent.flats[1].rent = 720
    hunt.agent.publish()
    hunt.check()
    assert [(c["old"], c["values"]["link"]) for c in hunt.told] == [({"rent": 735}, urls[1])]
    assert hunt.agent.flats[1].title in hunt.alerts[0]["text"]


def test_a_followed_field_serves_dedupe_and_conditions_over_history(hunt):
    alerts = [{"when": "added"}, {"where": "deposit < lowest.deposit"}]
    hunt.configure(alerts=alerts, dedupe={"group": "flats", "by": ["rent", "deposit"]})
    config = yaml.safe_load(hunt.file.read_text())
    config["watches"]["twin"] = config["watches"]["flats"]
    hunt.file.write_text(yaml.safe_dump(config, sort_keys=False))

    def told():
        hunt.run("check")
        return [(c["kind"], c["values"]["deposit"]) for a in hunt.hook.take() for c in a["changes"]]

    assert told() == []
    hunt.agent.add(7)
    assert told() == [("added", 2700)]
    flat = hunt.agent.flats[0]
    flat.rent, flat.deposit = flat.rent - 20, 2600
    hunt.agent.publish()
    assert told() == [("changed", 2600)] * 2


def test_products_of_one_shop_are_mined_and_one_may_go_on_sale(hunt, site):
    def show(name, price):
        offer = f'<h1>{name}</h1><p class="price">{price}</p><button>Add to basket</button>'
        return site.serve(f"/{name}", FRAME.format(title=name, main=offer))

    urls = [show("Kettle", "€54.50"), show("Teapot", "€48.00"), show("Carafe", "€44.75")]
    hunt.configure(False, url=urls, records=None, fields=None)
    hunt.check()
    assert hunt.column("price") == [54.5, 48, 44.75]
    show("Teapot", "<del>€48.00</del> <ins>€39.00</ins>")
    show("Carafe", "€45.00")
    assert hunt.run("check").returncode == 0
    assert hunt.column("price") == [54.5, 39, 45]
    assert not hunt.check()["changes"]
