"""Change a watch's settings in the YAML, or open the user's editor on them."""

import os
import shlex
from collections.abc import Collection, Mapping, Sequence
from copy import deepcopy
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from islm_watch.config.edit import edit_watches, written_settings
from islm_watch.config.model import Place
from islm_watch.config.problems import BadValueError, ConfigError, InvalidConfigError, quoted
from islm_watch.config.settings.tables import RULE_SETTINGS
from islm_watch.service.repairs import version_in_effect
from islm_watch.service.workspace import Workspace

Settings: TypeAlias = dict[str, Any]  # in the shape of the YAML
Key: TypeAlias = str | tuple[str, ...]  # "fields.price.type", or its parts

REMOVE: Any = object()  # as a value: take the setting out, so that the default holds again

_ONE_OF = ({"every", "cron"}, {"css", "xpath", "example"})  # setting one takes the others out
_NAMES_WITH_DOTS = ("headers", "cookies")
# Other editors take `+LINE FILE`, as vi does.
_EDITOR_ARGUMENTS = {
    **dict.fromkeys(["code", "codium", "cursor"], ("--goto", "{file}:{line}")),
    **dict.fromkeys(["subl", "zed", "hx", "helix"], ("{file}:{line}",)),
    **dict.fromkeys(["idea", "pycharm", "kate", "mate"], ("--line", "{line}", "{file}")),
    **dict.fromkeys(["ed", "sed", "open", "xdg-open", "notepad"], ("{file}",)),
}


class Edited(NamedTuple):
    file: Path
    wrote_selectors: bool  # that mining or a repair had found


def settings_of(workspace: Workspace, name: str) -> Settings:
    """As they are written: without the defaults, and with each `${NAME}` as it stands."""
    return written_settings(workspace.config(), name)


def set_settings(workspace: Workspace, name: str, changes: Mapping[Key, Any]) -> Edited:
    """All of the changes or none."""
    paths = {_parts(key): value for key, value in changes.items()}
    writes_out = _needs_rules_in_effect(workspace, name, paths)

    def change(_: str, settings: Settings) -> Settings:
        if writes_out:
            from islm_watch.service.trial import with_rules_in_effect  # it loads the core

            settings = with_rules_in_effect(workspace, name, settings)
        for path, value in paths.items():
            _set(settings, path, value if value is REMOVE else deepcopy(value))
        return settings

    return Edited(edit_watches(workspace.config_path, [name], change)[0], writes_out)


def replace_settings(workspace: Workspace, name: str, settings: Settings) -> Path:
    """Only the lines of what differs from `settings_of` are written anew."""
    return edit_watches(workspace.config_path, [name], lambda *_: settings)[0]


def tag(
    workspace: Workspace, names: Sequence[str], add: Sequence[str] = (), remove: Sequence[str] = ()
) -> None:
    """A watch that has its tags from the defaults keeps them too."""
    config, unwanted = workspace.config(), {tag.casefold() for tag in remove}

    def change(name: str, settings: Settings) -> Settings:
        before = config.watch(name).tags
        tags = {tag.casefold(): tag for tag in before if tag.casefold() not in unwanted}
        tags |= {tag.casefold(): tag for tag in add if tag.casefold() not in tags}
        after = list(tags.values())
        return settings if after == list(before) else settings | {"tags": after}

    edit_watches(workspace.config_path, names, change)


def place_of(workspace: Workspace, name: str) -> Place:
    """Where the watch is written; while the config cannot be loaded, its first mistake."""
    try:
        config = workspace.config()
    except InvalidConfigError as error:
        return Place(*error.problems[0][:2])
    return config.places[config.watch(name).name]


def editor_command(place: Place) -> list[str]:
    """The arguments that open `$VISUAL` or `$EDITOR` at the place."""
    setting = os.environ.get("VISUAL", "").strip() or os.environ.get("EDITOR", "").strip() or "vi"
    try:
        program = shlex.split(setting)
    except ValueError as error:
        raise ConfigError(f"cannot run the editor {quoted(setting)}: {error}") from error
    arguments = _EDITOR_ARGUMENTS.get(Path(program[0]).stem, ("+{line}", "{file}"))
    return [*program, *(each.format(file=place.file, line=place.line) for each in arguments)]


def _needs_rules_in_effect(
    workspace: Workspace, name: str, paths: Collection[tuple[str, ...]]
) -> bool:
    """Edited rules are learned anew from the YAML, which has no mined or repaired selectors."""
    of_rules = {path for path in paths if path[0] in RULE_SETTINGS}
    if not of_rules or not {("url",), ("records",), ("fields",), ("text",)}.isdisjoint(paths):
        return False
    version = version_in_effect(workspace, name)
    if version is None or version.rules.text:
        return False
    if version.origin == "mined":
        return any(path[0] == "fields" for path in of_rules)
    return version.origin in ("repair", "correction")


def _parts(key: Key) -> tuple[str, ...]:
    if isinstance(key, tuple):
        return key
    parts = tuple(key.split(".", 1 if key.partition(".")[0] in _NAMES_WITH_DOTS else -1))
    if not all(parts):
        raise BadValueError(
            f"{quoted(key)} is no setting; write it like every or fields.price.type"
        )
    return parts


def _set(settings: Settings, path: tuple[str, ...], value: Any) -> None:
    holder: Any = settings
    for depth in range(1, len(path)):
        holder = _block(holder, path[:depth])
    key = _slot(holder, path)
    if value is not REMOVE:
        holder[key] = value
        rivals = _ONE_OF[0] if len(path) == 1 else _ONE_OF[1] if _is_field(path[:-1]) else set()
        for rival in rivals - {key} if key in rivals and value is not None else ():
            holder.pop(rival, None)
    elif isinstance(holder, dict) and key not in holder:
        raise BadValueError(f"the watch does not set {quoted('.'.join(path))} itself")
    else:
        del holder[key]
        if not holder and len(path) > 1:
            _set(settings, path[:-1], REMOVE)


def _block(holder: Any, path: tuple[str, ...]) -> Any:
    """The settings under a key, which are begun or spelled out if need be."""
    key = _slot(holder, path)
    block = holder[key] if isinstance(holder, list) else holder.get(key)
    if block is None:
        block = {}
    elif _is_field(path) and isinstance(block, str):
        block = {"css": block}
    elif not isinstance(block, dict | list):
        raise BadValueError(f"{quoted('.'.join(path))} is one value; set it as a whole")
    holder[key] = block
    return block


def _slot(holder: Any, path: tuple[str, ...]) -> Any:
    """The items of a list are numbered from 1."""
    if not isinstance(holder, list):
        return path[-1]
    if path[-1] not in map(str, range(1, len(holder) + 1)):
        name = ".".join(path[:-1])
        raise BadValueError(
            f"{name} is a list of {len(holder)}; set it as a whole, or an item such as {name}.1"
        )
    return int(path[-1]) - 1


def _is_field(path: tuple[str, ...]) -> bool:
    return path[-2:-1] == ("fields",)
