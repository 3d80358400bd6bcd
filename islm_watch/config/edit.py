"""Adding, changing, renaming and removing watches in the user's own files.

Only the lines concerned change. The result is loaded before it is saved, and is saved whole or
not at all.
"""

import fcntl
import os
import stat
from collections.abc import Callable, Container, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import mkstemp
from typing import Any, NamedTuple

from islm_watch.config.load import load_config, raise_for, read_config
from islm_watch.config.model import Config, Watch
from islm_watch.config.names import check_name
from islm_watch.config.paths import CONFIG_NAME, config_files, is_folder
from islm_watch.config.problems import ConfigError, NameInUseError
from islm_watch.config.yaml import layout
from islm_watch.config.yaml.files import SavedText, read_text
from islm_watch.config.yaml.nodes import Mapping, Node, data_of, parse


class _Edit(NamedTuple):
    file: Path
    content: bytes
    config: Config  # as it is with the edit

    def save(self) -> Path:
        _replace(self.file.resolve(), self.content)
        return self.file


def watch_yaml(name: str, settings: dict[str, Any]) -> str:
    """A watch as `add_watch` would write it."""
    return layout.to_yaml({name: settings})


def add_watch(config_path: Path, name: str, settings: dict[str, Any]) -> Path:
    """`settings` has the shape of the YAML. Returns the file, which is made if need be."""
    return add_watches(config_path, {name: settings})


def add_watches(config_path: Path, watches: dict[str, dict[str, Any]]) -> Path:
    with _editing(config_path) as config:
        return _addition(config, watches).save()


def draft_watch(config_path: Path, name: str, settings: dict[str, Any]) -> Watch:
    """The watch as it would load after `add_watch`, with the defaults. Nothing is written."""
    config = load_config(config_path, missing_ok=True)
    return _addition(config, {name: settings}).config.watches[name]


def rename_watch(config_path: Path, old: str, new: str) -> Path:
    with _editing(config_path) as config:
        old = config.watch(old).name
        _check_free(config, [new], but=old)
        file = config.places[old].file
        if new != old:
            _tried(config, file, lambda text: layout.with_name(text, old, new), {old, new}).save()
    return file


def remove_watch(config_path: Path, name: str) -> Path:
    with _editing(config_path) as config:
        name = config.watch(name).name
        file = config.places[name].file
        return _tried(config, file, lambda text: layout.without_watch(text, name), {name}).save()


def written_settings(config: Config, name: str) -> dict[str, Any]:
    """Without the defaults."""
    name = config.watch(name).name
    file = config.places[name].file
    return _spelled_out(data_of(_watch_nodes(read_text(file).text, file)[name]))


def edit_watches(
    config_path: Path, names: Sequence[str], change: Callable[[str, dict[str, Any]], dict[str, Any]]
) -> list[Path]:
    """`change` gets each watch's name and written settings, and returns the new ones."""

    def changed(file: Path, text: str) -> str:
        nodes, edits = _watch_nodes(text, file), {}
        for name in by_file[file]:
            old, new = data_of(nodes[name]), change(name, _spelled_out(data_of(nodes[name])))
            if repr(new) != repr(_spelled_out(old)):
                edits[name] = old, new
        return layout.with_settings(text, edits) if edits else text

    with _editing(config_path) as config:
        by_file: dict[Path, set[str]] = {}
        for watch in map(config.watch, names):
            by_file.setdefault(config.places[watch.name].file, set()).add(watch.name)
        edits = [
            _tried(config, file, partial(changed, file), set(), edited)
            for file, edited in by_file.items()
        ]
        return [edit.save() for edit in edits]


def _watch_nodes(text: str, file: Path) -> dict[str, Node]:
    """Of a text that is known to be valid."""
    top = next(node for node in parse(text, file)[0] if isinstance(node, Mapping))
    watches = top.values["watches"]
    assert isinstance(watches, Mapping)
    return watches.values


def _spelled_out(written: Any) -> dict[str, Any]:
    return written if isinstance(written, dict) else {} if written is None else {"url": written}


def file_for_new_watches(config_path: Path) -> Path:
    """In a folder: watches.yaml, unless it holds the defaults that all the files share."""
    if not is_folder(config_path):
        return config_path
    existing = [file for file in config_files(config_path) if file.stem.lower() == "watches"]
    if not existing:
        return config_path / CONFIG_NAME
    is_shared = len(config_files(config_path)) > 1 and not layout.has_watches(
        read_text(existing[0]).text
    )
    return config_path / "added.yaml" if is_shared else existing[0]


def _addition(config: Config, watches: dict[str, dict[str, Any]]) -> _Edit:
    _check_free(config, list(watches))
    file = file_for_new_watches(config.path)
    empty = '{"watches": {}}\n' if file.suffix.lower() == ".json" else ""
    return _tried(
        config, file, lambda text: layout.with_watches(text or empty, watches), {*watches}
    )


def _check_free(config: Config, names: list[str], but: str | None = None) -> None:
    taken = {name.casefold(): name for name in config.watches if name != but}
    for name in names:
        check_name(name)
        if other := taken.get(name.casefold()):
            raise NameInUseError(
                f"there is already a watch named {other!r}, at {config.places[other]}; "
                "choose another name"
            )


@contextmanager
def _editing(config_path: Path) -> Iterator[Config]:
    """The config, under a lock on its folder: the file is replaced, so it cannot hold one."""
    folder = config_path if is_folder(config_path) else config_path.parent
    try:
        folder.mkdir(parents=True, exist_ok=True)
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX)
            yield load_config(config_path, missing_ok=True)
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
    except OSError as error:
        raise ConfigError(f"cannot write {config_path}: {error.strerror}") from error


def _tried(
    config: Config,
    file: Path,
    change: Callable[[str], str],
    touched: set[str],
    edited: Container[str] = (),
) -> _Edit:
    """`touched` are the names that should come or go; of the rest, only the `edited` may differ."""
    saved = read_text(file) if file.exists() else SavedText("")
    text = change(saved.text)
    draft = read_config(config.path, {file: text})
    try:
        raise_for(draft.problems)
    except ConfigError as error:
        raise ConfigError(f"{file} is unchanged, as the edit would be faulty:\n{error}") from error
    before, after = config.watches, draft.config.watches
    others = [name for name in before.keys() & after if name not in edited]
    others_differ = any(before[name] != after[name] for name in others)
    if others_differ or before.keys() ^ after != touched:
        raise ConfigError(f"{file} cannot be edited without changing other watches; do it by hand")
    return _Edit(file, saved.encode(text), draft.config)


def _replace(file: Path, content: bytes) -> None:
    """A new file is private, since it may come to hold secrets; an old one keeps its mode."""
    if file.exists() and not os.access(file, os.W_OK):
        raise ConfigError(f"cannot write {file}: it is read-only")
    descriptor, name = mkstemp(dir=file.parent, prefix=f".{file.name}.")
    draft = Path(name)
    try:
        with os.fdopen(descriptor, "wb") as out:
            out.write(content)
            out.flush()
            if file.exists():
                _copy_permissions(file.stat(), descriptor)
            os.fsync(descriptor)
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)


def _copy_permissions(original: os.stat_result, descriptor: int) -> None:
    os.fchmod(descriptor, stat.S_IMODE(original.st_mode))
    if os.geteuid() == 0:  # after sudo, the daemon's own user must still be able to read it
        os.fchown(descriptor, original.st_uid, original.st_gid)
