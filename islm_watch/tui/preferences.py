"""The theme, remembered between runs. It is a nicety, so a file that fails is passed over."""

from contextlib import suppress
from pathlib import Path

from platformdirs import user_state_path


def remembered_theme() -> str:
    try:
        return _theme_file().read_text(errors="replace").strip()
    except OSError:
        return ""


def remember_theme(name: str) -> None:
    with suppress(OSError):
        _theme_file().parent.mkdir(parents=True, exist_ok=True)
        _theme_file().write_text(name)


def _theme_file() -> Path:
    return user_state_path("islm-watch") / "theme"
