"""Gather what a check needs from earlier ones."""

import sqlite3

from islm_watch.check.model import EARLIER_VERSIONS, RECENTLY_GONE, Learned, Memory
from islm_watch.rules.tree import RuleTree, RuleVersion
from islm_watch.serial import from_json
from islm_watch.store.database import Database
from islm_watch.store.records import current_records, gone_records
from islm_watch.store.versions import last_version
from islm_watch.verify.model import Profile

# The active version, then the others by how lately they were in use.
_VERSIONS = """
SELECT number, rules, origin, spec_digest, profile FROM rule_versions v
JOIN watches w ON w.id = v.watch_id
LEFT JOIN profiles p ON p.watch_id = v.watch_id AND p.version = v.number
WHERE v.watch_id = ? AND NOT rolled_back
ORDER BY number = w.rule_version DESC, left_run DESC LIMIT ?
"""


def recall(db: Database, watch_id: int) -> Memory:
    with db.snapshot():
        versions = [_learned(row) for row in db.rows(_VERSIONS, [watch_id, 1 + EARLIER_VERSIONS])]
        if not versions:
            return Memory()
        active, *earlier = versions
        rejected = db.rows("SELECT fingerprint FROM rejections WHERE watch_id = ?", [watch_id])
        return Memory(
            active=active,
            earlier=[e for e in earlier if e.version.spec_digest == active.version.spec_digest],
            last_version=last_version(db, watch_id),
            rejected=[row[0] for row in rejected],
            records=current_records(db, watch_id),
            gone=gone_records(db, watch_id, RECENTLY_GONE),
        )


def _learned(row: sqlite3.Row) -> Learned:
    number, rules, origin, spec_digest, profile = row
    version = RuleVersion(number, from_json(rules, RuleTree), origin, spec_digest)
    return Learned(version, from_json(profile or "{}", Profile))
