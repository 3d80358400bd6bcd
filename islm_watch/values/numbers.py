"""Read the one number or price that a text holds."""

import re
from decimal import Decimal

from islm_watch.values.amounts import Amount, find_amounts
from islm_watch.values.currencies import currency_code, may_stand_for
from islm_watch.values.folding import fold, plain
from islm_watch.values.model import Reading, ValueFormat
from islm_watch.values.separators import value_of

_FREE = frozenset(
    """free;free to play;free of charge;for free;no charge;gratis;grátis;gratuit;gratuite;gratuito;\
gratuita;kostenlos;kostenfrei;zu verschenken;zdarma;za darmo;bezpłatnie;ücretsiz;ilmainen;ingyenes;\
бесплатно;безкоштовно;δωρεάν;無料;免费;免費;무료;miễn phí;ฟรี;مجاني""".split(";")  # noqa: SIM905
)
_ASIDE = re.compile(r"(?<=\S) ?(?:\([^()]*\)|\[\d\d?\])")  # or a footnote's mark
_CENTS = re.compile(r"[.,]\d\d$")
_RANGE_START = re.compile(r"\d[kK]? ?(?:[-–—~〜]|to|bis|à|a) ?$")
# "$12 99" has lost its decimal mark, "$10-20" is a range and "12^" had raised digits.
_RUNS_ON = re.compile(r"[\d^]| \d\d(?![\w%.,])(?! \w)| ?(?:[-–—~〜]|to) ?\d[\d.,]*(?![\d.,]| ?%)")
_SPACED_CENTS = re.compile(r"^(\d[\d.,]*[.,]) (?=\d\d$)")
_WAS_NOW = re.compile(r"\bwas:? \S+,? (?:is |sale )?now\b", re.IGNORECASE)
_LABEL = re.compile(r"(?:^|:|\b(?:price|preis|prix|precio|prezzo|preço|prijs|cena|цена)|^R)$", re.I)
_MEASURE = re.compile(r"(?:[%^]|(?:ft|in|[kcm]?m|[km]?g|m?l|lbs?|oz|[kmgt]b)\b(?! \w))")
_UNREAD = Reading(None)


def is_free(text: str) -> bool:
    return fold(text).strip("!.* ") in _FREE


def sole_number(text: str) -> Amount | None:
    """The only amount of a plain text, leaving aside those in brackets."""
    amounts = find_amounts(text)
    if len(amounts) > 1:
        amounts = find_amounts(_without_asides(text))
    if len(amounts) != 1 or text.startswith("^", amounts[0].end):
        return None
    return amounts[0]


def sole_price(text: str) -> Amount | None:
    """The only price of a plain text; a range, or an old price beside the new, has none."""
    text = _WAS_NOW.sub(lambda former: " " * len(former[0]), text)
    amounts = find_amounts(text)
    priced = [amount for amount in amounts if amount.sign]
    if len(priced) > 1 and "(" in text:
        priced = [amount for amount in find_amounts(_without_asides(text)) if amount.sign]
    if not priced:
        text = _without_asides(text) if len(amounts) > 1 else text
        amounts = find_amounts(text)
        return amounts[0] if len(amounts) == 1 and _is_bare_price(text, amounts[0]) else None
    price = priced[0]
    if any((other.digits, other.sign) != (price.digits, price.sign) for other in priced[1:]):
        return None
    ends_range = not price.sign_leads and _RANGE_START.search(text, 0, price.start)
    may_be_cents = len(price.digits) == 2 and re.search(r"\d[.,] $", text[: price.start])
    return None if ends_range or may_be_cents or _RUNS_ON.match(text, price.end) else price


def read_number(text: str, form: ValueFormat) -> Reading:
    amount = sole_number(plain(text))
    return Reading(value_of(amount, form.decimal, form.language)) if amount else _UNREAD


def read_price(text: str, form: ValueFormat) -> Reading:
    amount = sole_price(_SPACED_CENTS.sub(r"\1", plain(text)))
    if amount is None:
        return Reading(Decimal(0)) if is_free(text) else _UNREAD
    value = value_of(amount, form.decimal, form.language)
    if value is None:
        return _UNREAD
    is_stated = form.currency and may_stand_for(amount.sign, form.currency)
    return Reading(value, form.currency if is_stated else currency_code(amount.sign, form.language))


def _without_asides(text: str) -> str:
    return _ASIDE.sub(lambda aside: " " * len(aside[0]), text)


def _is_bare_price(text: str, amount: Amount) -> bool:
    """Without a currency, digits among words are a price only with cents or after a label."""
    before, after = text[: amount.start].strip(), text[amount.end :].strip(" *+")
    if _MEASURE.match(after):
        return False
    return bool(_CENTS.search(amount.digits)) or (not after and bool(_LABEL.search(before)))
