"""Every decision that is fitted, and the files that hold the result."""

from collections.abc import Collection
from pathlib import Path

import msgspec

from islm_watch.learn import product
from islm_watch.learn.product.features import PRICE_FEATURES, PRODUCT_FEATURES, STOCK_FEATURES
from islm_watch.scoring.columns import COLUMN
from islm_watch.scoring.fields import FIELD, TITLE
from islm_watch.scoring.lists import LOOKS
from islm_watch.scoring.search import LIST
from training import rows
from training.fit import Decision, Fitted, fit

MODEL_FILE = Path(__file__).parents[1] / "islm_watch" / "scoring" / "model.json"
FIGURES_FILE = Path(__file__).parent / "figures.json"

DECISIONS: dict[str, Decision] = {
    "main list": Decision(LOOKS),
    "field": Decision(FIELD),
    "title": Decision(TITLE, penalty=1),
    "column": Decision(COLUMN, penalty=1, generated=0.4),
    "value": Decision(COLUMN, penalty=1, like="column", generated=0.4),
    "list": Decision(LIST, penalty=2, generated=0.4),
    "example column": Decision(COLUMN, like="value"),
    "example list": Decision(LIST, like="list"),
    product.PRICE: Decision(PRICE_FEATURES),
    product.STOCK: Decision(STOCK_FEATURES),
    product.PRODUCT: Decision(PRODUCT_FEATURES),
}


def fit_all(only: Collection[str] = ()) -> dict[str, Fitted]:
    """From the committed rows. A decision that another is pulled towards is fitted too."""
    wanted = {*only, *(DECISIONS[name].like for name in only)} if only else DECISIONS
    fitted: dict[str, Fitted] = {}
    for name, decision in DECISIONS.items():
        if name in wanted:
            fitted[name] = fit(decision, rows.read(name), fitted.get(decision.like or ""))
    return fitted


def save(fitted: dict[str, Fitted]) -> None:
    """What the files say of other decisions stays."""
    _update(MODEL_FILE, {name: one.model for name, one in fitted.items()})
    _update(FIGURES_FILE, {name: one.figures for name, one in fitted.items()})


def _update(file: Path, entries: dict[str, object]) -> None:
    merged = msgspec.json.decode(file.read_bytes()) | entries
    file.write_bytes(msgspec.json.format(msgspec.json.encode(merged, order="sorted")) + b"\n")
