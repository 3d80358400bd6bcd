"""What an importer makes of another monitor's file."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from islm_watch.config.problems import ConfigError
from islm_watch.config.secrets import escape


class UnreadableExportError(ConfigError):
    """The file is in no known format, is damaged, or is past a limit."""


@dataclass
class Draft:
    """One of the other monitor's watches, in our settings."""

    title: str
    url: str
    settings: dict[str, Any] = field(default_factory=dict)
    left: list[str] = field(default_factory=list)  # what is not carried over
    refusal: str | None = None  # why it cannot be a watch at all

    def carry(self, **settings: Any) -> None:
        """Keep those that have a value."""
        self.settings |= {k: v for k, v in settings.items() if v or v is False}


class Export(NamedTuple):
    monitor: str
    drafts: list[Draft]
    left: list[str]  # what is not carried over, of the file as a whole


def literal(value: Any) -> Any:
    """Foreign text, or a list or dict of it, made so that it cannot read our environment."""
    if isinstance(value, dict):
        return {key: literal(item) for key, item in value.items()}
    if isinstance(value, list):
        return [literal(item) for item in value]
    return escape(value) if isinstance(value, str) else value
