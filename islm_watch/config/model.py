"""The config as typed values. Strings still hold their `${NAME}` references."""

from pathlib import Path
from typing import Literal

from msgspec import Struct

from islm_watch.check.reach import Follow
from islm_watch.config.problems import UnknownWatchError
from islm_watch.config.request import Request
from islm_watch.config.schedule import DAY, HOUR, Cron
from islm_watch.identity import ChangeKind
from islm_watch.rules.spec import RuleSpec


class Schedule(Struct, frozen=True):
    """Exactly one of the two is set."""

    every: float | None = None  # seconds
    cron: Cron | None = None


class Destination(Struct, frozen=True, omit_defaults=True):
    kind: Literal["apprise", "webhook", "command"]
    url: str = ""  # apprise and webhook
    headers: dict[str, str] = {}  # webhook
    argv: tuple[str, ...] = ()  # command
    cwd: str | None = None  # command: the folder of its config file
    timeout: float | None = None  # seconds for one attempt; None leaves it to the sender


class Alert(Struct, frozen=True, omit_defaults=True):
    when: tuple[ChangeKind, ...] = ()  # empty for `where` alone
    where: str | None = None
    notify: tuple[Destination, ...] = ()  # if any, they replace the watch's for this alert
    urgent: bool = False  # it passes `digest` and `quiet`


class QuietHours(Struct, frozen=True):
    """Minutes after midnight. `end` is the earlier one where they span it."""

    start: int
    end: int


class Dedupe(Struct, frozen=True):
    group: str
    by: tuple[str, ...]


class Template(Struct, frozen=True, omit_defaults=True):
    """The wording of a message; None stands for the built-in one."""

    title: str | None = None
    line: str | None = None  # for one change


class Health(Struct, frozen=True, omit_defaults=True):
    enabled: bool = True
    failures: int = 3  # unavailable checks in a row before an alert; one or two are a flaky site
    remind: float | None = DAY  # seconds between reminders; None for no reminders
    urgent: bool = False  # they pass `digest` and `quiet`


class Watch(Struct, frozen=True):
    """Two watches are equal exactly when their settings are."""

    name: str
    request: Request
    spec: RuleSpec = RuleSpec()
    schedule: Schedule = Schedule(every=HOUR)
    enabled: bool = True
    tags: tuple[str, ...] = ()
    timezone: str | None = None  # an IANA name; None is the machine's zone
    repair: Literal["auto", "ask", "off"] = "auto"
    ignore: tuple[str, ...] = ()
    notify: tuple[Destination, ...] = ()
    alerts: tuple[Alert, ...] = ()
    template: Template = Template()
    health: Health = Health()
    feed: str | None = None  # the absolute path of an Atom file to keep current
    digest: Schedule | None = None
    quiet: QuietHours | None = None
    dedupe: Dedupe | None = None
    keep_pages: bool = False  # the page of each check with changes
    follow: Follow | None = None


class Listen(Struct, frozen=True):
    host: str
    port: int


class Retention(Struct, frozen=True):
    """Seconds to keep each; the evidence of a repair is kept for ever."""

    runs: float = 30 * DAY
    pages: float = 90 * DAY  # a watch can stay broken over a long holiday


class Settings(Struct, frozen=True):
    """The top-level settings, which hold for all watches."""

    workers: int | None = None  # None: one a core
    concurrency: int | None = None  # None leaves it to the daemon
    browser: str | None = None
    broker: str | None = None
    listen: Listen | None = None
    api_token: str | None = None  # without one, the listener has no API
    retention: Retention = Retention()


class Place(Struct, frozen=True):
    file: Path
    line: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


class Config(Struct, frozen=True):
    path: Path  # the file or folder
    watches: dict[str, Watch] = {}  # by name as written, in the order written
    settings: Settings = Settings()
    places: dict[str, Place] = {}  # where each watch is written

    def find(self, name: str) -> Watch | None:
        """The watch of that name, without regard to case."""
        if name in self.watches:
            return self.watches[name]
        folded = name.casefold()
        return next((w for w in self.watches.values() if w.name.casefold() == folded), None)

    def watch(self, name: str) -> Watch:
        found = self.find(name)
        if found is None:
            raise UnknownWatchError(name, self.watches)
        return found
