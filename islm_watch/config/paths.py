"""Where the config and the database are: by flag, else by variable, else by default."""

import os
from pathlib import Path

from islm_watch.config.problems import ConfigError

CONFIG_VARIABLE = "ISLM_WATCH_CONFIG"
DATABASE_VARIABLE = "ISLM_WATCH_DB"
CONFIG_NAME = "watches.yaml"
DATABASE_NAME = "watches.db"
_APPLICATION = "islm-watch"
_SUFFIXES = (".yaml", ".yml", ".json")


def config_path(flag: str | Path | None = None) -> Path:
    """A file or a folder, absolute; it need not exist yet."""
    given = flag or os.environ.get(CONFIG_VARIABLE)
    if given:
        return absolute(given)
    for name in (CONFIG_NAME, "watches.yml"):
        if Path(name).is_file():
            return absolute(name)
    return user_config_folder()


def database_path(config: str | Path | None = None, flag: str | Path | None = None) -> Path:
    """Takes the two flags in the order of `cli.context.Locations`."""
    given = flag or os.environ.get(DATABASE_VARIABLE)
    if given:
        return absolute(given)
    path = config_path(config)
    folder = path if is_folder(path) else path.parent
    if folder.name == _APPLICATION and folder == user_config_folder():
        from platformdirs import user_data_path

        folder = user_data_path(_APPLICATION, appauthor=False)
    return folder / DATABASE_NAME


def sessions_folder(database: Path | None) -> Path:
    """Where logins are kept: beside the database, but never in it. A worker has none."""
    if database:
        return database.with_name(f"{database.name}.sessions")
    from platformdirs import user_state_path

    return user_state_path(_APPLICATION, appauthor=False) / "sessions"


def user_config_folder() -> Path:
    from platformdirs import user_config_path  # slow to import, and often not needed

    return user_config_path(_APPLICATION, appauthor=False)


def is_folder(config: Path) -> bool:
    """Whether the config is a folder, or will be one when it is first written."""
    return config.is_dir() or not (config.suffix or config.exists())


def config_files(config: Path) -> list[Path]:
    """The files that make up a config now, in the order in which they are read."""
    try:
        if not config.is_dir():
            return [config] if config.exists() else []
        return sorted(path for path in config.iterdir() if _is_config_file(path))
    except OSError as error:
        raise ConfigError(f"cannot read {config}: {error.strerror}") from error


def absolute(path: str | Path, base: Path | None = None) -> Path:
    """With `~` expanded and `..` removed, but links left as they are."""
    expanded = os.path.expanduser(path)  # noqa: PTH111 - Path's own raises on an unknown user
    return Path(os.path.normpath((base or Path.cwd()) / expanded))


def _is_config_file(path: Path) -> bool:
    name = path.name.lower()
    is_editors = name[0] in ".#~"  # their locks and drafts
    is_ours = name.endswith((".daemon.json", ".schema.json"))
    return name.endswith(_SUFFIXES) and not (is_editors or is_ours or path.is_dir())
