"""Rule versions with their profiles, the last verdict, and what a check recalls of them."""

import sqlite3
from functools import lru_cache
from typing import NamedTuple

from msgspec import Raw
from msgspec.structs import replace

from islm_watch.check.model import EARLIER_VERSIONS, RECENTLY_GONE, Memory
from islm_watch.rules.spec import WRITTEN, RuleSpec
from islm_watch.rules.tree import RuleTree, RuleVersion
from islm_watch.serial import from_json, to_json
from islm_watch.store.database import Database
from islm_watch.store.errors import NotStoredError
from islm_watch.store.reach import reach_json
from islm_watch.store.records import current_records_json, gone_records_json
from islm_watch.store.watches import WatchRow
from islm_watch.verify.model import FieldProfile, Profile, Verdict

_SELECT = """SELECT number, rules, origin, spec_digest, created_at, rolled_back
    FROM rule_versions WHERE watch_id = ?"""
# The active version, then the others of the same YAML by how lately they were in use.
_VERSIONS = """
SELECT number, rules, origin, spec_digest, ifnull(profile, '{}') FROM rule_versions v
JOIN watches w ON w.id = v.watch_id
LEFT JOIN profiles p ON p.watch_id = v.watch_id AND p.version = v.number
WHERE v.watch_id = ? AND NOT rolled_back
ORDER BY number = w.rule_version DESC, left_run DESC LIMIT ?
"""


class StoredVersion(NamedTuple):
    version: RuleVersion
    created_at: str
    rolled_back: bool


def all_versions(db: Database, watch_id: int) -> list[StoredVersion]:
    """Oldest first."""
    return [_stored(row) for row in db.rows(f"{_SELECT} ORDER BY number", [watch_id])]


def get_version(db: Database, watch: WatchRow, number: int | None = None) -> StoredVersion:
    """The active version by default. Raises `NotStoredError`."""
    if watch.rule_version is None:
        raise NotStoredError(f"{watch.name} has no rules yet: no check of it has succeeded")
    wanted = watch.rule_version if number is None else number
    if row := db.row(f"{_SELECT} AND number = ?", [watch.id, wanted]):
        return _stored(row)
    last = last_version(db, watch.id)
    raise NotStoredError(f"{watch.name} has no rule version {number}; the newest is {last}")


def last_version(db: Database, watch_id: int) -> int:
    return db.value("SELECT max(number) FROM rule_versions WHERE watch_id = ?", [watch_id]) or 0


def save_version(db: Database, watch_id: int, version: RuleVersion, at: str) -> None:
    db.execute(
        """INSERT INTO rule_versions (watch_id, number, created_at, origin, spec_digest, rules)
        VALUES (?, ?, ?, ?, ?, ?)
        ON CONFLICT (watch_id, number) DO UPDATE SET rules = excluded.rules""",
        [watch_id, version.number, at, version.origin, version.spec_digest, to_json(version.rules)],
    )


def load_profile(db: Database, watch_id: int, version: int | None) -> Profile | None:
    query = "SELECT profile FROM profiles WHERE watch_id = ? AND version = ?"
    text = db.value(query, [watch_id, version])
    return None if text is None else from_json(text, Profile)


def save_profile(db: Database, watch_id: int, version: int, profile: Profile) -> None:
    db.execute(
        "INSERT INTO profiles VALUES (?, ?, ?)"
        " ON CONFLICT (watch_id, version) DO UPDATE SET profile = excluded.profile",
        [watch_id, version, to_json(profile)],
    )


def last_verdict(db: Database, watch_id: int) -> Verdict | None:
    text = db.value("SELECT verdict FROM verdicts WHERE watch_id = ?", [watch_id])
    return None if text is None else from_json(text, Verdict)


def forget_verdict(db: Database, watch_id: int) -> None:
    db.execute("DELETE FROM verdicts WHERE watch_id = ?", [watch_id])


def save_verdict(
    db: Database, watch_id: int, verdict: Verdict, rules: RuleTree | None, version: int | None
) -> None:
    """A field that this check did not measure keeps its last measurements."""
    seen = verdict.observed
    names = [rule.name for rule in rules.live_fields] if rules else []
    if set(names) - seen.fields.keys() and not verdict.findings:
        fields = _last_sound_fields(db, watch_id, version) | seen.fields
        seen = replace(seen, fields={name: fields[name] for name in names if name in fields})
    db.execute(
        "INSERT INTO verdicts VALUES (?, ?)"
        " ON CONFLICT (watch_id) DO UPDATE SET verdict = excluded.verdict",
        [watch_id, to_json(Verdict(verdict.findings, seen))],
    )


def _last_sound_fields(db: Database, watch_id: int, version: int | None) -> dict[str, FieldProfile]:
    """After a first check or a repair, only the profile has measured the rules now in force."""
    last = last_verdict(db, watch_id)
    sound = last.observed if last and not last.findings else load_profile(db, watch_id, version)
    return sound.fields if sound else {}


def load_rules(db: Database, watch_id: int, version: int | None) -> RuleTree | None:
    query = "SELECT rules FROM rule_versions WHERE watch_id = ? AND number = ?"
    text = db.value(query, [watch_id, version])
    return None if text is None else parse_rules(text)


def rules_of(db: Database, watch_id: int) -> RuleTree | None:
    """The active rules, if the watch has any yet."""
    active = db.value("SELECT rule_version FROM watches WHERE id = ?", [watch_id])
    return load_rules(db, watch_id, active)


@lru_cache(maxsize=256)
def parse_rules(text: str) -> RuleTree:
    return from_json(text, RuleTree)


def _stored(row: sqlite3.Row) -> StoredVersion:
    number, rules, origin, spec_digest, created_at, rolled_back = row
    version = RuleVersion(number, from_json(rules, RuleTree), origin, spec_digest)
    return StoredVersion(version, created_at, bool(rolled_back))


def recall(db: Database, watch_id: int) -> Memory:
    return from_json(recall_json(db, watch_id), Memory)


def recall_json(db: Database, watch_id: int) -> str:
    """Joined from the stored JSON without decoding it, which is left to whoever runs the check."""
    with db.snapshot():
        rows = db.execute(_VERSIONS, [watch_id, 1 + EARLIER_VERSIONS]).fetchall()
        if not rows:
            return "{}"
        active, *earlier = (
            _learned(*r) for r in rows if r["spec_digest"] == rows[0]["spec_digest"]
        )
        rejected = db.execute("SELECT fingerprint FROM rejections WHERE watch_id = ?", [watch_id])
        return to_json(
            {
                "active": active,
                "earlier": earlier,
                "last_version": last_version(db, watch_id),
                "rejected": [row[0] for row in rejected],
                "records": Raw(current_records_json(db, watch_id)),
                "gone": Raw(gone_records_json(db, watch_id, RECENTLY_GONE)),
                "reach": Raw(reach_json(db, watch_id)),
            }
        )


def _learned(number: int, rules: str, origin: str, spec_digest: str, profile: str) -> object:
    version = {"number": number, "rules": Raw(rules), "origin": origin, "spec_digest": spec_digest}
    return {"version": version, "profile": Raw(profile)}


def with_xpath_digests(db: Database) -> set[str]:
    """The watches whose active rules bear a digest of XPath, as all of release 0.1.0 do."""
    query = """SELECT name FROM watches
        JOIN rule_versions ON watch_id = id AND number = rule_version
        WHERE spec_digest NOT LIKE ?"""
    return {row[0] for row in db.execute(query, [f"{WRITTEN}%"])}


def redigest(db: Database, watch: WatchRow, spec: RuleSpec) -> None:
    """Give the active rules, and all of their descent, the digest of the spec they came from."""
    active = get_version(db, watch).version.spec_digest
    versions = (stored.version for stored in all_versions(db, watch.id))
    if any(version.spec_digest == active and spec.is_source_of(version) for version in versions):
        db.execute(
            "UPDATE rule_versions SET spec_digest = ? WHERE watch_id = ? AND spec_digest = ?",
            [spec.digest, watch.id, active],
        )
