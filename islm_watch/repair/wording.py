"""Phrases that a repair's summary and a check's reason share."""

from collections.abc import Sequence


def listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def lost_in_words(names: Sequence[str]) -> str:
    return f"{listed(names)} can no longer be found on the page"
