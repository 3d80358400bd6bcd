"""Currency signs, and the ISO 4217 code that each stands for."""

import re

from islm_watch.values.cldr import region_currency, split_tag

# Not every code: ALL, TOP, CUP and their like are words and names first.
_CODES = """AED ARS AUD BDT BGN BHD BRL BYN CAD CHF CLP CNY COP CRC CZK DKK DOP DZD EGP EUR GBP GHS
HKD HRK HUF IDR ILS INR IQD IRR ISK JOD JPY KES KRW KWD KZT LKR MAD MXN MYR NGN NOK NPR NZD OMR PEN
PHP PKR PLN QAR RON RSD RUB SAR SEK SGD THB TND TRY TWD TZS UAH UGX USD UYU UZS VND XAF XOF ZAR"""
_BEFORE_OR_AFTER = """EUR € Euro Euros euro euros EURO евро; GBP £; INR ₹; KRW ₩; RUB ₽; UAH ₴;
TRY ₺ TL; ILS ₪; THB ฿; VND ₫; PHP ₱; NGN ₦; KZT ₸; GEL ₾; AZN ₼; BDT ৳; CRC ₡; BRL R$; CNY RMB CN¥;
JPY JP¥; USD US$ U$S $US; CAD CA$ C$ CDN$ CAD$ $CA; AUD A$ AU$ AUD$; NZD NZ$; HKD HK$; SGD S$ SG$;
TWD NT$; MXN MX$ Mex$; CZK Kč; PLN zł; EGP E£"""
_BEFORE = "IDR Rp Rp.; MYR RM; CHF Fr. SFr.; PEN S/ S/.; KES KSh Ksh"
_AFTER = """JPY 円 yen; KRW 원; RUB руб руб. р. рублей рубля рубль; UAH грн грн.; BGN лв лв.;
HUF Ft; RON lei Lei; VND đ VNĐ; THB บาท; KZT тг; RSD дин дин."""

# A sign that several currencies share: its usual one, then those of languages. A region beats both.
_SHARED: dict[str, tuple[str | None, dict[str, str | None]]] = {
    "$": ("USD", {"es": None}),
    "¥": ("JPY", {"zh": "CNY"}),
    "元": ("CNY", {}),
    "kr": (None, {"sv": "SEK", "da": "DKK", "no": "NOK", "nn": "NOK", "is": "ISK"}),
    "rs": ("INR", {}),
}
_SHARERS = {
    "$": "USD CAD AUD NZD SGD HKD TWD MXN ARS CLP COP UYU DOP",
    "¥": "JPY CNY",
    "元": "CNY TWD HKD",
    "kr": "SEK DKK NOK ISK",
    "rs": "INR PKR LKR NPR",
}
_SHARED_SIGNS = ["$", "¥", "元", "kr", "kr.", "Kr", "Kr.", "Rs", "Rs."]

WITHOUT_CENTS = frozenset({"JPY", "KRW", "VND", "IDR", "CLP", "ISK", "HUF", "COP"})
WITH_THOUSANDTHS = frozenset({"KWD", "BHD", "OMR", "JOD", "TND", "IQD"})


def _table(text: str) -> dict[str, str]:
    return {sign: row.split()[0] for row in text.split(";") for sign in row.split()[1:]}


_EITHER = {code: code for code in _CODES.split()} | _table(_BEFORE_OR_AFTER)
_SIGNS = _EITHER | _table(_BEFORE) | _table(_AFTER)
_LEADING = frozenset([*_EITHER, *_table(_BEFORE), *_SHARED_SIGNS])
_TRAILING = frozenset([*_EITHER, *_table(_AFTER), *_SHARED_SIGNS])
_LONGEST = max(map(len, _SIGNS))
_LETTER = re.compile(r"[A-Za-zÀ-ɏЀ-ӿ]")  # scripts that put spaces between words


def sign_ending(text: str) -> str:
    """The currency sign that the text ends with, or nothing."""
    for size in range(min(_LONGEST, len(text)), 0, -1):
        sign = text[-size:]
        if sign in _LEADING and not _joined(text[-size - 1 : -size], sign[0]):
            return sign
    return ""


def sign_starting(text: str) -> str:
    """The currency sign that the text starts with, or nothing."""
    for size in range(min(_LONGEST, len(text)), 0, -1):
        sign = text[:size]
        if sign in _TRAILING and not _joined(sign[-1], text[size : size + 1]):
            return sign
    return ""


def currency_code(sign: str, language: str | None) -> str | None:
    """None where the sign is shared and the page does not say whose it is."""
    shared = sign.lower().rstrip(".")
    if shared not in _SHARED:
        return _SIGNS.get(sign)
    tongue, region = split_tag(language)
    if region not in ("", "US") and (local := region_currency(region)) in _SHARERS[shared].split():
        return local
    usual, by_language = _SHARED[shared]
    return usual if region == "US" else by_language.get(tongue, usual)


def _joined(left: str, right: str) -> bool:
    return bool(_LETTER.match(left) and _LETTER.match(right))
