"""What happened to one record between two checks."""

from typing import Literal, TypeAlias

from msgspec import Struct

from islm_watch.identity.record import Raw, Values

ChangeKind: TypeAlias = Literal["added", "changed", "removed", "returned"]


class Change(Struct, frozen=True):
    kind: ChangeKind
    key: str
    values: Values  # the whole record now; a removed record's last values
    raw: Raw
    old: Values = {}  # only the fields that differ, for `changed` and `returned`
    old_raw: Raw = {}
    slid_off: bool = False  # removed only because newer records pushed it off a rolling list
