"""One column of a list: where it is, and what each record has there."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, TypeAlias

from islm_watch.candidates.labels import annotation_of
from islm_watch.page.cells import Cell

Source: TypeAlias = Literal["element", "text node", "attribute", "link", "image", "part"]


@dataclass(eq=False)
class Column:
    path: str  # XPath from the block's head
    cells: list[Cell | None]  # one for each block
    source: Source
    cost: float = 0.0  # how brittle the path is
    regex: str | None = None
    attribute: str | None = None
    whole: "Column | None" = None  # the column that this is a part of
    filled: list[Cell] = field(init=False)
    texts: tuple[str | None, ...] = field(init=False)

    def __post_init__(self) -> None:
        self.filled = [cell for cell in self.cells if cell is not None]
        self.texts = tuple([None if cell is None else cell.text for cell in self.cells])

    @cached_property
    def annotation(self) -> str | None:
        return annotation_of(self.filled)

    @property
    def is_address(self) -> bool:
        return self.source in ("link", "image")
