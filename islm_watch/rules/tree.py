"""The rule tree: records, then fields."""

from collections.abc import Collection, Iterable
from hashlib import blake2b
from typing import Literal, TypeAlias

from msgspec import Struct
from msgspec.structs import replace

from islm_watch.page.tree import FormatName
from islm_watch.serial import to_json
from islm_watch.values.model import FieldType, ValueFormat

Origin: TypeAlias = Literal["selectors", "example", "mined", "repair", "correction"]
# Where a field is read: in the list, on the record's own page, or it is the page's address.
Source: TypeAlias = Literal["list", "page", "address"]
PRODUCT_FIELDS: dict[str, FieldType] = {
    "name": "text",
    "price": "price",
    "availability": "availability",
}
NO_FORMAT = ValueFormat()  # this very object is left out of the JSON


class FieldRule(Struct, frozen=True, omit_defaults=True):
    name: str
    path: str  # XPath from the record's element
    type: FieldType
    regex: str | None = None
    many: bool = False
    required: bool = False
    format: ValueFormat = NO_FORMAT
    volatile: bool = False  # a counter, rank or relative time: stored, but never a change
    lost: bool = False  # no longer on the page, so read as null
    extra: bool = False  # mining took it along behind the useful columns; nobody asked for it
    source: Source = "list"  # for "page", the path starts at that page's <html>


class RuleTree(Struct, frozen=True, omit_defaults=True):
    """`records` is None where the page is one record, or with `text`, one record a paragraph."""

    records: str | None  # XPath from <html>, to the first element of each record
    fields: tuple[FieldRule, ...]
    key: tuple[str, ...] = ()
    within: str | None = None
    exclude: tuple[str, ...] = ()
    text: bool = False
    format: FormatName | None = None  # of the document; None for HTML and JSON

    @property
    def is_single(self) -> bool:
        return self.records is None and not self.text

    @property
    def is_product(self) -> bool:
        """Whether it has the fields that a product page gets, or some of them."""
        names = {field.name for field in self.fields_from("list")}
        return self.is_single and "name" in names and names <= PRODUCT_FIELDS.keys()

    @property
    def types(self) -> dict[str, FieldType]:
        """Of the fields that say which record this is, or what it is like now."""
        return {field.name: field.type for field in self.live_fields if not field.volatile}

    @property
    def live_fields(self) -> list[FieldRule]:
        return [field for field in self.fields if not field.lost]

    @property
    def lost_fields(self) -> list[str]:
        return [field.name for field in self.fields if field.lost]

    def without(self, lost: Collection[str]) -> "RuleTree":
        fields = (replace(f, lost=True) if f.name in lost else f for f in self.fields)
        return replace(self, fields=tuple(fields))

    def fields_from(self, source: Source) -> list[FieldRule]:
        return [field for field in self.fields if field.source == source]

    def with_fields_from(self, source: Source, fields: Iterable[FieldRule]) -> "RuleTree":
        """With these in place of the fields that it has from that source."""
        return replace(self, fields=(*(f for f in self.fields if f.source != source), *fields))

    @property
    def fingerprint(self) -> str:
        """The same for two trees that read a page alike; a rejection is remembered by it."""
        listed, followed = (
            [(f.name, f.path, f.regex) for f in self.live_fields if f.source == source]
            for source in ("list", "page")
        )
        parts = [[self.records, *listed], *([followed] if followed else [])]
        return "+".join(blake2b(to_json(p).encode(), digest_size=8).hexdigest() for p in parts)


class RuleVersion(Struct, frozen=True):
    number: int
    rules: RuleTree
    origin: Origin
    spec_digest: str  # of the RuleSpec that it descends from
