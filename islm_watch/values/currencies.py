"""Currency signs, and the ISO 4217 code that each stands for."""

import re

from islm_watch.values.cldr import region_currency, split_tag

# Not every code: ALL, TOP, CUP and their like are words and names first.
_CODES = """AED ARS AUD BDT BGN BHD BRL BYN CAD CHF CLP CNY COP CRC CZK DKK DOP DZD EGP EUR GBP GHS
HKD HRK HUF IDR ILS INR IQD IRR ISK JOD JPY KES KRW KWD KZT LKR MAD MXN MYR NGN NOK NPR NZD OMR PEN
PHP PKR PLN QAR RON RSD RUB SAR SEK SGD THB TND TRY TWD TZS UAH UGX USD UYU UZS VND XAF XOF ZAR
AZN BAM ETB GEL GTQ JMD LBP MDL MKD MMK MNT MUR PYG TTD BTC DEM FRF ITL PTE"""
_BEFORE_OR_AFTER = """EUR € Euro Euros euro euros EURO евро; GBP £; INR ₹; KRW ₩; RUB ₽; UAH ₴;
TRY ₺ TL; ILS ₪; THB ฿; VND ₫; PHP ₱; NGN ₦; KZT ₸; GEL ₾; AZN ₼; BDT ৳; CRC ₡; BRL R$; CNY RMB CN¥;
JPY JP¥; USD US$ U$S $US; CAD CA$ C$ CDN$ CAD$ $CA; AUD A$ AU$ AUD$; NZD NZ$; HKD HK$; SGD S$ SG$;
TWD NT$; MXN MX$ Mex$; CZK Kč; PLN zł zl Zł ZŁ pln; EGP E£ ج.م جنيه; CAD CAN$; UYU $U; DOP RD$;
JMD J$; TTD TT$; BZD BZ$; MOP MOP$; GHS ₵ GH₵; AMD ֏; AFN ؋; KHR ៛; LAK ₭; MNT ₮; PYG ₲; BTC ₿;
KWD KD د.ك; BHD د.ب; AED د.إ Dhs; SAR ر.س; QAR ر.ق; OMR ر.ع; JOD د.أ; DZD دج د.ج; TND د.ت;
ILS ש"ח ש״ח NIS; INR र रु; KES KSh Ksh KShs; TZS TSh; UGX USh; CHF SFr. chf"""
_BEFORE = "IDR Rp Rp.; MYR RM; CHF Fr.; PEN S/ S/.; PAB B/."
_AFTER = """JPY 円 yen; KRW 원; RUB руб руб. Руб Руб. РУБ р р. Р Р.
рублей рубля рубль; UAH грн грн.; BGN лв лв.;
HUF Ft; RON lei Lei LEI; VND đ VNĐ; THB บาท; KZT тг; RSD дин дин. din din. dinara Dinara; MKD ден;
CZK kč KČ; GEL ლარი; UZS so'm; ALL Lek Lekë; CNY yuan; HRK kn Kn; BYN б.р."""
# Money for certain, but several countries' or, like the toman, without a code.
_UNCODED = "₤ ₶ ₣ ﷼ CFA FCFA تومان ریال ريال درهم دينار"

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

RAND = "R"  # also begins many a model's name, so it counts only before digits that look like money

WITHOUT_CENTS = frozenset({"JPY", "KRW", "VND", "IDR", "CLP", "ISK", "HUF", "COP"})
WITH_THOUSANDTHS = frozenset({"KWD", "BHD", "OMR", "JOD", "TND", "IQD"})


def _table(text: str) -> dict[str, str]:
    return {sign: row.split()[0] for row in text.split(";") for sign in row.split()[1:]}


_EITHER = {code: code for code in _CODES.split()} | _table(_BEFORE_OR_AFTER)
_SIGNS = _EITHER | _table(_BEFORE) | _table(_AFTER) | {RAND: "ZAR"}
_LEADING = frozenset([*_EITHER, *_table(_BEFORE), *_SHARED_SIGNS, *_UNCODED.split()])
_TRAILING = frozenset([*_EITHER, *_table(_AFTER), *_SHARED_SIGNS, *_UNCODED.split()])
_LONGEST = max(map(len, _SIGNS))
_LETTER = re.compile(r"[A-Za-zÀ-ɏЀ-ӿء-يऀ-ॿ]")  # scripts that put spaces between words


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


def is_code(sign: str) -> bool:
    return _SIGNS.get(sign) == sign


def may_stand_for(sign: str, code: str) -> bool:
    return code in _SHARERS.get(sign.lower().rstrip("."), _SIGNS.get(sign, code))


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
