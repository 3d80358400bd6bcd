"""The shipped model and its figures follow from the committed rows."""

import json
from random import Random

import pytest

from islm_watch.scoring.model import Feature, models, probabilities
from training import rows
from training.decisions import DECISIONS, FIGURES_FILE, fit_all
from training.fit import Decision, fit


def test_the_rows_reproduce_the_model_and_its_out_of_fold_figures():
    fitted, figures = fit_all(), json.loads(FIGURES_FILE.read_text())
    assert fitted.keys() == models().keys() == figures.keys() == DECISIONS.keys()
    for name, one in fitted.items():
        shipped = models()[name]
        features = DECISIONS[name].features
        ours, theirs = ({f: m.weights.get(f, 0) for f in features} for m in (one.model, shipped))
        # The last digits of a fit depend on the processor.
        assert ours == pytest.approx(theirs, abs=0.05), name
        assert one.model.bias == pytest.approx(shipped.bias, abs=0.1), name
        assert one.figures == pytest.approx(figures[name], abs=0.011), name


@pytest.mark.parametrize("name", DECISIONS)
def test_every_weight_has_its_features_sign(name):
    features = DECISIONS[name].features
    assert all(w * features[f].sign >= 0 for f, w in models()[name].weights.items())


def toss(chance, site, weight):
    options = [{"tell": chance.uniform(-1, 1), "noise": chance.random()} for _ in range(3)]
    shares = probabilities([weight * option["tell"] for option in options])
    (won,) = chance.choices(range(4), [*shares, 1 - sum(shares)])
    return rows.Choice(site, options, [number == won for number in range(3)])


FEATURES = {"tell": Feature(+1, "it tells"), "noise": Feature(0, "it does not")}


def test_a_fit_finds_the_weights_that_made_the_choices():
    chance = Random(1)
    fitted = fit(Decision(FEATURES), [toss(chance, site, 3) for site in range(1500)])
    assert fitted.model.weights == pytest.approx({"tell": 3, "noise": 0}, abs=0.4)


def test_a_folds_model_has_not_seen_its_sites():
    chance = Random(2)
    choices = [toss(chance, site, 4 * (site % rows.FOLDS == 0)) for site in range(1500)]
    fitted = fit(Decision(FEATURES), choices)
    temperature = fitted.figures["temperature"]  # high, as no fold foretells another
    without, *others = (m.weights.get("tell", 0) * temperature for m in fitted.folds)
    assert without < 0.2 < min(others)


def test_rows_come_back_as_they_were_written(tmp_path):
    choices = [rows.Choice(7, [{"a": 0.5}, {"b": -2.0}], [False, True], 0.4, generated=True)]
    rows.write("a decision", choices, tmp_path)
    assert rows.read("a decision", tmp_path) == choices


def test_a_sites_shops_and_subdomains_are_one_site():
    hosts = ["www.lamps.example", "lamps.co.uk", "shop.lamps.de"]
    assert len({rows.site_number(f"https://{host}/") for host in hosts}) == 1
