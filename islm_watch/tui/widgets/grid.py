"""A table that fits its columns to the terminal and draws only the rows in sight.

Textual's DataTable measures every cell, which takes seconds for ten thousand rows.
"""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, TypeVar

from textual import events
from textual.binding import Binding, BindingType
from textual.content import Content
from textual.geometry import Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.style import Style
from textual.visual import Visual

from islm_watch.tui import layout
from islm_watch.tui.layout import Column
from islm_watch.tui.text import cell, fit, line, without_origin
from islm_watch.tui.theme import INFO, KEY, MUTED
from islm_watch.values.model import Value

Item = TypeVar("Item")

GUTTER = 1  # holds the cursor's mark, so that the cursor shows without colour
SIDE_STEP = 12
KEPT_ROWS = 500  # whose cells are kept, once they are made
MEASURED_ROWS = 60  # from the first in sight; columns then only widen as more rows are seen
NumberedRow = tuple[int, Sequence[Value]]


class Grid(ScrollView, Generic[Item], can_focus=True):
    COMPONENT_CLASSES: ClassVar[set[str]] = {"grid--cursor"}
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("up,k", "move(-1)", show=False),
        Binding("down,j", "move(1)", show=False),
        Binding("pageup", "page(-1)", show=False),
        Binding("pagedown", "page(1)", show=False),
        Binding("home,g", "jump(0)", show=False),
        Binding("end,G", "jump(-1)", show=False),
        Binding("left", "slide(-1)", show=False),
        Binding("right", "slide(1)", show=False),
        Binding("enter", "choose", show=False),
    ]
    ALLOW_SELECT = False

    @dataclass
    class Event(Message):
        grid: "Grid[Any]"

        @property
        def control(self) -> "Grid[Any]":
            return self.grid

    class Moved(Event):
        """The user put the cursor on another row."""

    class Chosen(Event):
        """Enter, or a click on the row under the cursor."""

    @dataclass
    class TitleClicked(Event):
        column: int

    def __init__(
        self,
        columns: Sequence[Column],
        cells: Callable[[Item], Sequence[Content]],
        identity: Callable[[Item], Hashable],
        *,
        id: str,
        empty: str = "",
    ) -> None:
        super().__init__(id=id)
        self.items: Sequence[Item] = ()
        self.cursor = 0
        self.empty = empty
        self._cells, self._identity = cells, identity
        self._made: dict[int, Sequence[Content]] = {}
        self._columns = list(columns)
        self._wanted = [0] * len(columns)
        self._widths = [0] * len(columns)

    @property
    def current(self) -> Item | None:
        return self.items[self.cursor] if self.items else None

    def show(self, items: Sequence[Item], columns: Sequence[Column] | None = None) -> None:
        """Replace the rows. The cursor stays on its item, if that is still there."""
        held = self.current
        self.items = items
        if columns is not None and list(columns) != self._columns:
            self._columns, self._wanted = list(columns), [0] * len(columns)
        before = self.cursor
        self.cursor = max(0, min(self.cursor, len(items) - 1))
        if held is not None:
            self.cursor = self._find(self._identity(held))
        self.redraw()
        if self.cursor != before:
            self._reveal_cursor()

    def redraw(self) -> None:
        """Call it when an item's cells may have changed."""
        self._made.clear()
        self._measure()

    def _measure(self) -> None:
        top = min(self.scroll_offset.y, max(0, len(self.items) - self._rows_in_sight))
        end = min(len(self.items), top + max(MEASURED_ROWS, self._rows_in_sight))
        sample = range(top, end if self.size.width else top)  # without a size, a resize is to come
        seen = layout.wanted_widths(self._columns, [self._cells_at(index) for index in sample])
        self._wanted = list(map(max, self._wanted, seen))
        room = self.size.width - GUTTER - self.styles.scrollbar_size_vertical
        self._widths = layout.share_width(self._columns, self._wanted, max(1, room))
        width = GUTTER + layout.total_width(self._widths) if self.items else 0
        self.virtual_size = Size(width, len(self.items) + self._header_height)
        self.refresh()

    def start_over(self, items: Sequence[Item]) -> None:
        """Rows of another subject: the cursor goes to the first."""
        self.show([])
        self.show(items)

    def point_at(self, identity: Hashable) -> None:
        self.cursor = self._find(identity)
        self._reveal_cursor()

    def action_move(self, rows: int) -> None:
        target = max(0, min(self.cursor + rows, len(self.items) - 1))
        if target != self.cursor:
            self.cursor = target
            self._reveal_cursor()
            self.post_message(self.Moved(self))

    def action_page(self, pages: int) -> None:
        self.action_move(pages * self._rows_in_sight)

    def action_jump(self, index: int) -> None:
        self.action_move(index % max(1, len(self.items)) - self.cursor)

    def action_slide(self, steps: int) -> None:
        self.scroll_relative(x=steps * SIDE_STEP, animate=False)

    def action_choose(self) -> None:
        if self.items:
            self.post_message(self.Chosen(self))

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if offset is None:
            return
        index = offset.y + self.scroll_offset.y - self._header_height
        if offset.y < self._header_height:
            self.post_message(self.TitleClicked(self, self._column_at(offset.x)))
        elif index == self.cursor:
            self.action_choose()
        elif index < len(self.items):
            self.action_move(index - self.cursor)

    def on_resize(self) -> None:
        self._measure()
        self._reveal_cursor()

    def watch_scroll_y(self, old_value: float, new_value: float) -> None:
        super().watch_scroll_y(old_value, new_value)
        self._measure()

    def render_line(self, y: int) -> Strip:
        index = y + self.scroll_offset.y - self._header_height
        if not self.items:
            return self._strip(" ", line(self.empty if y == 0 else "", MUTED), self.visual_style)
        if y < self._header_height:
            return self._header()
        if index >= len(self.items):
            return self._strip(" ", Content(), self.visual_style)
        cells = self._cells_at(index)
        if index == self.cursor:
            return self._row("▌", cells, self.get_visual_style("grid--cursor"))
        return self._row(" ", cells, self.visual_style)

    def _cells_at(self, index: int) -> Sequence[Content]:
        if index not in self._made:
            if len(self._made) > KEPT_ROWS:
                self._made.clear()
            self._made[index] = self._cells(self.items[index])
        return self._made[index]

    def _header(self) -> Strip:
        """Arrows at its ends tell of columns out of sight."""
        header = self._row(" ", layout.titles(self._columns), self.visual_style)
        width = self.scrollable_content_region.width
        left = "‹" if self.scroll_x > 0 else " "
        right = " ›" if self.scroll_x < self.max_scroll_x else ""
        ends = [
            self._rendered(Content.styled(end, KEY), self.visual_style) for end in (left, right)
        ]
        return Strip.join([ends[0], header.crop(1, width - len(right)), ends[1]])

    def _row(self, mark: str, cells: Sequence[Content], style: Style) -> Strip:
        return self._strip(mark, layout.row_text(self._columns, self._widths, cells), style)

    def _strip(self, mark: str, text: Content, style: Style) -> Strip:
        left = self.scroll_offset.x
        width = max(self.size.width + left, self.virtual_size.width, GUTTER + 1)
        whole = Content.styled(mark, INFO) + fit(text, width - GUTTER)
        return self._rendered(whole, style).crop(left, left + self.size.width)

    def _rendered(self, text: Content, style: Style) -> Strip:
        width = text.cell_length
        return Visual.to_strips(self, text, width, 1, style, pad=True)[0] if width else Strip([])

    @property
    def _header_height(self) -> int:
        return int(any(column.title for column in self._columns))

    @property
    def _rows_in_sight(self) -> int:
        return max(1, self.scrollable_content_region.height - self._header_height)

    def _find(self, identity: Hashable) -> int:
        found = (i for i, item in enumerate(self.items) if self._identity(item) == identity)
        return next(found, self.cursor)

    def _column_at(self, x: int) -> int:
        x += self.scroll_offset.x - GUTTER
        ends = (layout.total_width(self._widths[: i + 1]) for i in range(len(self._widths)))
        return next((i for i, end in enumerate(ends) if x < end), len(self._widths) - 1)

    def _reveal_cursor(self) -> None:
        top = max(min(self.scroll_offset.y, self.cursor), self.cursor - self._rows_in_sight + 1)
        if self.size.height:
            self.scroll_to(y=top, animate=False)
        self.refresh()


class PreviewTable(Grid[NumberedRow]):
    def __init__(self, *, id: str) -> None:
        super().__init__([], _cells, lambda row: row[0], id=id)

    def present(self, names: Sequence[str], rows: Sequence[Sequence[Value]]) -> None:
        columns = [Column(name, 16 if index else 28) for index, name in enumerate(names)]
        self.show(list(enumerate(rows)) if names else [], columns)


def _cells(row: NumberedRow) -> list[Content]:
    return [cell(without_origin(value)) for value in row[1]]
