"""The theme and the hidden columns, remembered between runs.

They are a nicety, so a file that fails is passed over.
"""

from collections.abc import Collection
from contextlib import suppress
from hashlib import blake2b
from pathlib import Path

from platformdirs import user_state_path


def remembered_theme() -> str:
    return _read("theme").strip()


def remember_theme(name: str) -> None:
    _write("theme", name)


def hidden_columns(database: Path, table: str) -> set[str]:
    return set(_read(_columns_file(database, table)).splitlines())


def hide_columns(database: Path, table: str, names: Collection[str]) -> None:
    _write(_columns_file(database, table), "\n".join(sorted(names)))


def _columns_file(database: Path, table: str) -> str:
    place = f"{database.absolute()}\n{table}".encode(errors="replace")
    return f"hidden-columns/{blake2b(place, digest_size=8).hexdigest()}"


def _read(name: str) -> str:
    try:
        return (user_state_path("islm-watch") / name).read_text("utf-8", "replace")
    except OSError:
        return ""


def _write(name: str, text: str) -> None:
    with suppress(OSError):
        file = user_state_path("islm-watch") / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, "utf-8")
