"""The schema, the examples and the manual keep up with the settings."""

import json
import re
from pathlib import Path

import pytest
import yaml
from jsonschema import Draft7Validator

from islm_watch.config.load import json_schema, load_config

ROOT = Path(__file__).parents[2]
MANUAL = (ROOT / "docs/config.md").read_text("utf-8")


def names_in(schema):
    if isinstance(schema, dict):
        yield from schema.get("properties", ())
        schema = list(schema.values())
    for part in schema if isinstance(schema, list) else ():
        yield from names_in(part)


def test_the_shipped_schema_is_current():
    shipped = json.loads((ROOT / "config/watches.schema.json").read_text("utf-8"))
    assert shipped == json_schema(), (
        "run: islm-watch validate --schema > config/watches.schema.json"
    )


def test_every_setting_is_in_the_manual():
    names = set(names_in(json_schema()))
    assert {"url", "regex", "failures", "broker"} <= names
    assert {name for name in names if not re.search(f"`{name}[`:]", MANUAL)} == set()


@pytest.mark.parametrize("path", sorted(ROOT.glob("config/*.yaml")), ids=lambda path: path.name)
def test_an_example_loads_and_fits_the_schema(path):
    assert load_config(path).watches
    Draft7Validator(json_schema()).validate(yaml.safe_load(path.read_text("utf-8")))


def test_the_schema_refuses_an_unknown_setting():
    Draft7Validator.check_schema(json_schema())
    assert not Draft7Validator(json_schema()).is_valid({"watches": {"w": {"evry": "5m"}}})


def test_the_manuals_example_loads(write):
    example = re.search(r"```yaml\n(.*?)```", MANUAL, re.DOTALL)[1]
    assert list(load_config(write(example)).watches) == ["news", "jobs"]
