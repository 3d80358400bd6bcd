"""Read a watch's repairs and rule versions. The decisions on them are in `review`."""

from collections.abc import Iterator
from typing import Literal, NamedTuple, TypedDict, cast

from msgspec.structs import asdict

from islm_watch.repair.model import BlockMatch, FieldEvidence, ListChoice, Repair
from islm_watch.rules.tree import RuleTree, RuleVersion
from islm_watch.service.workspace import Workspace
from islm_watch.store.repairs import State, StoredRepair, all_repairs, get_repair
from islm_watch.store.versions import StoredVersion, all_versions, get_version
from islm_watch.store.watches import WatchRow, find_watch, get_watch

__all__ = [
    "RepairJson",
    "StoredRepair",
    "VersionEntry",
    "find",
    "listed",
    "repair_json",
    "rule_versions",
    "version_in_effect",
]


class VersionEntry(NamedTuple):
    """In the order of its JSON."""

    watch: str
    version: int
    state: Literal["active", "earlier", "rolled back"]
    origin: str
    created_at: str
    rules: RuleTree


class ListJson(TypedDict):
    number: int
    rules: RuleTree
    record_count: int
    confidence: float
    samples: list[str]
    more: list[str]
    fewer: list[str]


class RepairJson(TypedDict):
    id: int
    watch: str
    at: str
    state: State
    decided_at: str | None
    from_version: int
    to_version: int | None
    cause: str
    summary: str
    source: str
    record_count: int
    confidence: float
    doubts: list[str]
    old_rules: RuleTree
    new_rules: RuleTree
    fields: list[FieldEvidence]
    blocks: list[BlockMatch]
    lists: list[ListJson]


def listed(
    workspace: Workspace, name: str | None = None, *, pending: bool = False
) -> Iterator[StoredRepair]:
    """Of one watch or of all, newest first."""
    with workspace.database() as db:
        found = all_repairs(db, get_watch(db, name).id if name else None)
        yield from (stored for stored in found if not pending or stored.state == "pending")


def find(workspace: Workspace, repair_id: int) -> StoredRepair:
    with workspace.database() as db:
        return get_repair(db, repair_id)


def rule_versions(
    workspace: Workspace, name: str, number: int | None = None, *, every: bool = False
) -> list[VersionEntry]:
    """The one with that number, else the active one; or `every` one, oldest first."""
    with workspace.database() as db:
        watch = get_watch(db, name)
        one = get_version(db, watch, number)
        return [_entry(watch, each) for each in (all_versions(db, watch.id) if every else [one])]


def version_in_effect(workspace: Workspace, name: str) -> RuleVersion | None:
    """None before the first check of the rules that the YAML now has."""
    with workspace.database() as db:
        row = find_watch(db, name)
        version = get_version(db, row, None).version if row and row.rule_version else None
    is_current = version and version.spec_digest == workspace.config().watch(name).spec.digest
    return version if is_current else None


def _entry(watch: WatchRow, stored: StoredVersion) -> VersionEntry:
    version = stored.version
    state: Literal["active", "earlier", "rolled back"]
    state = "active" if version.number == watch.rule_version else "earlier"
    if stored.rolled_back:
        state = "rolled back"
    return VersionEntry(
        watch.name, version.number, state, version.origin, stored.created_at, version.rules
    )


def repair_json(stored: StoredRepair, lists: list[ListChoice] | None = None) -> RepairJson:
    repair = stored.repair
    lists = repair.lists if lists is None else lists
    return {
        "id": stored.id,
        "watch": stored.watch,
        "at": stored.at,
        "state": stored.state,
        "decided_at": stored.decided_at,
        "from_version": repair.from_version,
        "to_version": stored.to_version,
        "cause": repair.cause,
        "summary": repair.summary,
        "source": repair.source,
        "record_count": repair.record_count,
        "confidence": _confidence(repair),
        "doubts": repair.doubts,
        "old_rules": repair.old_rules,
        "new_rules": repair.new_rules,
        "fields": repair.fields,
        "blocks": repair.blocks,
        "lists": [cast(ListJson, {"number": n, **asdict(c)}) for n, c in enumerate(lists, 1)],
    }


def _confidence(repair: Repair) -> float:
    """Without a search's estimate: sure of the user's rules and of clear evidence, else even."""
    if repair.confidence is not None:
        return repair.confidence
    return 0.5 if repair.doubts else 1.0
