"""An empty, private SQLite database in which a `where` runs: read-only and bounded."""

import operator
import re
import sqlite3
import threading
import unicodedata
from collections.abc import Callable, Sequence
from decimal import Decimal
from functools import lru_cache, partial
from typing import Any

from islm_watch.config.conditions.sql import ConditionError

MAX_STEPS = 1_000_000  # of SQLite's machine, for one record; an ordinary condition takes twenty
MAX_TEXT_BYTES = 25_000_000  # of any value; above the largest page
REGEXP_SECONDS = 1.0  # for one value; only runaway backtracking comes near it

_ARITHMETIC = {
    "exact_add": operator.add,
    "exact_subtract": operator.sub,
    "exact_multiply": operator.mul,
    "exact_divide": operator.truediv,
    "exact_remainder": operator.mod,
}
_LEADING_NUMBER = re.compile(r"\s*[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)")
_ALLOWED = (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_READ)


class _Connection(sqlite3.Connection):
    def __del__(self) -> None:
        self.close()  # when its thread ends; Python 3.13 would warn of it


class _Engine(threading.local):
    """One connection a thread."""

    def __init__(self) -> None:
        self.complaint: str | None = None  # sqlite3 drops the message of a function's error
        connection = sqlite3.connect(":memory:", factory=_Connection, check_same_thread=False)
        self.connection = connection
        connection.execute("SELECT * FROM json_each('[]')")  # its first use counts as a write
        connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, MAX_TEXT_BYTES)
        connection.set_authorizer(_authorize)
        define = partial(connection.create_function, deterministic=True)
        define("like", 2, _like)
        define("like", 3, _like)
        define("regexp", 2, self._regexp)
        define("lower", 1, lambda text: text if text is None else str(text).lower())
        define("upper", 1, lambda text: text if text is None else str(text).upper())
        define("exact_number", 1, float)
        for name, operation in _ARITHMETIC.items():
            define(name, 2, partial(_calculate, operation))

    def run(self, sql: str, parameters: Sequence[object]) -> Any:
        self.complaint = None
        steps = iter(range(MAX_STEPS // 1000))
        self.connection.set_progress_handler(lambda: next(steps, None) is None, 1000)
        try:
            return self.connection.execute(sql, parameters).fetchone()[0]
        except (sqlite3.Error, ValueError, OverflowError) as error:
            raise ConditionError(self.complaint or _in_plain_words(str(error))) from error

    def _regexp(self, pattern: object, text: object) -> bool | None:
        if pattern is None or text is None:
            return None
        try:
            return bool(compile_regexp(str(pattern)).search(str(text), timeout=REGEXP_SECONDS))
        except TimeoutError:
            self.complaint = f"the pattern {pattern!r} takes too long"
            raise
        except ConditionError as error:
            self.complaint = str(error)
            raise


@lru_cache(maxsize=1)
def _engine() -> _Engine:
    return _Engine()


def evaluate(sql: str, parameters: Sequence[object]) -> Any:
    return _engine().run(sql, parameters)


def _authorize(action: int, *_: str | None) -> int:
    return sqlite3.SQLITE_OK if action in _ALLOWED else sqlite3.SQLITE_DENY


def _in_plain_words(message: str) -> str:
    if message == "interrupted":
        return "it takes too long"
    if "not authorized" in message:
        return "it may only read the record's fields"
    if message in ('near ")": syntax error', "incomplete input"):
        return "it is incomplete"
    if message.startswith(('near "CAST"', 'near "exact_', 'near "?')):
        return "an operator is missing between two values"
    return message


@lru_cache(maxsize=256)
def compile_regexp(pattern: str) -> Any:
    import regex  # here, because few conditions need it and it is slow to import

    try:
        return regex.compile(pattern)
    except (regex.error, RecursionError, OverflowError) as error:
        raise ConditionError(f"{pattern!r} is no regular expression: {error}") from error


def _like(pattern: object, text: object, escape: object = None) -> bool | None:
    if pattern is None or text is None:
        return None
    return _compile_like(str(pattern), escape).fullmatch(_fold(str(text))) is not None


def _fold(text: str) -> str:
    """Without regard to case, to width, or to how an accent is encoded."""
    return unicodedata.normalize("NFKC", text).casefold()


@lru_cache(maxsize=256)
def _compile_like(pattern: str, escape: object) -> re.Pattern[str]:
    pieces = [""]  # what stands between the % signs
    characters = iter(unicodedata.normalize("NFC", pattern))
    for character in characters:
        if character == escape:
            pieces[-1] += re.escape(_fold(next(characters, "")))
        elif character == "%":
            pieces.append("")
        else:
            pieces[-1] += "." if character == "_" else re.escape(_fold(character))
    if len(pieces) == 1:
        return re.compile(pieces[0], re.DOTALL)
    # Each inner piece takes its first place and keeps it, so nothing backtracks.
    inner = "".join(f"(?>.*?{piece})" for piece in pieces[1:-1])
    return re.compile(f"{pieces[0]}{inner}.*{pieces[-1]}", re.DOTALL)


def _calculate(
    operation: Callable[[Decimal, Decimal], Decimal], a: object, b: object
) -> float | None:
    if a is None or b is None:
        return None
    try:
        return sql_number(operation(_decimal(a), _decimal(b)))
    except ArithmeticError:
        return None  # as SQLite answers a division by zero


def _decimal(value: object) -> Decimal:
    if isinstance(value, int | float):
        return Decimal(repr(value))
    leading = _LEADING_NUMBER.match(str(value))
    return Decimal(leading.group() if leading else 0)


def sql_number(number: Decimal) -> int | float:
    """A whole number stays whole, so that a long identifier keeps its digits."""
    return int(number) if number == number.to_integral() and abs(number) < 2**63 else float(number)
