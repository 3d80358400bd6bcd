"""Loading a config, from one file or a folder of them; validating it; and its JSON Schema."""

import gc
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from islm_watch.config.model import Config, Place, Settings, Watch
from islm_watch.config.names import check_name
from islm_watch.config.paths import config_files
from islm_watch.config.problems import (
    BadValueError,
    ConfigError,
    InvalidConfigError,
    MissingFileError,
    Problem,
    closest,
    quoted,
)
from islm_watch.config.secrets import UnsetVariableError, redact
from islm_watch.config.settings.kinds import (
    FAILED,
    Kind,
    Reader,
    Schema,
    Setting,
    Table,
    as_mapping,
    table_schema,
    usable,
)
from islm_watch.config.settings.tables import GLOBAL_SETTINGS, WATCH_SETTINGS
from islm_watch.config.settings.watch import NO_DEFAULTS, Layer, read_layer, read_watch
from islm_watch.config.yaml.files import SavedText, read_text
from islm_watch.config.yaml.nodes import Mapping, Node, Scalar, node_of, parse
from islm_watch.errors import IslmWatchError

TOP_SETTINGS: Table = {
    "defaults": Setting(
        Kind(lambda node, reader: read_layer(node, reader, "`defaults`"), {}),
        "Settings for every watch that does not give its own.",
        "global common job_defaults",
    ),
    "watches": Setting(
        Kind(lambda node, _: as_mapping(node, "my-watch: {url: ...}"), {}),
        "The watches, by name.",
        "jobs urls sites",
    ),
    **GLOBAL_SETTINGS,
}
_TOP = Kind(lambda node, reader: reader.section(node, TOP_SETTINGS, "the top level"), {})

_SETTINGS = {"$ref": "#/definitions/settings"}


class Loaded(NamedTuple):
    """A config as far as it could be read, with what was noted on the way."""

    config: Config
    readers: list[Reader]

    @property
    def problems(self) -> list[Problem]:
        return [problem for reader in self.readers for problem in reader.problems]


class _File(NamedTuple):
    reader: Reader
    values: dict[str, Any]
    lines: dict[str, int]


def load_config(path: str | Path, *, missing_ok: bool = False) -> Config:
    """Raises a `ConfigError` that lists every mistake."""
    path = Path(path)
    if missing_ok and not config_files(path):
        return Config(path)
    loaded = read_config(path)
    raise_for(loaded.problems)
    return loaded.config


def watch_from(name: str, settings: dict[str, Any], base: Path | None = None) -> Watch:
    """A watch from plain data in the shape of the YAML; paths are counted from `base`."""
    check_name(name)
    reader = Reader((base or Path.cwd()) / name)
    watch = read_watch(name, 1, node_of(settings), NO_DEFAULTS, reader)
    if watch is None or reader.problems:
        raise BadValueError("\n".join(redact(problem.message) for problem in reader.problems))
    return watch


def read_config(path: Path, drafts: dict[Path, str] | None = None) -> Loaded:
    """Goes on past mistakes. `drafts` are texts that stand in for files, to try an edit."""
    drafts = drafts or {}
    paths = sorted({*config_files(path), *drafts})
    if not paths:
        raise ConfigError(
            f"there is no config at {path}; start one with `islm-watch add URL`, "
            "or name yours with --config"
        )
    with _collector_paused():
        return _combined(path, [_read_file(file, drafts.get(file)) for file in paths])


def raise_for(problems: list[Problem]) -> None:
    if problems:
        raise InvalidConfigError(p._replace(message=redact(p.message)) for p in problems)


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Loading makes many small objects and no cycles; collecting would double its time."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _combined(path: Path, files: list[_File]) -> Loaded:
    config = Config(path, settings=Settings(**_given_once(files)))
    _read_watches(files, config)
    return Loaded(config, [file.reader for file in files])


def _read_file(path: Path, draft: str | None) -> _File:
    reader = Reader(path)
    try:
        saved = read_text(path) if draft is None else SavedText(draft)
        reader.text = saved.text
        if not saved.is_unicode:
            reader.cautions.append(_not_unicode(saved, path))
        documents, reader.problems = parse(reader.text, path)
    except InvalidConfigError as error:
        reader.problems = error.problems
        return _File(reader, {}, {})
    top = _top_level(documents, reader)
    values = reader.value("config", top, _TOP)
    return _File(reader, {} if values is FAILED else values, top.lines)


def _not_unicode(saved: SavedText, path: Path) -> Problem:
    lines = enumerate(saved.text.split("\n"), 1)
    number, line = next(((n, line) for n, line in lines if not line.isascii()), (1, ""))
    letters = quoted("".join(letter for letter in line if not letter.isascii()))
    advice = f"if {letters} is not what you wrote here, save the file as UTF-8"
    return Problem(path, number, f"the file is read as {saved.encoding}; {advice}")


def _top_level(documents: list[Node], reader: Reader) -> Mapping:
    documents = [node for node in documents if not (isinstance(node, Scalar) and node.is_blank)]
    top = documents[0] if documents else Mapping(1, {}, {})
    if len(documents) > 1:
        advice = "remove the ---, or for another monitor's jobs use `islm-watch import`"
        reader.report(documents[1].line, f"a second YAML document begins here; {advice}")
    elif not isinstance(top, Mapping):
        advice = "for a list of URLs, use `islm-watch import`"
        reader.report(top.line, f"a config begins with `watches:`; {advice}")
    else:
        return _without_strays(top, reader)
    return Mapping(1, {}, {})


def _without_strays(top: Mapping, reader: Reader) -> Mapping:
    """Drop the `x-` keys, which hold anchors, and report what belongs one level down."""
    kept = {}
    for key, node in top.values.items():
        if key in TOP_SETTINGS:
            kept[key] = node
        elif key in WATCH_SETTINGS:
            reader.report(top.lines[key], f"`{key}` belongs under a watch or under `defaults:`")
        elif key.startswith("x-") or key == "$schema":
            continue
        elif isinstance(node, Mapping) and "url" in node.values:
            reader.report(top.lines[key], f"{key!r} looks like a watch; indent it under `watches:`")
        else:
            kept[key] = node
    return Mapping(top.line, kept, top.lines)


def _given_once(files: list[_File]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    first: dict[str, Place] = {}
    for reader, given, lines in files:
        for key in usable(given).keys() & GLOBAL_SETTINGS:
            place = Place(reader.file, lines[key])
            if first.setdefault(key, place) != place:
                reader.report(place.line, f"`{key}` is also set at {first[key]}; keep one")
            values[key] = given[key]
    return values


def _read_watches(files: list[_File], config: Config) -> None:
    """A file's defaults hold for its own watches; those of a file without `watches`, for all."""
    shared = NO_DEFAULTS
    for file in files:
        if "watches" not in file.values:
            shared = _defaults(file).over(shared)
    places: dict[str, Place] = {}
    for file in files:
        defaults = _defaults(file).over(shared)
        block = usable(file.values).get("watches") or Mapping(1, {}, {})
        for name, node in block.values.items():
            place = Place(file.reader.file, block.lines[name])
            _claim_name(name, place, places, file.reader)
            if watch := read_watch(name, place.line, node, defaults, file.reader):
                config.watches[name], config.places[name] = watch, place
    _report_shared_feeds(config, {file.reader.file: file.reader for file in files})


def _defaults(file: _File) -> Layer:
    layer: Layer = usable(file.values).get("defaults", NO_DEFAULTS)
    return layer


def _claim_name(name: str, place: Place, places: dict[str, Place], reader: Reader) -> None:
    try:
        check_name(name)
    except BadValueError as error:
        reader.report(place.line, str(error))
    first = places.setdefault(name.casefold(), place)
    if first is not place:
        taken = f"the name {name!r} is taken at {first} (case does not count); rename one"
        reader.report(place.line, taken)


def _report_shared_feeds(config: Config, readers: dict[Path, Reader]) -> None:
    writers: dict[str, str] = {}
    for name, watch in config.watches.items():
        if watch.feed and writers.setdefault(watch.feed, name) != name:
            place = config.places[name]
            shared = f"{name} and {writers[watch.feed]} write one feed; put {{watch}} in its path"
            readers[place.file].report(place.line, shared)


def inspect_config(path: Path, warn: Callable[[Problem], None]) -> Config:
    """Like `load_config`, but also raises for what would fail only when it is used."""
    loaded = read_config(path)
    problems = loaded.problems
    for reader in loaded.readers:
        for caution in reader.cautions:
            warn(caution)
        problems += [*_unset_variables(reader), *_failed_checks(reader, warn)]
    raise_for(problems)
    return loaded.config


def _unset_variables(reader: Reader) -> Iterator[Problem]:
    first_lines = dict(reversed(reader.variables))
    for name, line in first_lines.items():
        if name not in os.environ:
            near = closest(name, os.environ)
            advice = f"did you mean {near}?" if near else f"set it with: export {name}=..."
            yield Problem(reader.file, line, f"{UnsetVariableError(name)}; {advice}")


def _failed_checks(reader: Reader, warn: Callable[[Problem], None]) -> Iterator[Problem]:
    for check, line in reader.deferred:
        try:
            check()
        except UnsetVariableError:
            continue  # reported once, above
        except MissingFileError as error:
            warn(Problem(reader.file, line, str(error)))
        except IslmWatchError as error:
            yield Problem(reader.file, line, str(error))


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
        "definitions": {"settings": _with_nulls(table_schema(WATCH_SETTINGS))},
    }


def _with_nulls(table: Schema) -> Schema:
    """In a watch, null takes back what the defaults say."""
    for key, setting in table["properties"].items():
        description = {"description": setting.pop("description")}
        table["properties"][key] = description | {"anyOf": [setting, {"type": "null"}]}
    return table
