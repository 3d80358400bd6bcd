"""What the user asked for: the starting point of a watch's rules."""

from hashlib import blake2b

from msgspec import Struct

from islm_watch.serial import to_json
from islm_watch.values.model import FieldType


class FieldSpec(Struct, frozen=True, omit_defaults=True):
    """A field given by a path or by an example."""

    name: str
    path: str | None = None  # XPath from the record's element
    example: str | None = None
    type: FieldType | None = None
    regex: str | None = None
    many: bool = False
    required: bool = False


class RuleSpec(Struct, frozen=True, omit_defaults=True):
    """With no records and no fields, the main list is mined. All selectors are XPath."""

    records: str | None = None
    fields: tuple[FieldSpec, ...] = ()
    key: tuple[str, ...] = ()
    within: str | None = None
    exclude: tuple[str, ...] = ()
    text: bool = False
    locale: str | None = None

    @property
    def digest(self) -> str:
        """Changes exactly when the user edits the rules."""
        return blake2b(to_json(self).encode(), digest_size=8).hexdigest()
