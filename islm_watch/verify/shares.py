"""Distributions: making, comparing and blending them."""

from collections import Counter
from collections.abc import Iterable, Mapping
from math import sqrt

from islm_watch.verify.model import Shares

_KEPT = 24  # entries of one distribution
_NEGLIGIBLE = 0.005


def shares_of(items: Iterable[str]) -> Shares:
    return normalised(Counter(items))


def normalised(weights: Mapping[str, float]) -> Shares:
    total = sum(weights.values())
    largest = sorted(weights.items(), key=lambda item: (-item[1], item[0]))[:_KEPT]
    return {name: round(w / total, 3) for name, w in largest if w > _NEGLIGIBLE * total}


def overlap(one: Shares, other: Shares) -> float:
    """1 for equal distributions, 0 for those with nothing in common."""
    return sum(min(share, other[name]) for name, share in one.items() if name in other)


def cosine(one: Shares, other: Shares) -> float:
    shared = sum(share * other[name] for name, share in one.items() if name in other)
    return shared and shared / sqrt(
        sum(s * s for s in one.values()) * sum(s * s for s in other.values())
    )


def blended(old: Shares, new: Shares, rate: float) -> Shares:
    return normalised({n: (1 - rate) * old.get(n, 0) + rate * new.get(n, 0) for n in old | new})


def commonest(shares: Shares) -> str:
    return max(shares, key=shares.__getitem__, default="")
