"""Find the amounts in a text: digits, with their sign, scale and currency."""

import re
from typing import NamedTuple

from islm_watch.values.currencies import sign_ending, sign_starting

_DIGITS = re.compile(
    r"\d{1,3}(?:[ ']\d{3})+(?!\d)(?:[.,]\d+)?"
    r"|\d+(?:[.,]\d+)*(?:[eE][-+]\d\d?(?!\d))?|(?<![\w.])\.\d+"
)
_POWERS = {
    **dict.fromkeys(["k", "K", "thousand", "Tsd", "тыс", "千", "천"], 3),
    **dict.fromkeys(["万", "萬", "만"], 4),
    **dict.fromkeys(["lakh", "Lakh", "lakhs", "Lakhs"], 5),
    **dict.fromkeys(["M", "mn", "mln", "Mio", "million", "Million", "millions", "Millionen"], 6),
    **dict.fromkeys(["millones", "milhões", "milioni", "млн", "百万", "百萬"], 6),
    **dict.fromkeys(["crore", "Crore", "Cr", "千万", "千萬"], 7),
    **dict.fromkeys(["億", "亿", "억"], 8),
    **dict.fromkeys(["bn", "Mrd", "billion", "Milliarden", "milliards", "млрд"], 9),
    **dict.fromkeys(["trillion", "兆", "万亿"], 12),
}
# After a currency these are scales; elsewhere they may be metres, bytes or tonnes.
_MONEY_POWERS = {"m": 6, "B": 9, "b": 9, "Billion": 9, "T": 12, "Trillion": 12, "mil": None}
_SCALE = re.compile(r" ?(百[万萬]|千[万萬]|万亿|[千万萬億亿兆천만억]|[A-Za-zÀ-ɏЀ-ӿ]+)(\.(?= ))?")
_NO_CENTS = re.compile(r"[.,][-–—]{1,2}")
_MINUS = re.compile(r"(?:^|(?<=[\s(:]))[-–]$|^\+$")
_GLUED = re.compile(r"[A-Za-z][-_]?$")


class Amount(NamedTuple):
    start: int
    end: int
    digits: str  # with their separators, as written
    negative: bool = False
    power: int | None = 0  # of ten: 3 for "1.2k"; None where the scale is in doubt
    sign: str = ""  # of the currency
    sign_leads: bool = False


def find_amounts(text: str) -> list[Amount]:
    """All amounts of a plain text, bar the digits of names such as "A4"."""
    amounts = (_amount(text, found) for found in _DIGITS.finditer(text))
    return [a for a in amounts if a.sign or not _GLUED.search(text[max(0, a.start - 2) : a.start])]


def _amount(text: str, found: re.Match[str]) -> Amount:
    start, end = found.span()
    start, negative, leading = _before(text, start) if start else (0, False, "")
    if end == len(text):
        return Amount(start, end, found[0], negative, 0, leading, bool(leading))
    if dash := _NO_CENTS.match(text, end):
        end = dash.end()
    end, power = _scale(text, end, bool(leading))
    gap = text.startswith(" ", end)
    trailing = sign_starting(text[end + gap : end + 12])
    if leading and not (trailing.isalpha() and trailing.isupper()):  # but "$5 CAD" says which
        trailing = ""
    if trailing:
        end += gap + len(trailing)
    return Amount(start, end, found[0], negative, power, trailing or leading, bool(leading))


def _before(text: str, start: int) -> tuple[int, bool, str]:
    """Where the amount starts, whether it is negative, and its leading currency sign."""
    before = text[:start]
    inner_minus = before.endswith("-")
    bare = before.removesuffix("-").rstrip(" ")
    sign = sign_ending(bare)
    rest = bare.removesuffix(sign)
    if (sign and not rest.rstrip(" ")[-1:].isdigit()) or sign in ("$", "£", "¥", "₹", "US$", "R$"):
        if sign == "$" and (country := sign_ending(rest.rstrip(" ")[-3:].strip() + "$")) != "$":
            sign, rest = country, rest.rstrip(" ").removesuffix(country[:-1])  # "US $5"
        before = rest
    else:
        sign, inner_minus = "", False
    mark = _MINUS.search(before, max(0, len(before) - 1))
    return len(before) - bool(mark), inner_minus or bool(mark and mark[0] != "+"), sign


def _scale(text: str, end: int, is_money: bool) -> tuple[int, int | None]:
    if not (found := _SCALE.match(text, end)):
        return end, 0
    word = found[1]
    if word in _POWERS:
        return found.end(), _POWERS[word]
    if word not in _MONEY_POWERS:
        return end, 0
    if is_money or sign_starting(text[found.end() :].lstrip()):
        return found.end(), _MONEY_POWERS[word]
    is_unit = found[0] in (" m", " B", " b", " T")
    return end, 0 if is_unit else None
