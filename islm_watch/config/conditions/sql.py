"""Turn a `where` expression into SQL whose fields are parameters and whose sums are exact.

SQLite still parses and evaluates it. This module only replaces names, and arithmetic, which in
binary floating point would find 0.99 less than 1.10 * 0.9.
"""

import re
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

from islm_watch.errors import IslmWatchError

MAX_LENGTH = 4000  # characters; room for a list of a few hundred names
PAST_SCOPES = ("lowest", "highest", "first", "alerted")  # like `old`, they stand before a field
MAX_DEPTH = 20  # of parentheses; SQLite's own parser gives up not far beyond

_TOKEN = re.compile(
    r"""(?P<space>\s+|--[^\n]*|/\*.*?\*/)
      | (?P<string>'(?:[^']|'')*+')
      | (?P<quoted>"(?:[^"]|"")*+"|`[^`]*`|\[[^\]]*\])
      | (?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?(?!\w))
      | (?P<word>\w+)
      | (?P<symbol>->>|->|<<|>>|<=|>=|<>|==|!=|\|\||[-+*/%<>=(),.&|~])""",
    re.VERBOSE | re.DOTALL,
)
_COMPARISONS = frozenset(
    {"<", "<=", ">", ">=", "=", "==", "!=", "<>", "like", "glob", "regexp", "is", "in", "between"}
)
_OPERATORS = _COMPARISONS | {"and", "or", "not", "escape", "isnull", "notnull"}
_CASE_WORDS = frozenset({"case", "when", "then", "else", "end"})
_QUERY_WORDS = frozenset({"select", "from", "where", "as", "distinct", "limit"})
# Whatever binds more loosely than + and -, and so ends a sum.
_LOOSE = _OPERATORS | _CASE_WORDS | _QUERY_WORDS | {",", "&", "|", "<<", ">>"}
_SUMS = {"+": "exact_add", "-": "exact_subtract"}
_PRODUCTS = {"*": "exact_multiply", "/": "exact_divide", "%": "exact_remainder"}


class ConditionError(IslmWatchError):
    """A `where` expression cannot be used."""


class Token(NamedTuple):
    kind: Literal["string", "quoted", "number", "word", "symbol", "field", "group"]
    text: str

    @property
    def syntax(self) -> str:
        """The token as a keyword or an operator, if it can be one."""
        return self.text.lower() if self.kind in ("word", "symbol") else ""

    @property
    def content(self) -> str:
        if self.kind not in ("string", "quoted"):
            return self.text
        return self.text[1:-1].replace(self.text[-1] * 2, self.text[-1])


# Given a name, its scope (such as `old`, or none), and whether it can only be a field: its SQL.
Resolver = Callable[[str, str, bool], str | None]


def tokenize(where: str) -> list[Token]:
    if len(where) > MAX_LENGTH:
        raise ConditionError(f"it is longer than {MAX_LENGTH} characters")
    tokens, position = [], 0
    while position < len(where):
        if not (found := _TOKEN.match(where, position)):
            raise ConditionError(_stray(where[position]))
        if found.lastgroup != "space":
            tokens.append(Token(found.lastgroup, found.group()))  # type: ignore[arg-type]
        position = found.end()
    if not tokens:
        raise ConditionError("it is empty")
    return tokens


def _stray(character: str) -> str:
    if character in "'\"`[":
        return f"a {character} is not closed"
    if character in "‘’“”":
        return f"{character} is a typographic quote; write text in 'plain quotes'"
    if character in "$£€¥￥":
        return f"write an amount without its {character}, as in price < 20"
    return f"{character!r} cannot stand outside 'quotes'"


def bind_fields(tokens: list[Token], resolve: Resolver) -> Iterator[Token]:
    """The tokens with each field replaced by its SQL, and "text" in double quotes by 'text'."""
    used = {token.syntax for token in tokens}
    reserved = _OPERATORS | {"null"}
    reserved |= _CASE_WORDS if {"case", "then"} <= used else set()
    reserved |= _QUERY_WORDS if "select" in used else set()
    syntax = [token.syntax for token in tokens] + ["", ""]
    position, compared = 0, False  # compared: on the right of a comparison, where text belongs
    while position < len(tokens):
        token, scope = tokens[position], syntax[position]
        if token.kind == "word" and syntax[position + 1] == ".":
            if scope not in ("old", *PAST_SCOPES):
                known = ", ".join(f"`{each}.`" for each in ("old", *PAST_SCOPES))
                raise ConditionError(f"only {known} may stand before a field, not `{token.text}.`")
            position += 2
            if position >= len(tokens):
                raise ConditionError(f"a field must follow `{token.text}.`")
            token = Token("field", resolve(tokens[position].content, scope, True) or "")
        elif token.kind == "quoted":
            sql = resolve(token.content, "", not (compared and token.text[0] == '"'))
            token = Token("field", sql) if sql else _string(token.content)
        elif token.kind == "word" and token.syntax not in reserved and syntax[position + 1] != "(":
            # From 3.44 on, SQLite takes an `order` among arguments for the start of ORDER BY.
            is_field = token.syntax == "order" and syntax[position + 1] != "by"
            sql = resolve(token.text, "", is_field)
            token = Token("field", sql) if sql else token
        compared = token.syntax not in ("and", "or") and (compared or token.syntax in _COMPARISONS)
        yield token
        position += 1


def _string(text: str) -> Token:
    return Token("string", "'" + text.replace("'", "''") + "'")


def exact_sql(tokens: list[Token]) -> str:
    """The expression with each arithmetic operator written as a call of an exact function."""
    levels: list[list[Token]] = [[]]
    for token in tokens:
        if token.syntax == "(":
            levels.append([])
        elif token.syntax != ")":
            levels[-1].append(_exact_literal(token))
        elif len(levels) > 1:
            group = Token("group", f"({_level(levels.pop())})")
            levels[-1].append(group)
        else:
            raise ConditionError("a ) has no ( before it")
        if len(levels) > MAX_DEPTH:
            raise ConditionError(f"its parentheses nest more than {MAX_DEPTH} deep")
    if len(levels) > 1:
        raise ConditionError("a ( is not closed")
    return _level(levels[0])


def _exact_literal(token: Token) -> Token:
    # SQLite may round a literal otherwise than Python rounds the same digits in a field.
    if token.kind == "number" and not token.text.isdigit():
        return Token("group", f"exact_number('{token.text}')")
    return token


def _level(tokens: list[Token]) -> str:
    parts: list[str] = []
    operand: list[Token] = []
    for token in tokens:
        if token.syntax in _LOOSE:
            parts += [_sum(operand), token.text]
            operand = []
        else:
            operand.append(token)
    return " ".join([*parts, _sum(operand)])


def _sum(tokens: list[Token]) -> str:
    return _fold(tokens, _SUMS, lambda term: _fold(term, _PRODUCTS, _verbatim))


def _verbatim(tokens: list[Token]) -> str:
    return " ".join(token.text for token in tokens)


def _fold(tokens: list[Token], calls: dict[str, str], inner: Callable[[list[Token]], str]) -> str:
    operands: list[list[Token]] = [[]]
    names = []
    for position, token in enumerate(tokens):
        follows_operand = position > 0 and tokens[position - 1].kind != "symbol"
        if token.syntax in calls and follows_operand and position + 1 < len(tokens):
            names.append(calls[token.text])
            operands.append([])
        else:
            operands[-1].append(token)
    sql = inner(operands[0])
    for name, operand in zip(names, operands[1:], strict=True):
        sql = f"{name}({sql}, {inner(operand)})"
    return sql
