"""A `where` expression, checked against a watch's fields and evaluated on its records."""

import re
from collections.abc import Iterable, Mapping
from decimal import Decimal
from functools import lru_cache
from itertools import pairwise
from typing import TypeAlias

from islm_watch.config.conditions.engine import compile_regexp, evaluate, sql_number
from islm_watch.config.conditions.sql import (
    PAST_SCOPES,
    ConditionError,
    Token,
    bind_fields,
    exact_sql,
    tokenize,
)
from islm_watch.config.problems import closest
from islm_watch.identity import Values
from islm_watch.rules.tree import PRODUCT_FIELDS, RuleTree
from islm_watch.serial import to_json
from islm_watch.values.model import FieldType, Value

__all__ = ["Condition", "ConditionError", "Fields", "check_where", "condition", "fields_of"]

# A type is None while it is yet to be inferred, and for a `many` field, which is a JSON array.
Fields: TypeAlias = Mapping[str, FieldType | None]

_NUMERIC = ("number", "price")
_ORDERING = ("<", "<=", ">", ">=", "between")
_NO_COLUMN = re.compile("no such column: (.*)")
_KEYWORD = re.compile(r'near "(\w+)": syntax error')


class NotNumericError(ConditionError):
    """A field that is no number is compared with one."""

    def __init__(self, message: str, field: str) -> None:
        super().__init__(message)
        self.field = field


class Condition:
    """`names` are the fields that it reads. Without `fields`, any name is taken for one."""

    def __init__(self, where: str, fields: Fields | None) -> None:
        self.where = where
        self._open = fields is None
        self._fields = dict(fields or {})
        self._slots: list[tuple[str, str]] = []  # each parameter's column and scope
        try:
            self._sql = self._compile(tokenize(where))
        except ConditionError as error:
            raise self._failure(error) from error
        self.names = tuple(dict.fromkeys(self._field_of(column) for column, _ in self._slots))
        self.past = [(scope, column) for column, scope in self._slots if scope in PAST_SCOPES]

    def matches(
        self, values: Values, old: Values | None = None, past: Mapping[str, Values] | None = None
    ) -> bool:
        """`old` is the whole record before; None for one that was not there. `past` is by scope."""
        sources = {"": values, "old": old or {}, **(past or {})}
        parameters = [_parameter(sources.get(scope, {}).get(name)) for name, scope in self._slots]
        try:
            return bool(evaluate(self._sql, parameters))
        except ConditionError as error:
            raise self._failure(error) from error

    def reads_any(self, columns: Iterable[str]) -> bool:
        return any(self._field_of(column) in self.names for column in columns)

    def _failure(self, error: ConditionError) -> ConditionError:
        shown = self.where if len(self.where) <= 80 else self.where[:79] + "…"
        message = f"where `{shown}`: {error}"
        if isinstance(error, NotNumericError):
            return NotNumericError(message, error.field)
        return ConditionError(message)

    def _compile(self, tokens: list[Token]) -> str:
        for before, token in pairwise(tokens):
            if before.syntax == "regexp" and token.kind == "string":
                compile_regexp(token.content)
        while True:
            known = set(self._fields)
            sql = f"SELECT ({exact_sql(list(bind_fields(tokens, self._resolve)))}) IS TRUE"
            try:
                evaluate(sql, [None] * len(self._slots))
            except ConditionError as error:
                # SQLite tells which word it misses, or stumbles over: `order` may be a field.
                found = _NO_COLUMN.match(str(error)) or (self._open and _KEYWORD.match(str(error)))
                if not found or found[1] in known:
                    raise
                self._adopt(found[1])
            else:
                self._check_types(tokens)
                return sql

    def _resolve(self, name: str, scope: str, certain: bool) -> str | None:
        if (column := self._column(name)) is None:
            if not certain:
                return None
            column = self._adopt(name)
        kind = self._fields.get(column)
        if scope in ("lowest", "highest") and kind not in (*_NUMERIC, "date", None):
            raise ConditionError(f"{column} is {kind}, which has no {scope} value")
        if (column, scope) not in self._slots:
            self._slots.append((column, scope))
        parameter = f"?{self._slots.index((column, scope)) + 1}"
        if kind is None:
            return parameter
        return f"CAST({parameter} AS {'NUMERIC' if kind in _NUMERIC else 'TEXT'})"

    def _column(self, name: str) -> str | None:
        priced = [field for field, kind in self._fields.items() if kind in ("price", None)]
        columns = [*self._fields, *(f"{field}_currency" for field in priced)]
        if name in columns:
            return name
        return next((column for column in columns if column.casefold() == name.casefold()), None)

    def _field_of(self, column: str) -> str:
        return column if column in self._fields else column.removesuffix("_currency")

    def _adopt(self, name: str) -> str:
        if self._open:
            self._fields[name] = None
            return name
        raise ConditionError(_unknown(name, list(self._fields)))

    def _check_types(self, tokens: list[Token]) -> None:
        """Text compares letter by letter, so that "100" would be less than 20."""
        for left, middle, right in zip(tokens, tokens[1:], tokens[2:], strict=False):
            name, other = (right, left) if left.kind == "number" else (left, right)
            if middle.syntax not in _ORDERING or other.kind != "number" or name.kind == "string":
                continue
            kind = self._fields.get(self._column(name.content) or "")
            if kind == "date":
                raise ConditionError("write a date in quotes, as in '2026-03-01'")
            if kind is not None and kind not in _NUMERIC:
                raise NotNumericError(
                    f"{name.content} is {kind}, not a number; give it `type: number` or `price`",
                    self._column(name.content) or name.content,
                )


def condition(where: str, fields: Fields, *, in_alert: bool = False) -> Condition:
    """Compiled once for each set of fields. Raises `ConditionError`."""
    compiled = _compiled(where, tuple(fields.items()))
    if compiled.past and not in_alert:
        raise ConditionError(f"`{compiled.past[0][0]}.` can be used only in an alert's `where`")
    return compiled


def check_where(where: str, fields: Fields | None) -> None:
    """Raise `ConditionError` if it is faulty. While the fields are unknown, its syntax alone."""
    _compiled(where, None if fields is None else tuple(fields.items()))


def fields_of(rules: RuleTree) -> dict[str, FieldType | None]:
    return {field.name: None if field.many else field.type for field in rules.fields}


def fields_for_alerts(rules: RuleTree) -> dict[str, FieldType | None]:
    """A product that is sold out may show no price yet, and one in stock may not say so."""
    return {**PRODUCT_FIELDS, **fields_of(rules)} if rules.is_product else fields_of(rules)


@lru_cache(maxsize=1024)
def _compiled(where: str, fields: tuple[tuple[str, FieldType | None], ...] | None) -> Condition:
    return Condition(where, None if fields is None else dict(fields))


def _unknown(name: str, fields: list[str]) -> str:
    close = closest(name, fields)
    hint = f"did you mean {close}?" if close else "text goes in 'quotes'"
    return f"there is no field {name} ({hint}); the fields are {', '.join(fields)}"


def _parameter(value: Value) -> object:
    if isinstance(value, list):
        return to_json(value)
    return sql_number(Decimal(value)) if isinstance(value, Decimal | int) else value
