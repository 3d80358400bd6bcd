"""Print data, as a table that fits the terminal or in a format for programs, and show progress."""

import io
import os
import shutil
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Self, TextIO

import click

from islm_watch.cli.table import table_lines
from islm_watch.tables import WRITERS, ExportError, Table, export_to_file, write_table

DELAY = 0.5  # seconds before the line appears, so that a quick command leaves no flicker
REDRAW = 0.1
BAR_WIDTH = 24
_SPINNER = "|/-\\"
_ERASE = "\r\x1b[K"


def format_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Adds `format` and `output`, which `print_table` takes."""
    choices = click.Choice(["table", *WRITERS], case_sensitive=False)
    file = click.Path(dir_okay=False, path_type=Path)
    command = click.option(
        "-o", "--output", type=file, help="Write to this .csv, .json or .jsonl file."
    )(command)
    return click.option("--format", type=choices, help="A table by default.")(command)


def print_table(
    table: Table, format: str | None, output: Path | None, *, empty: str, wrap: bool = False
) -> None:
    """`empty` is what to say instead of a table without rows."""
    if output and format == "table":
        raise click.UsageError("--output takes --format csv, json or jsonl")
    if output:
        export_to_file(table, output, format)
    elif format in WRITERS:
        with standard_output(data=True) as file:
            write_table(table, format, file)
    else:
        rows = ([column.value(item) for column in table.shown] for item in table.items)
        lines = table_lines([column.name for column in table.shown], rows, screen_width(), wrap)
        if (header := next(lines, None)) is None:
            click.echo(empty, err=True)
            return
        with standard_output() as file:
            click.echo(click.style(header, bold=True), file)
            file.writelines(line + "\n" for line in lines)


@contextmanager
def standard_output(*, data: bool = False) -> Iterator[TextIO]:
    """Data is UTF-8 whatever the locale. A reader that has had enough, as `head`, is no error."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        if data:
            sys.stdout.reconfigure(encoding="utf-8", newline="")
        else:
            sys.stdout.reconfigure(errors="replace")
    try:
        yield sys.stdout
        sys.stdout.flush()
    except OSError as error:
        # Python flushes once more as it exits, which would fail again, aloud.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if not isinstance(error, BrokenPipeError):
            raise ExportError(f"cannot write the output: {error.strerror}") from error


def screen_width() -> int | None:
    """None for a pipe or a file, where nothing needs cutting."""
    return shutil.get_terminal_size().columns if sys.stdout.isatty() else None


class Progress:
    """Use in a `with` block, and print only while it is `hidden`. With no total, it spins."""

    def __init__(self, label: str, total: int = 0) -> None:
        self._label = label
        self._total = total
        self._done = 0
        self._drawn = False
        self._screen = threading.Lock()
        self._finished = threading.Event()
        self._drawer = threading.Thread(target=self._draw_until_finished, daemon=True)

    def __enter__(self) -> Self:
        if sys.stderr.isatty():
            self._drawer.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._finished.set()
        if self._drawer.is_alive():
            self._drawer.join()
        self._erase()

    def advance(self) -> None:
        self._done += 1

    @contextmanager
    def hidden(self) -> Iterator[None]:
        with self._screen:
            self._erase()
            yield

    def _draw_until_finished(self) -> None:
        started = time.monotonic()
        pause = DELAY
        while not self._finished.wait(pause):
            pause = REDRAW
            with self._screen:
                self._drawn = True
                _write(_ERASE + self._line(time.monotonic() - started))

    def _line(self, seconds: float) -> str:
        line = f"{_SPINNER[int(seconds / REDRAW) % len(_SPINNER)]} {self._label}"
        if self._total > 1:
            bar = "#" * (BAR_WIDTH * self._done // self._total)
            line += f" [{bar:.<{BAR_WIDTH}}] {self._done:,}/{self._total:,}"
        return f"{line} {seconds:.0f}s"

    def _erase(self) -> None:
        if self._drawn:
            self._drawn = False
            _write(_ERASE)


def _write(text: str) -> None:
    sys.stderr.write(text)
    sys.stderr.flush()
