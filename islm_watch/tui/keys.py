"""The keys that work on a screen. The help and the command palette are both made from them."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from textual.app import SystemCommand
from textual.binding import ActiveBinding
from textual.screen import Screen

_TEXTUALS_OWN = ("ctrl+p", "ctrl+q")


def explained_keys(screen: Screen[Any]) -> list[ActiveBinding]:
    """Ours are those with a tooltip; a binding of several keys counts once."""
    found: dict[str, ActiveBinding] = {}
    for active in screen.active_bindings.values():
        if active.binding.tooltip and active.binding.key not in _TEXTUALS_OWN:
            found.setdefault(active.binding.action, active)
    return list(found.values())


def commands_of(screen: Screen[Any]) -> Iterator[SystemCommand]:
    for node, binding, *_ in explained_keys(screen):
        run = partial(screen.app.run_action, binding.action, node)
        yield SystemCommand(binding.tooltip, f"Key: {screen.app.get_key_display(binding)}", run)
