"""Print data: as a table that fits the terminal, or in a format for programs."""

import io
import os
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

import click

from islm_watch.cli.table import table_lines
from islm_watch.store.export_formats import (
    WRITERS,
    ExportError,
    Table,
    export_to_file,
    write_table,
)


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
