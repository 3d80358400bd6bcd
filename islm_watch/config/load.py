"""Loading a config: one file or a folder of them."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from islm_watch.config.files import read_text
from islm_watch.config.model import Config, Place, Settings, Watch
from islm_watch.config.names import check_name
from islm_watch.config.nodes import Mapping, Node, Scalar, node_of
from islm_watch.config.paths import config_files
from islm_watch.config.problems import BadValueError, ConfigError, InvalidConfigError, Problem
from islm_watch.config.reading import FAILED, Kind, Reading, Setting, Table, as_mapping, usable
from islm_watch.config.secrets import redact
from islm_watch.config.settings import GLOBAL_SETTINGS, WATCH_SETTINGS
from islm_watch.config.syntax import parse
from islm_watch.config.watches import NO_DEFAULTS, Layer, read_layer, read_watch

TOP_SETTINGS: Table = {
    "defaults": Setting(
        Kind(lambda node, reading: read_layer(node, reading, "`defaults`"), {}),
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
_TOP = Kind(lambda node, reading: reading.section(node, TOP_SETTINGS, "the top level"), {})


class Loaded(NamedTuple):
    """A config as far as it could be read, with what was noted on the way."""

    config: Config
    readings: list[Reading]

    @property
    def problems(self) -> list[Problem]:
        return [problem for reading in self.readings for problem in reading.problems]


class _File(NamedTuple):
    reading: Reading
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
    reading = Reading((base or Path.cwd()) / name)
    watch = read_watch(name, 1, node_of(settings), NO_DEFAULTS, reading)
    if watch is None or reading.problems:
        raise BadValueError("\n".join(redact(problem.message) for problem in reading.problems))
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
    return Loaded(config, [file.reading for file in files])


def _read_file(path: Path, draft: str | None) -> _File:
    reading = Reading(path)
    try:
        reading.text = read_text(path).text if draft is None else draft
        documents, reading.problems = parse(reading.text, path)
    except InvalidConfigError as error:
        reading.problems = error.problems
        return _File(reading, {}, {})
    top = _top_level(documents, reading)
    values = reading.value("config", top, _TOP)
    return _File(reading, {} if values is FAILED else values, top.lines)


def _top_level(documents: list[Node], reading: Reading) -> Mapping:
    documents = [node for node in documents if not (isinstance(node, Scalar) and node.is_blank)]
    top = documents[0] if documents else Mapping(1, {}, {})
    if len(documents) > 1:
        advice = "remove the ---, or for another monitor's jobs use `islm-watch import`"
        reading.report(documents[1].line, f"a second YAML document begins here; {advice}")
    elif not isinstance(top, Mapping):
        advice = "for a list of URLs, use `islm-watch import`"
        reading.report(top.line, f"a config begins with `watches:`; {advice}")
    else:
        return _without_strays(top, reading)
    return Mapping(1, {}, {})


def _without_strays(top: Mapping, reading: Reading) -> Mapping:
    """Drop the `x-` keys, which hold anchors, and report what belongs one level down."""
    kept = {}
    for key, node in top.values.items():
        if key in TOP_SETTINGS:
            kept[key] = node
        elif key in WATCH_SETTINGS:
            reading.report(top.lines[key], f"`{key}` belongs under a watch or under `defaults:`")
        elif key.startswith("x-") or key == "$schema":
            continue
        elif isinstance(node, Mapping) and "url" in node.values:
            reading.report(
                top.lines[key], f"{key!r} looks like a watch; indent it under `watches:`"
            )
        else:
            kept[key] = node
    return Mapping(top.line, kept, top.lines)


def _given_once(files: list[_File]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    first: dict[str, Place] = {}
    for reading, given, lines in files:
        for key in usable(given).keys() & GLOBAL_SETTINGS:
            place = Place(reading.file, lines[key])
            if first.setdefault(key, place) != place:
                reading.report(place.line, f"`{key}` is also set at {first[key]}; keep one")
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
            place = Place(file.reading.file, block.lines[name])
            _claim_name(name, place, places, file.reading)
            if watch := read_watch(name, place.line, node, defaults, file.reading):
                config.watches[name], config.places[name] = watch, place
    _report_shared_feeds(config, {file.reading.file: file.reading for file in files})


def _defaults(file: _File) -> Layer:
    layer: Layer = usable(file.values).get("defaults", NO_DEFAULTS)
    return layer


def _claim_name(name: str, place: Place, places: dict[str, Place], reading: Reading) -> None:
    try:
        check_name(name)
    except BadValueError as error:
        reading.report(place.line, str(error))
    first = places.setdefault(name.casefold(), place)
    if first is not place:
        taken = f"the name {name!r} is taken at {first} (case does not count); rename one"
        reading.report(place.line, taken)


def _report_shared_feeds(config: Config, readings: dict[Path, Reading]) -> None:
    writers: dict[str, str] = {}
    for name, watch in config.watches.items():
        if watch.feed and writers.setdefault(watch.feed, name) != name:
            place = config.places[name]
            shared = f"{name} and {writers[watch.feed]} write one feed; put {{watch}} in its path"
            readings[place.file].report(place.line, shared)
