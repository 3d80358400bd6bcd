"""The API's routes as data, and the OpenAPI description that is made from them."""

import re
from collections.abc import Callable, Sequence
from http import HTTPStatus
from typing import Any, NamedTuple

import msgspec

from islm_watch import __version__
from islm_watch.config.settings.kinds import table_schema
from islm_watch.config.settings.tables import WATCH_SETTINGS
from islm_watch.daemon.http.shapes import MAX_BODY_BYTES, Error, Query

PREFIX = "/api/v1"

Json = dict[str, Any]

_REFERENCE = "#/components/schemas/{name}"
_IN_PATH = {"name": {"type": "string"}, "id": {"type": "integer", "minimum": 1}}
_ERRORS = (
    "400: a faulty request. 401: a missing or wrong token. 404: no such watch or repair. "
    "409: a name that is taken, or a decision that cannot be made. "
    f"413: a body over {MAX_BODY_BYTES} bytes. 503: the daemon cannot do it now."
)


class Route(NamedTuple):
    method: str
    path: str  # under the prefix, with `{name}` or `{id}`
    handler: Callable[..., object]  # its docstring is the route's summary
    answer: Any  # the type of the body
    query: type[Query] = Query
    status: HTTPStatus = HTTPStatus.OK
    takes_watch: bool = False  # as its body


def description(routes: Sequence[Route]) -> Json:
    (error, *answers), schemas = msgspec.json.schema_components(
        [Error, *(route.answer for route in routes)], ref_template=_REFERENCE
    )
    paths: dict[str, Json] = {}
    for route, answer in zip(routes, answers, strict=True):
        paths.setdefault(route.path, {})[route.method.lower()] = _operation(route, answer, error)
    return {
        "openapi": "3.1.0",
        "info": {"title": "islm-watch", "version": __version__},
        "servers": [{"url": PREFIX}],
        "security": [{"token": []}],
        "paths": paths,
        "components": {
            "schemas": schemas | {"NewWatch": _new_watch()},
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
        },
    }


def _operation(route: Route, answer: Json, error: Json) -> Json:
    in_path = [
        {"name": name, "in": "path", "required": True, "schema": _IN_PATH[name]}
        for name in re.findall(r"\{(\w+)\}", route.path)
    ]
    [query] = msgspec.json.schema_components([route.query])[1].values()
    in_query = [
        {"name": name, "in": "query", "description": schema.pop("description"), "schema": schema}
        for name, schema in query["properties"].items()
    ]
    operation: Json = {
        "operationId": route.handler.__name__.lstrip("_"),
        "summary": route.handler.__doc__,
        "parameters": in_path + in_query,
        "responses": {
            str(route.status.value): {"description": route.status.phrase, **_content(answer)},
            "default": {"description": _ERRORS, **_content(error)},
        },
    }
    if route.takes_watch:
        body = {"$ref": _REFERENCE.format(name="NewWatch")}
        operation["requestBody"] = {"required": True, **_content(body)}
    return operation


def _content(schema: Json) -> Json:
    return {"content": {"application/json": {"schema": schema}}}


def _new_watch() -> Json:
    schema = table_schema({key: each for key, each in WATCH_SETTINGS.items() if key != "feed"})
    name = {"type": "string", "description": "Made from the URL when left out."}
    return schema | {
        "description": "A watch's settings. None may name a command, a file or a `${VARIABLE}`.",
        "properties": {"name": name, **schema["properties"]},
        "required": ["url"],
    }
