"""Lamp shops that are checked, and whose alerts are sent, at times that the test chooses."""

import asyncio
import json
from datetime import UTC, datetime, timedelta

import yaml

from islm_watch.page.document import Document
from islm_watch.service.commit import commit, prepare
from islm_watch.service.delivery import deliver_due
from islm_watch.service.model import Performed
from islm_watch.service.reading import checked
from islm_watch.service.watches import sync
from islm_watch.service.workspace import Workspace
from islm_watch.store.pages import digest_of
from tests.support.lamp_shop import LAMPS, WATCH, old_design, run_here
from tests.support.receivers import Hook

RULES = yaml.safe_load(WATCH.format(url="https://lamps.test/"))["watches"]["lamps"]


class Timeline:
    """It begins at noon UTC on Monday, 2 March 2026, and each check takes a minute."""

    def __init__(self, site, folder):
        self.workspace = Workspace(folder / "watches.yaml", folder / "watches.db")
        self.hook = Hook(site)
        self.now = datetime(2026, 3, 2, 12, tzinfo=UTC)
        self.lamps = {}
        self.configure()

    def configure(self, watches=None, top=None, **defaults):
        usual = {"timezone": "UTC", "notify": [{"webhook": self.hook.url}]}
        watches = {name: RULES | own for name, own in (watches or {"lamps": {}}).items()}
        config = {"defaults": usual | defaults, "watches": watches, **(top or {})}
        self.workspace.config_path.write_text(yaml.safe_dump(config, sort_keys=False))

    def wait(self, **span):
        self.now += timedelta(**span)

    def until(self, moment):
        self.now = datetime.fromisoformat(moment).astimezone(UTC)

    def check(self, edits=None, name="lamps", design=old_design):
        """Returns what was then sent."""
        self.report = self.read(self.page(edits, name, design), name)
        return self.deliver()

    def page(self, edits=None, name="lamps", design=old_design):
        """`edits` gives lamps their prices, from now on; None takes one off."""
        lamps = self.lamps.get(name, LAMPS) | (edits or {})
        self.lamps[name] = {title: price for title, price in lamps.items() if price}
        return design(self.lamps[name])

    def read(self, page, name="lamps"):
        self.wait(minutes=1)
        config = self.workspace.config()
        watch = config.watch(name)
        documents = [Document(watch.request.url, page.encode(), "text/html; charset=utf-8")]
        with self.workspace.database(create=True) as db:
            sync(db, config)
            task = prepare(db, watch, with_memory=True)
            outcome = checked(task.job(documents, self.now, task.memory))
            performed = Performed(self.now, 0, outcome, documents, digest_of(documents))
            return commit(db, watch, task, performed, config.settings.retention)

    def deliver(self):
        watches = self.workspace.config().watches
        asyncio.run(deliver_due(self.workspace.db_path, watches, self.now.timestamp))
        return self.hook.take()

    def run(self, *arguments):
        return run_here("--config", self.workspace.config_path, *arguments)

    def ask(self, *arguments):
        done = self.run(*arguments, "--format", "json")
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)


def told(bodies):
    """(kind, title, price before, price) of each change in these alerts and digests."""
    alerts = [alert for body in bodies for alert in body.get("alerts", [body])]
    return [
        (c["kind"], c["values"]["title"], c["old"].get("price"), c["values"]["price"])
        for alert in alerts
        for c in alert["changes"]
    ]
