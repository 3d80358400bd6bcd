"""The fitted judgement: a conditional logit for each decision, with "none of these" at zero."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from importlib.resources import files
from math import exp
from typing import NamedTuple, TypeAlias

import msgspec

BUDGET = 0.2  # what is decided without the user is at most this likely to be wrong

Features: TypeAlias = dict[str, float]  # one that is missing counts as 0


class Feature(NamedTuple):
    sign: int  # +1 or -1 where the fit may only let it speak for, or against, an option; else 0
    sentence: str  # what it says of an option that has it


class Reason(NamedTuple):
    feature: str
    sentence: str
    contribution: float  # to the option's log-odds


class Model(msgspec.Struct, frozen=True):
    """The temperature is already divided into the bias and the weights."""

    bias: float = 0.0
    weights: dict[str, float] = {}

    def score(self, features: Features) -> float:
        """The log-odds of an option against "none"."""
        weight = self.weights.get
        return self.bias + sum([weight(name, 0.0) * value for name, value in features.items()])

    def reasons(self, features: Features, catalogue: Mapping[str, Feature]) -> list[Reason]:
        """The weightiest first."""
        reasons = (
            Reason(name, catalogue[name].sentence, self.weights.get(name, 0.0) * value)
            for name, value in features.items()
        )
        return sorted((r for r in reasons if r.contribution), key=lambda r: -abs(r.contribution))


@cache
def models() -> dict[str, Model]:
    """By decision, as `python -m training fit` wrote them."""
    shipped = files("islm_watch.scoring").joinpath("model.json").read_bytes()
    return msgspec.json.decode(shipped, type=dict[str, Model])


def model(decision: str) -> Model:
    return models()[decision]


def probabilities(scores: Sequence[float]) -> list[float]:
    """Of each option. What they leave of 1 is the probability that none is right."""
    top = max([0.0, *scores])
    odds = [exp(score - top) for score in scores]
    total = exp(-top) + sum(odds)
    return [one / total for one in odds]


def present(features: Mapping[str, float] | Iterable[tuple[str, float]]) -> Features:
    """Less those that are 0, as most are."""
    return {name: float(value) for name, value in dict(features).items() if value}
