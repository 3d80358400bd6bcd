"""What each signal is worth, and how much evidence a repair needs.

A score is a sum of weighted signals, on the scale of log-odds against "the field is gone". The
weights were fitted to labelled redesigns, pulled towards what each signal means, and rounded.
"""

from islm_watch.repair.signals import Signals

IN_A_LIST: Signals = {
    "base": 3.3,
    # Values seen before.
    "known": 3.8,
    "all known": 2.0,
    "values differ": -3.0,
    "figures differ": -1.2,
    "familiar": 1.5,
    "usual values": 2.8,
    "unfamiliar": -1.5,
    # What the page calls it.
    "annotation": 4.0,
    "other annotation": -2.8,
    "markup": 1.4,
    "named": 2.7,
    "link text": 2.4,
    "repeated": 1.3,
    # The old rule.
    "old path": 2.2,
    "relabelled": -2.2,
    "retyped": -6.0,
    "unsuspected": 4.0,
    # Data features.
    "typed": 1.7,
    "untyped": -1.5,
    "number": -1.2,
    "no year": -2.0,
    "junk": -30.0,
    "undercut": -1.5,
    "pattern": 1.4,
    "link pattern": 0.9,
    "other kind": -1.0,
    "unreadable": -6.0,
    "emptier": -10.0,
    "fuller": -1.2,
    "less unique": -6.2,
    "more unique": -2.6,
    "other role": -12.0,
    "other range": -4.0,
    "other length": -7.0,
    "other characters": -2.8,
    "other hyperlink": -0.8,
    # Where and how it stands in the record.
    "displaced": -2.0,
    "more pieces": -7.0,
    "attribute": -2.5,
    "data attribute": -1.5,
    "part": -4.2,
    "labelled": -3.0,
    "text node": -1.2,
    "hidden": -2.0,
}

# One value has no distribution, so its label, its markup and its surroundings count for more.
ON_A_PAGE: Signals = IN_A_LIST | {
    "base": -0.4,
    "known": 5.5,
    "figures differ": -2.8,
    "familiar": 1.0,
    "other annotation": -0.8,
    "markup": 3.6,
    "repeated": 1.8,
    "old path": 3.8,
    "relabelled": -3.8,
    "other kind": -2.5,
    "displaced": -0.5,
    "part": -7.0,
    "stated": 5.0,
    "in title": 3.0,
    "far": -6.0,
    "in a list": -7.0,
    "hidden": -3.0,
    "retyped": -2.0,
}

OF_A_LIST: Signals = {
    "fields": 0.5,
    "fields missing": -7.0,
    "gaps": -1.8,
    "strangers": -0.5,
    "behind": -1.5,
    "size": 1.3,
    "other count": -1.1,
    "known records": 5.0,
    "markup": 2.0,
    "old rule": 1.2,
    "unchallenged": 2.0,
}

PLAUSIBLE = 0.0  # below this a column is not the field, even at its old path
CONVINCING = 1.0  # a field moves only to a column that scores this
FIELD_MARGIN = 1.0  # over the best column with other values: nearly three to one
NAMING = 0.7  # the share of distinct values from which a field names its record
SHOWS_KNOWN = 0.62  # the "known" signal of one unchanged value, and of no near miss
FIELD_CAP = 12.0  # more evidence for one field does not make a better list
CONVINCING_LIST = 1.0  # for a list in which no record is known
LIST_MARGIN = 0.6  # over the best list with other records


def weigh(signals: Signals, weights: Signals) -> float:
    return weights.get("base", 0.0) + sum(weights[name] * value for name, value in signals.items())
