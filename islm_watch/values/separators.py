"""Which of `.` and `,` marks the decimals: from the digits, else from the field."""

import re
from collections import Counter
from collections.abc import Sequence
from decimal import Decimal

from islm_watch.values import cldr
from islm_watch.values.amounts import Amount
from islm_watch.values.currencies import WITH_THOUSANDTHS, WITHOUT_CENTS, currency_code
from islm_watch.values.model import DecimalMark

_OTHER: dict[str, DecimalMark] = {".": ",", ",": "."}
_SHAPE = (
    r"(\d*|(?!0)\d{1,3}(?:[G ']\d{3})+|(?!0)\d{1,2}(?:[G]\d\d)+[G]\d{3})"  # the last is 1,08,799
    r"(?:[M](\d+))?([eE][-+]\d+)?"
)
_SHAPES = {
    mark: re.compile(_SHAPE.replace("G", grouping).replace("M", mark))
    for grouping, mark in _OTHER.items()
}
_GROUPING = str.maketrans("", "", "., '")


def possible_marks(digits: str) -> list[DecimalMark]:
    """The decimal marks under which the digits are a well-formed number."""
    return [mark for mark, shape in _SHAPES.items() if shape.fullmatch(digits)]


def value_of(amount: Amount, mark: DecimalMark | None, language: str | None) -> Decimal | None:
    """The exact value; None if the digits contradict the field's mark, or nothing settles it."""
    mark = mark or _only_mark(amount.digits) or presumed_mark(amount, language)
    found = _SHAPES[mark].fullmatch(amount.digits) if mark else None
    if not found or amount.power is None:
        return None
    whole, fraction = found[1].translate(_GROUPING), found[2] or ""
    if amount.power:
        fraction = fraction.ljust(amount.power, "0")
        whole, fraction = whole + fraction[: amount.power], fraction[amount.power :]
    return Decimal(f"{'-' * amount.negative}{whole or 0}.{fraction}{found[3] or ''}")


def learn_mark(
    amounts: Sequence[Amount], language: str | None, locale: str | None
) -> DecimalMark | None:
    """The column's decimal mark, where its digits, the user or its look settle one."""
    marked = [a for a in amounts if "." in a.digits or "," in a.digits]
    votes = Counter(mark for a in marked if (mark := _only_mark(a.digits)))
    if votes["."] != votes[","]:
        return votes.most_common(1)[0][0]
    if locale:
        return cldr.decimal_mark(locale)
    doubtful = [a for a in marked if len(possible_marks(a.digits)) == 2]
    if votes or len({_separator(a) for a in doubtful}) != 1:
        return None
    if _are_thousands(doubtful, amounts):
        return _OTHER[_separator(doubtful[0])]
    return presumed_mark(doubtful[0], language)


def presumed_mark(amount: Amount, language: str | None) -> DecimalMark | None:
    """For digits such as "1,299", which read both ways: what the currency or language says."""
    if "." not in amount.digits and "," not in amount.digits:
        return "."
    separator, currency = _separator(amount), currency_code(amount.sign, language)
    if currency in WITHOUT_CENTS and not amount.power:
        return _OTHER[separator]
    if amount.has_no_cents:
        return _OTHER[separator]
    if cldr.split_tag(language)[0] not in ("", "en"):
        return cldr.decimal_mark(language)
    # Only the price of a litre or a kilowatt-hour has a third decimal, and that is a small sum.
    is_large = amount.digits.index(separator) > 1 and not amount.power
    if amount.sign and is_large and currency not in (*WITH_THOUSANDTHS, "USD", "GBP", "BTC"):
        return _OTHER[separator]
    if currency in WITH_THOUSANDTHS and separator == ".":
        return "."
    if amount.sign_leads and separator == "," and currency not in WITH_THOUSANDTHS:
        return None if currency in ("EUR", "BRL") and not language else "."
    if amount.sign and currency not in ("USD", "GBP") and separator == ".":
        return None  # many a template says `lang="en"` above "1.299 €"
    return cldr.decimal_mark(language)


def _only_mark(digits: str) -> DecimalMark | None:
    marks = possible_marks(digits)
    return marks[0] if len(marks) == 1 else None


def _separator(amount: Amount) -> str:
    return "." if "." in amount.digits else ","


def _are_thousands(doubtful: Sequence[Amount], amounts: Sequence[Amount]) -> bool:
    """A column with three decimals would write them on its small whole numbers too."""
    whole = [a.digits for a in amounts if a.digits.isdigit() and not a.power]
    is_money = any(a.sign for a in doubtful)
    if any(len(digits) > 3 for digits in whole) or any(a.power for a in doubtful):
        return False
    if is_money:
        return any(int(digits) for digits in whole)
    return any(len(digits) == 3 for digits in whole)
