"""The user's decisions on repairs, for the commands and the dashboard alike."""

from collections.abc import Callable, Mapping

from msgspec.structs import replace

from islm_watch.alerts.describe import record_title
from islm_watch.config.model import Config, Watch
from islm_watch.identity import Record
from islm_watch.page.parse import parse
from islm_watch.page.text import visible_text
from islm_watch.repair.model import ColumnChoice
from islm_watch.rules.spec import RuleSpec
from islm_watch.rules.tree import RuleTree
from islm_watch.service.adoption import Adoption, adopt
from islm_watch.service.commit import commit, including_records
from islm_watch.service.corrections import Answer, Corrector, page_to_judge
from islm_watch.service.feeds import write_feed
from islm_watch.service.model import Report, ReviewError
from islm_watch.service.repairs import find
from islm_watch.service.watches import migrate_digests
from islm_watch.service.workspace import Workspace
from islm_watch.store import repairs
from islm_watch.store.database import Database, stamp
from islm_watch.store.locks import FileLocks
from islm_watch.store.pages import StoredPage, newest_answer
from islm_watch.store.records import current_records
from islm_watch.store.repairs import StoredRepair, get_repair
from islm_watch.store.rollback import Rollback, roll_back
from islm_watch.store.versions import all_versions, get_version
from islm_watch.store.views import refresh_view
from islm_watch.store.watches import WatchRow, get_watch


def approve(workspace: Workspace, repair_id: int) -> Report:
    """Put a pending repair into effect, and read the pages that were kept meanwhile."""

    def adoption(db: Database) -> Adoption:
        stored = _pending(db, repair_id)
        repair = stored.repair.approved()
        return Adoption(repair.new_rules, page_to_judge(db, stored), repair.summary, repair)

    return _decide(workspace, find(workspace, repair_id).watch, adoption)


def reject(workspace: Workspace, repair_id: int) -> None:
    """Turn a pending repair down. It is not proposed again."""
    with workspace.database() as db, db.transaction():
        stored = _pending(db, repair_id)
        repairs.decide(db, repair_id, "rejected", stamp())
        repairs.reject_rules(db, stored.watch_id, stored.repair.new_rules.fingerprint)
        repairs.forget_proposal(db, stored)


def correct(
    workspace: Workspace,
    repair_id: int,
    field: str,
    example: str | None = None,
    choice: ColumnChoice | int | None = None,
) -> Report:
    return correct_fields(workspace, repair_id, {field: choice or example or ""})


def correct_fields(workspace: Workspace, repair_id: int, answers: Mapping[str, Answer]) -> Report:
    """Point fields of a repair elsewhere, all at once, and apply it."""

    def adoption(db: Database) -> Adoption:
        stored = get_repair(db, repair_id)
        in_effect = _is_in_effect(stored, get_watch(db, stored.watch))
        corrector = Corrector.of(workspace, db, stored)
        repair = corrector.with_fields(answers)
        if not in_effect:
            return Adoption(repair.new_rules, corrector.page, repair.summary, repair)
        assert stored.to_version is not None
        repair = replace(repair, from_version=stored.to_version, old_rules=stored.repair.new_rules)
        wrong = list(map(corrector.field_named, answers))
        return Adoption(repair.new_rules, corrector.page, repair.summary, repair, corrected=wrong)

    return _decide(workspace, find(workspace, repair_id).watch, adoption)


def correct_list(
    workspace: Workspace, repair_id: int, number: int | None = None, within: str | None = None
) -> Report:
    """Apply a repair with another list: by its number, or by the XPath of its region.

    A repair that is in effect is rolled back first, since what it reported was of the wrong list.
    """
    config = workspace.config()
    with workspace.database() as db:
        stored = get_repair(db, repair_id)
        watch = config.watch(stored.watch)
        _is_in_effect(stored, get_watch(db, watch.name))
        corrector = Corrector.of(workspace, db, stored)
        repair = corrector.with_region(within) if within else corrector.with_list(number or 1)

        def adoption(db: Database) -> Adoption:
            page = page_to_judge(db, get_repair(db, repair_id))
            return Adoption(repair.new_rules, page, repair.summary, repair)

        with db.transaction():
            row = get_watch(db, watch.name)
            if _is_in_effect(stored, row):
                if repair.new_rules == stored.repair.new_rules:
                    raise ReviewError(f"{watch.name} reads that list already")
                roll_back(db, row, repair.from_version, stamp())
            report = _try(db, config, watch, adoption)
        assert report is not None  # nobody else could write meanwhile
        write_feed(db, watch, changed=True)
        return including_records(db, report)


def accept(workspace: Workspace, name: str) -> Report:
    """Say that what the rules read on the flagged page is right."""

    def adoption(db: Database) -> Adoption:
        row = get_watch(db, name)
        if row.status not in ("broken", "degraded"):
            raise ReviewError(f"{row.name} is {row.status}, so it has no flagged data to accept")
        rules = _flagged_rules(db, row, workspace.config().watch(name).spec)
        page = newest_answer(db, row.id)
        has_moved = row.pending_repair or _still_shows(page, current_records(db, row.id), rules)
        return Adoption(rules, page, "accepted as right", may_be_empty=not has_moved)

    return _decide(workspace, name, adoption)


def rollback(workspace: Workspace, name: str, to: int | None = None) -> Rollback:
    with workspace.database() as db, db.transaction():
        row = get_watch(db, name)
        done = roll_back(db, row, to, stamp())
        refresh_view(db, row.id)
        return done


def _decide(workspace: Workspace, name: str, adoption: Callable[[Database], Adoption]) -> Report:
    """A check may be waiting long for its site, so its lock is taken only if one got in first."""
    config = workspace.config()
    watch = config.watch(name)
    with workspace.database() as db:
        migrate_digests(db, [watch])
        report = _try(db, config, watch, adoption)
        while report is None:
            with FileLocks(db.path).held(get_watch(db, name).id):
                report = _try(db, config, watch, adoption)
        write_feed(db, watch, bool(report.changes))
        return including_records(db, report)


def _try(
    db: Database, config: Config, watch: Watch, adoption: Callable[[Database], Adoption]
) -> Report | None:
    revision = get_watch(db, watch.name).revision
    chosen = adoption(db)
    task, performed = adopt(db, watch, chosen)
    if task.revision != revision:
        return None
    with db.transaction():
        report = commit(db, watch, task, performed, config.settings.retention)
        if report and not report.trusted:
            raise ReviewError(f"{watch.name} would still be broken: {report.reason}")
        if report:
            repairs.allow_rules(db, task.watch_id, chosen.rules.fingerprint)
        if report and report.repair_id:
            repairs.decide(db, report.repair_id, "approved", report.checked_at)
    return report


def _pending(db: Database, repair_id: int) -> StoredRepair:
    stored = get_repair(db, repair_id)
    if stored.state == "pending":
        return stored
    hint = ""
    if stored.state in ("applied", "approved"):
        hint = f"; `islm-watch rollback {stored.watch}` undoes a repair"
    raise ReviewError(f"repair {repair_id} is not pending: it was {stored.state}{hint}")


def _is_in_effect(stored: StoredRepair, row: WatchRow) -> bool:
    """Raises where the watch has moved on, so that the repair is no longer one to build on."""
    if stored.to_version == row.rule_version:
        return True
    if stored.repair.from_version != row.rule_version:
        raise ReviewError(
            f"repair {stored.id} is out of date: {row.name} is on rule version {row.rule_version}"
        )
    return False


def _still_shows(page: StoredPage, records: list[Record], rules: RuleTree) -> bool:
    """Whether most records are on the page. If the rules miss them, the list is not empty."""
    shown = " ".join(visible_text(parse(document).body) for document in page.documents)
    titles = [record_title(record.raw, rules).removesuffix("…") for record in records]
    return 2 * sum(title in shown for title in titles if title) > len(titles)


def _flagged_rules(db: Database, row: WatchRow, spec: RuleSpec) -> RuleTree:
    """Lost fields are read again if nothing else has moved; after a redesign they are given up.

    There, a field's old path might find anything, and the user has seen none of it.
    """
    rules = get_version(db, row).version.rules
    if row.status != "degraded":
        return rules
    whole = replace(rules, fields=tuple(replace(field, lost=False) for field in rules.fields))
    if whole.fingerprint in {v.version.rules.fingerprint for v in all_versions(db, row.id)}:
        return whole
    selected = {field.name for field in spec.fields if field.path}
    if named := [name for name in rules.lost_fields if name in selected or name in rules.key]:
        raise ReviewError(
            f"the page no longer has {', '.join(named)}; to do without, edit the watch's `fields` "
            f"(`islm-watch rules {row.name}` shows the selectors that work now)"
        )
    return replace(rules, fields=tuple(rules.live_fields))
