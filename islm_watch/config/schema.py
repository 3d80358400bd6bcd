"""The JSON Schema of a config file, for editors."""

from typing import Any

from islm_watch.config.load import TOP_SETTINGS
from islm_watch.config.reading import Schema, table_schema
from islm_watch.config.settings import WATCH_SETTINGS

_SETTINGS = {"$ref": "#/definitions/settings"}


def json_schema() -> Schema:
    top = table_schema(TOP_SETTINGS)
    properties: dict[str, Any] = top["properties"]
    properties["defaults"] |= {"anyOf": [_SETTINGS, {"type": "null"}]}
    properties["watches"] |= {
        "type": ["object", "null"],
        "additionalProperties": {"anyOf": [_SETTINGS, {"type": "string"}]},
    }
    return {
        "$schema": "http://json-schema.org/draft-07/schema#",
        "title": "islm-watch config",
        **top,
        "patternProperties": {"^x-": {"description": "Free, for YAML anchors."}, r"^\$schema$": {}},
        "definitions": {"settings": table_schema(WATCH_SETTINGS)},
    }
