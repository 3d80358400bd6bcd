"""Gather what a check needs from earlier ones."""

from msgspec import Raw

from islm_watch.check.model import EARLIER_VERSIONS, RECENTLY_GONE, Memory
from islm_watch.serial import from_json, to_json
from islm_watch.store.database import Database
from islm_watch.store.records import current_records_json, gone_records_json
from islm_watch.store.versions import last_version

# The active version, then the others of the same YAML by how lately they were in use.
_VERSIONS = """
SELECT number, rules, origin, spec_digest, ifnull(profile, '{}') FROM rule_versions v
JOIN watches w ON w.id = v.watch_id
LEFT JOIN profiles p ON p.watch_id = v.watch_id AND p.version = v.number
WHERE v.watch_id = ? AND NOT rolled_back
ORDER BY number = w.rule_version DESC, left_run DESC LIMIT ?
"""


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
            }
        )


def _learned(number: int, rules: str, origin: str, spec_digest: str, profile: str) -> object:
    version = {"number": number, "rules": Raw(rules), "origin": origin, "spec_digest": spec_digest}
    return {"version": version, "profile": Raw(profile)}
