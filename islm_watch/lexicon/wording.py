"""What pages write beside their values, in the languages that we read."""

import re


def _pattern(text: str) -> re.Pattern[str]:
    return re.compile(text, re.IGNORECASE)


FIGURE_LABELS = {
    "former price": _pattern(
        r"\b(?:was|rrp|msrp|m\.?r\.?p|uvp|statt|avant|antes|(?:list|regular|original|old) price)\b"
        r"|原价|定価"
    ),
    "saving": _pattern(r"\b(?:save|saving|sparen|économisez|ahorras?)\b"),
    "shipping": _pattern(r"\b(?:shipping|delivery|postage|versand|livraison)\b"),
}
AFTER_A_FIGURE = {
    "shipping": _pattern(r"\s*(?:shipping|delivery|postage|versand|livraison)\b"),
    "saving": _pattern(r"\s*(?:off|saving|rabatt)\b"),
}
PER_PERIOD = _pattern(
    r"(?:/|\b(?:per|a|pro|im|par|al|por) )\s*(?:mo|month|mth|monat|mois|mes|mese|maand|wk|week)\b"
    r"|\b(?:monthly|mtl|monatlich|instal?lments?)\b|\b\d\d? ?[x×] ?\D{0,4}\d|/月|月々|每月"
)

# Words that come and go with the form of a date: "on 3 May", but "yesterday".
BESIDE_A_DATE = frozenset(
    {"on", "at", "the", "about", "am", "um", "den", "le", "à", "el", "em", "às", "il", "op", "в"}
    | set("月火水木金土日")
)
