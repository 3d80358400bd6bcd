"""The clean, named and typed fields of a list."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from islm_watch.candidates.contour import Block
from islm_watch.candidates.labels import header_of
from islm_watch.mining.column_model import Column
from islm_watch.mining.columns import align_columns
from islm_watch.mining.field_cells import element_of, fill
from islm_watch.mining.field_choice import choose_columns
from islm_watch.mining.field_markup import unit_of
from islm_watch.mining.field_names import name_columns
from islm_watch.mining.field_noise import TELLING_ATTRIBUTES
from islm_watch.mining.field_parts import around_a_value, split_column
from islm_watch.mining.field_volatility import is_volatile
from islm_watch.mining.table_grid import grid_columns
from islm_watch.page.cells import first_cells
from islm_watch.page.selectors import evaluate
from islm_watch.page.tree import Page
from islm_watch.values.infer import infer_type
from islm_watch.values.model import FieldType

MOST_FIELDS = 40
_ADDRESS_TYPES: dict[str, FieldType] = {"link": "url", "image": "image"}
_ROUNDS = 3
_CROWDED = 14  # fields; about what a preview can show


@dataclass(frozen=True)
class MinedField:
    name: str
    path: str  # XPath from the block's head
    regex: str | None
    type: FieldType
    texts: tuple[str | None, ...]  # one for each block
    volatile: bool  # a counter, rank or relative time


def choose_fields(page: Page, blocks: Sequence[Block]) -> list[MinedField]:
    """The title and its link first, then the rest in reading order."""
    if not blocks:
        return []
    language = page.language
    types = _fewer(_typed(_proven_columns(page, blocks), language))
    names = name_columns(types)
    # "Weekly notes 2026-03-01" is a title today, and the next one need not hold a date.
    types |= {c: "text" for c, name in names.items() if name == "title" and types[c] == "date"}
    return [
        MinedField(name, c.path, c.regex, types[c], c.texts, is_volatile(c, types[c], language))
        for c, name in names.items()
    ]


def _proven_columns(page: Page, blocks: Sequence[Block]) -> list[Column]:
    """Alignment foresees what each path reads. Where it erred, choose again on the facts."""
    columns = grid_columns(page, blocks) or align_columns(
        page, blocks, parts=False, attributes=TELLING_ATTRIBUTES
    )
    read: dict[Column, Column] = {}
    for _ in range(_ROUNDS):
        chosen = choose_columns(columns, blocks)
        read |= {column: _as_read(page, blocks, column) for column in chosen if column not in read}
        if all(read[column] is column for column in chosen):
            break
        columns = [now for column in columns if (now := read.get(column, column)).filled]
    return [read[column] for column in chosen if read[column].filled]


def _as_read(page: Page, blocks: Sequence[Block], column: Column) -> Column:
    if _leads_to_its_cells(blocks, column):
        return column
    kind = _ADDRESS_TYPES.get(column.source, "text")
    heads = (block[0] for block in blocks)
    read = replace(column, cells=first_cells(heads, column.path, kind, None, page.base_url))
    return column if read.texts == column.texts else read


def _leads_to_its_cells(blocks: Sequence[Block], column: Column) -> bool:
    """Where the path finds the very elements that were aligned, their texts need no reading."""
    if column.source == "text node":
        return False
    path = column.path.removesuffix(f"/@{column.attribute}")
    found = [next(iter(evaluate(path, block[0])), None) for block in blocks]
    return found == [cell and cell.element for cell in column.cells]


def _typed(columns: list[Column], language: str | None) -> dict[Column, FieldType]:
    types: dict[Column, FieldType] = {}
    for column in columns:
        kind = _type_of(column, language)
        for part in split_column(column) if kind == "text" else [column]:
            types[part] = kind if part is column else _type_of(part, language)
    # A list that seems to have no date or no price may have it in the middle of a text.
    if "date" not in types.values() and "price" not in types.values():
        found = (around_a_value(column) for column, kind in types.items() if kind == "text")
        types |= {part: _type_of(part, language) for part in next(filter(None, found), [])}
    return types


def _fewer(types: dict[Column, FieldType]) -> dict[Column, FieldType]:
    """A crowded card loses its occasional badges first; a table keeps all its columns."""
    spare = [
        c
        for c in types
        if types[c] == "text" and fill(c) < 0.5 and not header_of(c.filled[0].element)
    ]
    dropped = sorted(spare, key=fill)[: max(0, len(types) - _CROWDED)]
    kept = sorted((c for c in types if c not in dropped), key=lambda c: -fill(c))[:MOST_FIELDS]
    return {column: kind for column, kind in types.items() if column in kept}


def _type_of(column: Column, language: str | None) -> FieldType:
    if column.is_address:
        return _ADDRESS_TYPES[column.source]
    kind = infer_type(column.texts, language)
    if kind == "number" and element_of(column.filled[0]).tag == "time":
        return "text"  # "3.29" is a day
    return "number" if kind == "text" and unit_of(column) else kind
