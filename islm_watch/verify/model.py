"""What verified runs taught about a watch, and the verdict on one more run."""

from collections import Counter
from collections.abc import Iterable, Mapping
from datetime import datetime
from math import sqrt
from typing import Literal, TypeAlias
from zlib import crc32

from msgspec import Struct, field

from islm_watch.identity import Record

Shares: TypeAlias = dict[str, float]  # a distribution: the shares add up to at most 1
Digests: TypeAlias = str  # a set of texts, as their short digests joined

MASS = 3  # records that make an event a mass event, when the same befalls them all
_DIGEST = 5  # hexadecimal digits
_KEPT = 24  # entries of one distribution
_NEGLIGIBLE = 0.005


class FieldProfile(Struct, frozen=True, omit_defaults=True):
    """One field's data features. The first three are the paper's H, A and I."""

    hyperlink: float = 0.0  # H: the share of values that are links
    annotation: str | None = None  # A: the label beside the value, or its column header
    kinds: Shares = {}  # I: what the values are (text, number, price, date, url, ...)
    fill: float = 0.0  # the share of records that have a value
    unique: float = 0.0  # distinct values among the filled
    length: float = 0.0  # the median, in characters
    characters: Shares = {}  # letters, digits, spaces, punctuation, ...
    patterns: Shares = {}  # token patterns, such as "Aa 9, 9"
    low: float | None = None  # the range of numbers
    high: float | None = None
    markup: Shares = {}  # the tags, classes and attributes around the values
    least_fill: float = 0.0  # the lowest in any verified run
    readable: float = 1.0  # the share of values that read as the field's type
    roles: Shares = {}  # what a figure is marked as: a former price, an instalment, ...
    pieces: float = 1.0  # the text nodes that one value is made of
    hits: float = 1.0  # how many values the path finds in one record
    place: float = 0.0  # how far into its record a value stands, from 0 to 1
    link_text: str | None = None  # for a link: the field whose text it is wrapped around
    layouts: Digests = ""  # of the markup around its values, the latest first
    lineages: Digests = ""  # on a one-record page: of the elements that it has stood in
    rivals: Digests = ""  # and of those in which its path finds other things' values


class Frame(Struct, frozen=True, omit_defaults=True):
    """The page around the records."""

    title: str = ""
    texts: Digests = ""
    size: int = 0  # characters of text on the whole page
    container: str | None = None  # XPath of the element that holds the records
    distances: dict[str, int] = {}  # of a one-record page's fields from its headline
    ending: Digests = ""  # of its last texts
    is_closed: bool | None = None  # the document ends with a closing tag; None if not yet known
    language: str | None = None


class Fingerprint(Struct, frozen=True, omit_defaults=True):
    """A list as it last verified."""

    blocks: str = ""  # a digest of each record's markup, with spaces between them
    reading: str = ""  # a digest of the rules, and of the rows that they read in those blocks
    allowance: int = 0  # records that may yet come or go before the columns are measured again
    tags: str = ""  # a digest of the page's tags
    is_fast: bool | None = None  # whether lxml's parser reads those tags aright; None if untried


class Habit(Struct, frozen=True, omit_defaults=True):
    """How a mined column has been changing."""

    is_noise: bool = False
    returns: int = 0  # checks in a row in which its values went back to earlier ones
    rises: int = 0  # and in which its figures only went up
    left: Digests = ""  # of the values that records had before, with their keys


class Profile(Struct, frozen=True, omit_defaults=True):
    runs: int = 0  # the verified runs that taught it
    count: float = 0.0  # the usual number of records
    fields: dict[str, FieldProfile] = {}
    markup: Shares = {}  # the words that name the records and their containers
    passed_over: float = 0.0  # blocks like the records that the rule does not take
    skipped: float = 0.0  # blocks that the rule takes and finds blank
    frame: Frame = Frame()
    fingerprint: Fingerprint = field(default=Fingerprint(), name="imprint")  # its stored name
    parts: Digests = ""  # of the kinds of element in the records
    others: Digests = ""  # of the lineages of the blocks passed over
    pages: tuple[int, ...] = ()  # the records on each page, where the list has several
    empty_notes: Digests = ""  # of what the page said when the user accepted it as empty
    read_at: datetime | None = None  # when the records were last read: "in 2 days" counts from it
    withheld: dict[str, dict[str, Record]] = {}  # each lost field's last values, by record key
    habits: dict[str, Habit] = {}
    is_returned_to: bool = False  # the site has come back to this design before


class Finding(Struct, frozen=True, omit_defaults=True):
    """A feature that moved."""

    field: str | None  # None for the list as a whole
    feature: str
    message: str  # in plain words, with the value before and now
    severity: Literal["fail", "doubt"] = "fail"
    displaced: bool = False  # the field's last values still stand elsewhere in their records


class Verdict(Struct, frozen=True):
    findings: list[Finding]
    observed: Profile  # this run alone, to show beside the learned profile

    @property
    def passed(self) -> bool:
        return not self.failures

    @property
    def failures(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "fail"]


def shares_of(items: Iterable[str]) -> Shares:
    return normalised(Counter(items))


def normalised(weights: Mapping[str, float]) -> Shares:
    total = sum(weights.values())
    largest = sorted(weights.items(), key=lambda item: (-item[1], item[0]))[:_KEPT]
    return {name: round(w / total, 3) for name, w in largest if w > _NEGLIGIBLE * total}


def overlap(one: Shares, other: Shares) -> float:
    """1 for equal distributions, 0 for those with nothing in common."""
    return sum(min(share, other[name]) for name, share in one.items() if name in other)


def cosine(one: Shares, other: Shares) -> float:
    shared = sum(share * other[name] for name, share in one.items() if name in other)
    return shared and shared / sqrt(
        sum(s * s for s in one.values()) * sum(s * s for s in other.values())
    )


def blended(old: Shares, new: Shares, rate: float) -> Shares:
    return normalised({n: (1 - rate) * old.get(n, 0) + rate * new.get(n, 0) for n in old | new})


def commonest(shares: Shares) -> str:
    return max(shares, key=shares.__getitem__, default="")


def digest_of(text: str) -> str:
    return f"{crc32(text.encode(errors='replace')):08x}"[:_DIGEST]


def digests(texts: Iterable[str]) -> Digests:
    return "".join(dict.fromkeys(map(digest_of, texts)))


def split(joined: Digests) -> list[str]:
    return [joined[start : start + _DIGEST] for start in range(0, len(joined), _DIGEST)]


def merged(new: Digests, old: Digests, most: int) -> Digests:
    """Beyond `most`, those that were seen longest ago are forgotten."""
    return "".join(list(dict.fromkeys(split(new + old)))[:most])
