"""A watch in the making: what a page offers, the fields that the user keeps, and its alert."""

from copy import copy
from dataclasses import dataclass, replace
from typing import NamedTuple

from msgspec import structs

from islm_watch.config.conditions import NotNumericError
from islm_watch.config.load import watch_from
from islm_watch.fetch.client import source_url
from islm_watch.rules.tree import FieldRule, RuleTree
from islm_watch.service.preview import Preview, followed_settings, settings_for
from islm_watch.service.trial import PageTrial, matching, require_values, values_of, with_selector
from islm_watch.service.workspace import Workspace
from islm_watch.tui.records.model import useful_first
from islm_watch.tui.settings import entries
from islm_watch.tui.settings.editors import example_condition
from islm_watch.tui.settings.entries import EntryError, FieldEntry, Settings
from islm_watch.values.model import Value

INTERVALS = ("5m", "15m", "1h", "6h", "1d", "other")
ALERTS = ("any change", "new records", "a condition")


class Source(NamedTuple):
    """The first step's form, as typed."""

    addresses: str
    examples: str = ""
    headers: str = ""
    render: bool = False
    follow: bool = False

    def request(self) -> Settings:
        typed = self.addresses.split()
        if not all("://" in each for each in typed):  # a file's path may have spaces
            typed = [self.addresses]
        urls = [source_url(each) for each in typed]
        settings = {
            "url": urls if len(urls) > 1 else urls[0],
            "headers": entries.pairs(self.headers, ":", "Name: value"),
            "render": self.render,
        }
        return {key: value for key, value in settings.items() if value}

    def rules(self) -> Settings:
        examples = entries.pairs(self.examples, "=", "field=value")
        fields = {name: {"example": value} for name, value in examples.items()}
        return ({"fields": fields} if fields else {}) | ({"follow": True} if self.follow else {})


class Offer:
    """Something on the page that can be watched. The methods that change it block."""

    def __init__(self, trial: PageTrial, found: Preview, *, lacks: Settings | None) -> None:
        """`lacks` are the settings that `found` was read without; None if it is complete."""
        self.trial, self._lacks = trial, lacks
        self.dropped: set[str] = set()
        self._adopt(found)

    def complete(self) -> None:
        """Only the list that is picked is read on all addresses, and has its links followed."""
        if self._lacks is not None:
            self._adopt(self.trial.preview(self._settings | self._lacks))
            self._lacks = None

    @property
    def url(self) -> str:
        return str(entries.listed(self.trial.request["url"])[0])

    @property
    def kept(self) -> list[FieldRule]:
        return [rule for rule in self.fields if rule.name not in self.dropped]

    @property
    def kept_rules(self) -> RuleTree:
        return structs.replace(self.found.rules, fields=tuple(self.kept))

    @property
    def ignored(self) -> list[str]:
        return entries.listed(self._settings.get("ignore"))

    @property
    def can_follow(self) -> bool:
        return any(rule.type == "url" for rule in self.found.rules.fields_from("list"))

    def is_fixed(self, name: str) -> bool:
        """The text of a watched text, and the address of a page that is one record."""
        return name not in entries.fields_in(self._settings)

    def table(self) -> tuple[list[str], list[list[Value]]]:
        names = [rule.name for rule in self.kept]
        return names, [[row[name] for name in names] for row in self.found.rows]

    def sample(self, name: str) -> tuple[Value, Value]:
        """The first value on the page, and what it is read as."""
        both = zip(self.found.rows, self.values, strict=True)
        return next(((raw[name], typed[name]) for raw, typed in both if raw[name]), (None, None))

    def entry(self, name: str) -> FieldEntry:
        return entries.entry_of(self._settings, name)

    def change_field(self, old: str | None, entry: FieldEntry) -> str:
        settings = entries.with_field(self._settings, old, entry)
        found = self.trial.preview(settings)
        require_values(found, entry.name)
        located = with_selector(settings, entry.name, found)
        self._take(located, found if located is settings else self.trial.preview(located))
        self.dropped = self.dropped - {old or "", entry.name}
        return ""

    def suited_to(self, where: str) -> "Offer":
        """A copy in which each text that the condition compares with a number is a number."""
        try:
            matching(where, self.kept_rules, [])
        except NotNumericError as error:
            suited = copy(self)
            suited.change_field(error.field, replace(self.entry(error.field), type="number"))
            return suited.suited_to(where)
        return self

    def settings(self) -> Settings:
        settings = self._settings
        for name in [
            rule.name for rule in reversed(self.found.rules.fields) if rule.name in self.dropped
        ]:
            settings = entries.without_field(settings, name)
        return settings

    def _adopt(self, found: Preview) -> None:
        followed = followed_settings(found.rules)
        follow = {"follow": {"fields": followed}} if followed else {}
        self._take(settings_for(found.rules) | follow, found)
        self.dropped = {rule.name for rule in found.rules.fields if rule.extra} - set(
            found.rules.key
        )
        if followed:
            self.dropped.discard(entries.LINK)

    def _take(self, settings: Settings, found: Preview) -> None:
        self._settings, self.found, self.values = settings, found, values_of(found)
        self.fields = useful_first(found.rules.fields, found.rows, found.rules.key)


def offers_at(source: Source, workspace: Workspace) -> list[Offer]:
    rules = source.rules()
    trial = PageTrial(workspace, source.request())
    first, *others = trial.offers(rules)
    is_several = isinstance(trial.request["url"], list)
    lacks = {"follow": True} if source.follow else {} if is_several else None
    return [Offer(trial, first, lacks=None), *(Offer(trial, each, lacks=lacks) for each in others)]


@dataclass
class Plan:
    schedule: str  # a duration, or a cron line
    alert: str
    condition: str
    destination: str

    def checked(self, name: str, offer: Offer) -> tuple[Offer, Settings]:
        """The offer as the condition needs it, and the whole watch. It blocks, and may raise."""
        offer = offer.suited_to(self.condition) if self.condition else offer
        settings = self._settings(offer)
        # Not the destination, which is faulty until it is typed in full. Saving checks it.
        watch_from(name, {key: value for key, value in settings.items() if key != "notify"})
        return offer, settings

    def _settings(self, offer: Offer) -> Settings:
        if self.alert == "a condition" and not self.condition:
            raise EntryError(f"give a condition, such as {example_condition(offer.kept_rules)}")
        alerts = {"new records": [{"when": "added"}], "a condition": [{"where": self.condition}]}
        added = {
            **entries.schedule(self.schedule),
            "alerts": alerts.get(self.alert),
            "notify": self.destination and [entries.destination(self.destination)],
        }
        return offer.trial.request | {k: v for k, v in added.items() if v} | offer.settings()
