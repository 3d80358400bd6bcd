"""A verdict, with the profile that it was judged by."""

from collections.abc import Sequence
from dataclasses import dataclass

from islm_watch.service.live import (
    Database,
    StoredRepair,
    WatchRow,
    all_repairs,
    last_verdict,
    load_profile,
    rules_of,
)
from islm_watch.verify.model import FieldProfile, Finding, Profile, Verdict

WHOLE_LIST = "(the list)"


@dataclass
class Verification:
    """Its subjects are the list as a whole, then each field."""

    learned: Profile | None = None
    verdict: Verdict | None = None
    lost: Sequence[str] = ()
    note: str = ""  # which run this is, where that is not plain

    @property
    def subjects(self) -> list[str]:
        profiles = [p for p in (self.learned, self.verdict and self.verdict.observed) if p]
        names = [*(name for profile in profiles for name in profile.fields), *self.lost]
        return [WHOLE_LIST, *dict.fromkeys(names)] if profiles else []

    @property
    def first_of_note(self) -> str:
        """What failed, else what is in doubt, else the first field."""
        flagged = [subject for subject in self.subjects if self.findings(subject)]
        flagged.sort(key=lambda subject: all(f.severity != "fail" for f in self.findings(subject)))
        return next(iter(flagged + self.subjects[1:]), WHOLE_LIST)

    def findings(self, subject: str) -> list[Finding]:
        field = None if subject == WHOLE_LIST else subject
        return [f for f in (self.verdict.findings if self.verdict else ()) if f.field == field]

    def sides(self, name: str) -> tuple[FieldProfile | None, FieldProfile | None]:
        """What was learned of a field, and what this run saw."""
        return (
            self.learned.fields.get(name) if self.learned else None,
            self.verdict.observed.fields.get(name) if self.verdict else None,
        )


def last_verification(db: Database, row: WatchRow) -> Verification:
    with db.snapshot():
        verdict, rules = last_verdict(db, row.id), rules_of(db, row.id)
        repair = next(all_repairs(db, row.id), None)
        if repair and repair.to_version == row.rule_version and repair.verdict == verdict:
            return verification_before(db, repair)
        learned = load_profile(db, row.id, row.rule_version)
    is_earlier = row.status == "unavailable" or (row.failures and (not verdict or verdict.passed))
    note = f"The last check did not get this far: {row.reason}" if is_earlier else ""
    if learned and not verdict and not note:
        note = "Learned from the first check. The next page that differs is verified against it."
    return Verification(learned, verdict, rules.lost_fields if rules else (), note)


def verification_before(db: Database, stored: StoredRepair) -> Verification:
    version = stored.repair.from_version
    note = f"The run that led to repair {stored.id}, as rules v{version} read it."
    return Verification(load_profile(db, stored.watch_id, version), stored.verdict, note=note)
