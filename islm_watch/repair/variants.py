"""A field may stand in another place in a few records. Their known values say where.

Unlike tracing, this needs only one such record to be known, and its value may be in a new format.
"""

from msgspec.structs import replace

from islm_watch.mining.column_model import Column
from islm_watch.repair.fit import Fit, Table, read_column
from islm_watch.repair.known_values import likeness

_MOST_PLACES = 3  # beyond the first; more would describe this page, not its design
_PATHS_TRIED = 4


def cover_variants(table: Table, fit: Fit) -> None:
    """Widen the fit's path with alternatives that fill its gaps and disturb nothing else."""
    if fit.rule.regex or fit.rule.type in ("url", "image"):
        return
    for _ in range(_MOST_PLACES):
        gaps = [
            i
            for i, cell in enumerate(fit.column.cells)
            if cell is None and _was_filled(table, fit, i)
        ]
        fillers = [(_filled(table, fit, column, gaps), column) for column in table.columns if gaps]
        ranked = sorted((f for f in fillers if f[0]), key=lambda f: (-f[0], f[1].cost))
        if not any(_widen(table, fit, column, gaps) for _, column in ranked[:_PATHS_TRIED]):
            return


def _was_filled(table: Table, fit: Fit, index: int) -> bool:
    record = table.records[index]
    return record is not None and bool(record.raw.get(fit.rule.name))


def _filled(table: Table, fit: Fit, column: Column, gaps: list[int]) -> int:
    if column.regex or column.source not in ("element", "text node"):
        return 0
    known = ((table.records[index], column.texts[index]) for index in gaps)
    return sum(
        bool(record and text and likeness(fit.rule, record, text) == 1) for record, text in known
    )


def _widen(table: Table, fit: Fit, column: Column, gaps: list[int]) -> bool:
    rule = replace(fit.rule, path=f"{fit.rule.path} | {column.path}")
    wider = Column(rule.path, read_column(table.case.page, table.heads, rule), fit.column.source)
    changed = [i for i, text in enumerate(wider.texts) if text != fit.column.texts[i]]
    if not changed or _filled(table, fit, wider, gaps) < len(changed):
        return False
    fit.rule, fit.column = rule, wider
    return True
