"""Find the amounts in a text: digits, with their sign, scale and currency."""

import re
from functools import lru_cache
from typing import NamedTuple

from islm_watch.values.currencies import RAND, is_code, sign_ending, sign_starting
from islm_watch.values.folding import CACHED_TEXTS

_DIGITS = re.compile(
    r"\d{1,3}(?:[ ']\d{3})+(?!\d)(?:[.,]\d+)?"
    r"|\d+(?:[.,]\d+)*(?:[eE][-+]\d\d?(?!\d))?|(?<![\w.])\.\d+(?:[.,]\d+)*"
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
_NO_CENTS = re.compile(r"[.,][-–—]{1,2}|[.,] [-–—]{1,2}(?! ?\d)")
_RAND = re.compile(rf"(?<![\w.-]){RAND} ?$")
_LIKE_MONEY = re.compile(r"[.,]\d\d$|\d[, ]\d{3}")
_SPACED_MARK = re.compile(r"[.,] ")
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
    has_no_cents: bool = False  # "1.899,-"


@lru_cache(maxsize=CACHED_TEXTS)  # a text is asked for its kind, its format and its value
def find_amounts(text: str) -> tuple[Amount, ...]:
    """All amounts of a plain text, bar the digits of names such as "A4"."""
    amounts: list[Amount] = []
    for found in _DIGITS.finditer(text):
        amount = _amount(text, found)
        if amounts and (whole := _with_cents(text, amounts[-1], amount)):
            amounts[-1] = whole
        elif amount.sign or not _GLUED.search(text[max(0, amount.start - 2) : amount.start]):
            amounts.append(amount)
    return tuple(amounts)


def _with_cents(text: str, whole: Amount, cents: Amount) -> Amount | None:
    """One amount of "118, 99 TL", "$8. 94" or "35€99"; not of "sizes 36, 38" or "$5, 10 left"."""
    if len(cents.digits) != 2 or cents.sign_leads or whole.power or _has_cents(whole):
        return None
    between, goes_on = text[whole.end : cents.start], text[cents.end :].strip(" *")
    if whole.sign == "€" and not whole.sign_leads and between in ("", " "):
        mark, is_one = "." if "," in whole.digits else ",", not goes_on and not cents.sign
    elif not _SPACED_MARK.fullmatch(between) or (whole.sign and not whole.sign_leads):
        return None
    else:
        opens = text[: whole.start].rstrip()[-1:] in ("", ":")
        mark, is_one = between[0], not goes_on if whole.sign else opens and bool(cents.sign)
    digits, sign = f"{whole.digits}{mark}{cents.digits}", whole.sign or cents.sign
    return whole._replace(end=cents.end, digits=digits, sign=sign) if is_one else None


def _has_cents(amount: Amount) -> bool:
    return bool(re.search(r"[.,]\d\d?$", amount.digits))


def _amount(text: str, found: re.Match[str]) -> Amount:
    start, end = found.span()
    start, negative, leading = _before(text, start) if start else (0, False, "")
    if not leading and (rand := _RAND.search(text, max(0, start - 2), start)):
        start, leading = (rand.start(), RAND) if _LIKE_MONEY.search(found[0]) else (start, "")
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
    sign = trailing or leading
    return Amount(start, end, found[0], negative, power, sign, bool(leading), bool(dash))


def _before(text: str, start: int) -> tuple[int, bool, str]:
    """Where the amount starts, whether it is negative, and its leading currency sign."""
    before = text[:start]
    inner_minus = before.endswith("-")
    bare = before.removesuffix("-").rstrip(" ")
    sign = sign_ending(bare)
    rest = bare.removesuffix(sign)
    if (sign and not rest.rstrip(" ")[-1:].isdigit()) or sign in ("$", "£", "¥", "₹", "US$", "R$"):
        named = rest.rstrip(" ")
        if sign in ("$", "¥", "£", "€") and is_code(code := sign_ending(named)):  # "NZD $5"
            sign, rest = code, named.removesuffix(code)
        elif sign == "$" and (country := sign_ending(named[-3:].strip() + "$")) != "$":  # "US $5"
            sign, rest = country, named.removesuffix(country[:-1])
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
