"""A watch without a server or a database: each document goes straight into a check."""

from datetime import UTC, datetime

from islm_watch.check.model import Job, Memory, remember
from islm_watch.check.run import run_check
from islm_watch.page.document import Document
from islm_watch.rules.spec import RuleSpec

NOW = datetime(2026, 3, 1, 8, tzinfo=UTC)


class Watch:
    def __init__(self, label="text/html", url="https://shop.test/a", **spec):
        self.label, self.url, self.spec, self.memory = label, url, RuleSpec(**spec), Memory()

    def check(self, body, label=None, **job):
        body = body.encode() if isinstance(body, str) else body
        document = Document(self.url, body, label or self.label)
        outcome = run_check(Job([document], NOW, self.spec, self.memory, **job))
        self.memory = remember(self.memory, outcome)
        return outcome


def column(outcome, name):
    return [record.values[name] for record in outcome.records]


def kinds(outcome):
    return sorted(change.kind for change in outcome.changes)
