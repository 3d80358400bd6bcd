"""The clean, named and typed fields of a list."""

from collections.abc import Sequence
from dataclasses import dataclass

from islm_watch.mining.block import Block
from islm_watch.mining.column_model import Column
from islm_watch.mining.columns import align_columns
from islm_watch.mining.field_cells import element_of
from islm_watch.mining.field_choice import choose_columns
from islm_watch.mining.field_markup import unit_of
from islm_watch.mining.field_names import name_columns
from islm_watch.mining.field_parts import split_column, typed_parts
from islm_watch.mining.field_volatility import is_volatile
from islm_watch.page.tree import Page
from islm_watch.values.infer import infer_type
from islm_watch.values.model import FieldType

MOST_FIELDS = 40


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
    language = page.language
    columns = choose_columns(align_columns(page, blocks, parts=False), blocks)
    types = _typed(columns, language)
    fullest = set(sorted(types, key=lambda column: -len(column.filled))[:MOST_FIELDS])
    types = {column: kind for column, kind in types.items() if column in fullest}
    return [
        MinedField(name, c.path, c.regex, types[c], c.texts, is_volatile(c, types[c], language))
        for c, name in name_columns(types).items()
    ]


def _typed(columns: list[Column], language: str | None) -> dict[Column, FieldType]:
    types: dict[Column, FieldType] = {}
    for column in columns:
        kind = _type_of(column, language)
        for part in split_column(column) if kind == "text" else [column]:
            types[part] = kind if part is column else _type_of(part, language)
    # A list that seems to have no date or no price may have it in the middle of a text.
    if "date" not in types.values() and "price" not in types.values():
        for column in [column for column, kind in types.items() if kind == "text"]:
            for part in typed_parts(column):
                if (kind := _type_of(part, language)) not in types.values():
                    types[part] = kind
    return types


def _type_of(column: Column, language: str | None) -> FieldType:
    if column.is_address:
        return "url" if column.source == "link" else "image"
    kind = infer_type(column.texts, language)
    if kind == "number" and element_of(column.filled[0]).tag == "time":
        return "text"  # "3.29" is a day
    return "number" if kind == "text" and unit_of(column) else kind
