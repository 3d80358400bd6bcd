"""What each signal is worth, and how much evidence a repair needs. Scores are log-odds."""

from islm_watch.repair.signals import Signals

IN_A_LIST: Signals = {
    "base": 3.0,
    "known": 7.0,
    "values differ": -3.0,
    "figures differ": -1.0,
    "familiar": 2.0,
    "annotation": 4.0,
    "other annotation": -1.5,
    "markup": 3.0,
    "named": 2.5,
    "old path": 1.5,
    "unsuspected": 4.0,
    "link text": 3.0,
    "repeated": 1.0,
    "pattern": 1.0,
    "link pattern": 1.0,
    "other kind": -4.0,
    "unreadable": -6.0,
    "emptier": -6.0,
    "fuller": -1.5,
    "less unique": -6.0,
    "more unique": -3.0,
    "displaced": -1.5,
    "other role": -9.0,
    "other range": -5.0,
    "other length": -7.0,
    "other characters": -3.0,
    "other hyperlink": -1.0,
    "more pieces": -5.0,
    "attribute": -2.5,
    "part": -2.0,
    "text node": -0.5,
    "hidden": -2.0,
}
ON_A_PAGE: Signals = IN_A_LIST | {
    "stated": 5.0,
    "far": -4.0,
    "in title": 3.0,
    "in a list": -2.0,
    "base": 1.0,
}
OF_A_LIST: Signals = {
    "fields": 1.0,
    "gaps": -2.0,
    "strangers": -1.0,
    "behind": -0.3,
    "size": 1.0,
    "other count": -0.5,
    "known records": 4.0,
    "markup": 3.0,
    "old rule": 3.0,
}

PLAUSIBLE = 0.0
CONVINCING = 2.0
FIELD_MARGIN = 1.5
LIST_MARGIN = 1.0


def weigh(signals: Signals, weights: Signals) -> float:
    return weights.get("base", 0.0) + sum(weights[name] * value for name, value in signals.items())
