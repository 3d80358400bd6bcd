"""A repair with one field pointed elsewhere by the user. Pure."""

from msgspec.structs import replace

from islm_watch.page.document import Document
from islm_watch.page.parse import parse
from islm_watch.repair.correct import correct_by_example, point_field
from islm_watch.repair.model import ColumnChoice, FieldEvidence, Repair
from islm_watch.rules.extract import extract
from islm_watch.rules.tree import RuleTree
from islm_watch.runner.adoption import ReviewError

SAMPLES = 3  # values shown as evidence


def corrected(
    repair: Repair,
    documents: list[Document],
    field: str,
    example: str | None,
    choice: ColumnChoice | None,
    active_version: int | None,
) -> Repair:
    """The other fields stay as the repair has them."""
    names = [rule.name for rule in repair.new_rules.fields]
    if field not in names:
        raise ReviewError(f"there is no field {field}; the fields are {', '.join(names)}")
    if choice:
        rules, reason = point_field(repair.new_rules, field, choice), "you chose this column"
    elif example:
        rules = correct_by_example(documents, repair.new_rules, field, example)
        reason = f"you gave the example {example!r}"
    else:
        raise ReviewError(f"give an example of {field}, or choose a column for it")
    builds_on_it = active_version != repair.from_version
    return replace(
        repair,
        summary=f"{field} was corrected by hand",
        source="user",
        from_version=active_version or repair.from_version,
        old_rules=repair.new_rules if builds_on_it else repair.old_rules,
        new_rules=rules,
        fields=_with_evidence(repair, field, _samples(documents, rules, field), reason),
        blocks=[],
        doubts=[],
    )


def _samples(documents: list[Document], rules: RuleTree, field: str) -> list[str]:
    texts = extract([parse(document) for document in documents], rules).texts(field)
    if not texts:
        raise ReviewError(f"that gives no value for {field} on the stored page")
    return texts[:SAMPLES]


def _with_evidence(repair: Repair, field: str, after: list[str], why: str) -> list[FieldEvidence]:
    evidence = {item.field: item for item in repair.fields}
    known = evidence.get(field) or FieldEvidence(field, "moved", [], [], 0.0, 0.0, [])
    evidence[field] = replace(known, decision="moved", after=after, reasons=[why])
    return list(evidence.values())
