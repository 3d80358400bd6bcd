"""What a check knows of a watch with several addresses, or one that follows its records."""

from collections.abc import Iterable
from hashlib import blake2b
from urllib.parse import urlsplit

from msgspec import Struct

from islm_watch.identity import Record
from islm_watch.rules.spec import FieldSpec
from islm_watch.serial import to_json
from islm_watch.verify.model import Profile

TRIES = 3  # checks at which a record's page is asked for, before its alert goes out without it
_MOST_NAMED = 3  # addresses in a reason
_USUAL_PORTS = (None, 80, 443)


class Follow(Struct, frozen=True, omit_defaults=True):
    """The `follow` setting. With no fields, they are found by comparing several pages."""

    link: str = "link"
    fields: tuple[FieldSpec, ...] = ()
    again: float | None = None  # seconds after which a page is read anew
    limit: int = 50  # pages a check
    hosts: tuple[str, ...] = ()  # beside the watch's own

    @property
    def digest(self) -> str:
        """Changes exactly when the user edits what is read."""
        return blake2b(to_json((self.link, self.fields)).encode(), digest_size=8).hexdigest()


class Visit(Struct, frozen=True, omit_defaults=True):
    """Where one record stands with its page."""

    read_at: int = 0  # seconds since the epoch; 0 if it has never been read
    tried_at: int = 0
    due: bool = False
    failures: int = 0  # checks in a row
    held: bool = False  # its alert waits for the page
    lacks: tuple[str, ...] = ()  # fields that had no working rule when it was read


class Following(Struct, frozen=True, omit_defaults=True):
    """What is remembered of the records' pages. Their rules are the rule tree's followed fields."""

    digest: str = ""  # of the `Follow` that the fields descend from
    fingerprint: str = ""  # of the fields that the visits were made with
    profile: Profile = Profile()
    visits: dict[str, Visit] = {}  # by the key of each current record
    absences: dict[str, int] = {}  # for each field, the pages in a row that lacked it
    notices: int = 0  # checks in a row at which the pages showed a notice in place of their records


class Progress(Struct, frozen=True, omit_defaults=True):
    """What one check has done with its records' pages so far."""

    tried: list[str] = []  # addresses
    failures: dict[str, str] = {}  # by address
    # By key, the records whose held alert may go out, with the fields that it must do without.
    released: dict[str, list[str]] = {}
    filled: dict[str, list[str]] = {}  # by key, the fields that got their first value
    witnesses: list[str] | None = None  # known records' pages that were asked for as evidence
    evidence: list[str] = []  # the pages on which a repair was made
    note: str | None = None  # the list's own reason, which ours is added to


class Miss(Struct, frozen=True):
    """Why a record's page could not be had."""

    reason: str


class Address(Struct, frozen=True, omit_defaults=True):
    """What is remembered of one of several addresses."""

    version: int  # of the rules that read it; a product on sale may need other rules than the rest
    profile: Profile
    keys: list[str]  # of its records, in page order
    variants: list[Record] = []  # those that an address before it shows otherwise


class Reach(Struct, frozen=True, omit_defaults=True):
    addresses: dict[str, Address] = {}
    following: Following | None = None

    @property
    def waiting(self) -> set[str]:
        """The keys of the records whose page is still to come for the first time, or anew."""
        visits = self.following.visits.items() if self.following else ()
        return {key for key, v in visits if v.held or (v.due and not v.read_at)}

    @property
    def oldest_visit(self) -> int | None:
        """When the page that has waited longest was last asked for; 0 if one is due already."""
        visits = self.following.visits.values() if self.following else ()
        if any(visit.due for visit in visits):
            return 0
        return min((visit.tried_at for visit in visits if visit.tried_at), default=None)


def host_of(url: str) -> str:
    """With its port, unless that is the usual one. Empty for what is no web address."""
    try:
        parts = urlsplit(url)
        name, port = (parts.hostname or "").removeprefix("www."), parts.port
    except ValueError:
        return ""
    if parts.scheme not in ("http", "https"):
        return ""
    return name if port in _USUAL_PORTS else f"{name}:{port}"


class Hosts(Struct, frozen=True):
    """Those whose pages may be followed."""

    own: frozenset[str]
    named: tuple[str, ...] = ()  # with no port, any is allowed; `*.` takes in the subdomains

    @classmethod
    def of(cls, urls: Iterable[str], follow: Follow) -> "Hosts":
        return cls(frozenset(map(host_of, urls)), follow.hosts)

    def allow(self, url: str) -> bool:
        if not (host := host_of(url)):
            return False
        name = (urlsplit(url).hostname or "").removeprefix("www.")
        return host in self.own or any(
            named in (host, name) or (named[0] == "*" and f".{name}".endswith(named[1:]))
            for named in self.named
        )


def failures_in_words(failures: dict[str, str], addresses: int) -> str:
    """`failures` has the reason for each address that failed, of so many."""
    reasons = set(failures.values())
    if len(failures) == addresses and len(reasons) == 1:
        return reasons.pop() if addresses == 1 else f"all {addresses} addresses: {reasons.pop()}"
    named = [f"{address}: {reason}" for address, reason in failures.items()]
    more = f"; and {len(named) - _MOST_NAMED} more" if len(named) > _MOST_NAMED else ""
    return "; ".join(named[:_MOST_NAMED]) + more
