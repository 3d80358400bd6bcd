"""The clean, named and typed fields of a list."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from islm_watch.mining.block import Block
from islm_watch.mining.column_model import Column
from islm_watch.mining.column_parts import parts_of
from islm_watch.mining.columns import align_columns
from islm_watch.mining.field_choice import choose_columns
from islm_watch.mining.field_markup import unit_of
from islm_watch.mining.field_names import name_columns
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
    types = {column: _type_of(column, language) for column in columns}
    fullest = set(sorted(types, key=lambda column: -len(column.filled))[:MOST_FIELDS])
    types = {column: kind for column, kind in types.items() if column in fullest}
    return [
        MinedField(name, c.path, c.regex, types[c], c.texts, is_volatile(c, types[c], language))
        for c, name in name_columns(types).items()
    ]


def _type_of(column: Column, language: str | None) -> FieldType:
    if column.is_address:
        return "url" if column.source == "link" else "image"
    kind = infer_type(column.texts, language)
    return "number" if kind == "text" and unit_of(column) else kind
