"""Fit one decision's conditional logit, and judge it on sites that it was not fitted on."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize, minimize_scalar
from scipy.sparse import csr_array

from islm_watch.scoring.model import Feature, Model
from training.rows import FOLDS, Choice

Vector: TypeAlias = NDArray[Any]

_PLACES = 3  # decimals of a shipped weight
_BIAS_PENALTY = 0.01  # of a weight's
_TEMPERATURES = (0.4, 3.0)


@dataclass(frozen=True)
class Decision:
    features: Mapping[str, Feature]
    penalty: float = 0.3  # on each weight's square
    like: str | None = None  # an earlier decision, whose weights these are pulled towards
    generated: float = 1.0  # times the weight of each generated choice


@dataclass(frozen=True)
class Fitted:
    model: Model  # on all sites
    folds: list[Model]  # each without its fold's sites
    figures: dict[str, float]  # out of fold, on the choices that were not generated


class _Table:
    """All options as one matrix, whose first column is the bias."""

    def __init__(self, choices: Sequence[Choice], names: Sequence[str]) -> None:
        column = {name: place for place, name in enumerate(names, 1)}
        options = [option for choice in choices for option in choice.options]
        dense = np.zeros((len(options), len(names) + 1))
        dense[:, 0] = 1
        for row, option in enumerate(options):
            dense[row, [column[name] for name in option]] = list(option.values())
        self.matrix = csr_array(dense)
        sizes = np.array([len(choice.options) for choice in choices])
        self.starts = np.cumsum(sizes) - sizes
        self.owner = np.repeat(np.arange(len(choices)), sizes)
        self.right = np.array([right for choice in choices for right in choice.right])
        self.is_none = np.array([not any(choice.right) for choice in choices])
        self.weight = np.array([choice.weight for choice in choices])
        self.fold = np.array([choice.fold for choice in choices])
        self.is_real = np.array([not choice.generated for choice in choices])

    def losses(self, scores: Vector) -> tuple[Vector, Vector]:
        """Of each choice, where any right option will do; and their slope in each score."""
        every = np.logaddexp(0, np.logaddexp.reduceat(scores, self.starts))
        of_right = np.where(self.right, scores, -np.inf)
        right = np.where(self.is_none, 0, np.logaddexp.reduceat(of_right, self.starts))
        slope = np.exp(scores - every[self.owner]) - np.exp(of_right - right[self.owner])
        return every - right, slope

    def hits(self, scores: Vector) -> Vector:
        best = np.maximum.reduceat(scores, self.starts)
        best_right = np.maximum.reduceat(np.where(self.right, scores, -np.inf), self.starts)
        return np.where(self.is_none, best < 0, (best_right == best) & (best >= 0))


def fit(decision: Decision, choices: Sequence[Choice], like: Fitted | None = None) -> Fitted:
    names = sorted(decision.features)
    table = _Table(choices, names)
    priors = [*like.folds, like.model] if like else [Model()] * (FOLDS + 1)
    *folds, whole = (
        _weights(decision, names, table, table.weight * (table.fold != fold), prior)
        for fold, prior in enumerate(priors)  # no site is in the last one
    )
    scores = np.choose(table.fold[table.owner], [table.matrix @ weights for weights in folds])
    judged = table.weight * table.is_real

    def loss(temperature: float) -> float:
        return float(np.average(table.losses(scores / temperature)[0], weights=judged))

    temperature = round(minimize_scalar(loss, bounds=_TEMPERATURES, method="bounded").x, 2)
    figures = {
        "sites": len({choice.site for choice in choices if not choice.generated}),
        "choices": int(table.is_real.sum()),
        "right": round(float(np.average(table.hits(scores), weights=judged)), 3),
        "log loss": round(loss(temperature), 3),
        "temperature": float(temperature),
    }
    *by_fold, model = (_model(names, weights / temperature) for weights in (*folds, whole))
    return Fitted(model, by_fold, figures)


def _weights(
    decision: Decision, names: Sequence[str], table: _Table, counted: Vector, prior: Model
) -> Vector:
    centre = np.array([0.0, *(prior.weights.get(name, 0.0) for name in names)])
    penalty = decision.penalty * np.array([_BIAS_PENALTY, *[1.0] * len(names)])
    signs = [0, *(decision.features[name].sign for name in names)]
    bounds = [(0 if sign > 0 else None, 0 if sign < 0 else None) for sign in signs]
    counted = counted * np.where(table.is_real, 1, decision.generated)
    of_options = counted[table.owner]

    def objective(weights: Vector) -> tuple[float, Vector]:
        losses, slope = table.losses(table.matrix @ weights)
        pull = penalty * (weights - centre)
        gradient = table.matrix.T @ (slope * of_options) + pull
        return float(losses @ counted + pull @ (weights - centre) / 2), gradient

    options = {"ftol": 1e-12, "gtol": 1e-5, "maxcor": 40}
    found: Vector = minimize(
        objective, centre, jac=True, method="L-BFGS-B", bounds=bounds, options=options
    ).x
    return found


def _model(names: Sequence[str], weights: Vector) -> Model:
    bias, *rest = (round(float(weight), _PLACES) for weight in weights)
    return Model(bias, {name: weight for name, weight in zip(names, rest, strict=True) if weight})
