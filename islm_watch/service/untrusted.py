"""Add a watch for a caller who may watch the web, but may not run, read or write anything here."""

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

from islm_watch.config.edit import add_watch, draft_watch
from islm_watch.config.load import watch_from
from islm_watch.config.model import Destination, Watch
from islm_watch.config.names import free_name, name_for_url
from islm_watch.config.problems import BadValueError
from islm_watch.config.secrets import redact
from islm_watch.config.settings.request import WEB_SCHEMES, scheme_of
from islm_watch.config.yaml.nodes import DEEPEST
from islm_watch.serial import to_json
from islm_watch.service.workspace import Workspace

# What the defaults may hold for the owner's own sites, and would send to the caller's.
_CREDENTIALS = ("headers", "cookies", "auth", "body", "login", "steps")
# Apprise services that act on this machine, and the parameters by which others open a file.
_LOCAL_SERVICE = re.compile("dbus|glib|gio|gnome|kde|qt|macosx|windows|syslog|blink1")
_FILE_PARAMETER = re.compile(r"[?&;][^=&;]*(template|file|pgp|cert|path)[^=&;]*=", re.IGNORECASE)


class NotAllowedError(BadValueError):
    """Only someone who can edit the config may set this."""

    def __init__(self, what: str) -> None:
        super().__init__(f"a watch added this way cannot name {what}; set that in the config")


def add(workspace: Workspace, name: object, settings: dict[str, Any]) -> str:
    """Returns the name, which is made from the URL if none is given."""
    if not isinstance(name, str | None):
        raise BadValueError("`name` must be text")
    if any("${" in text for text in _texts(settings)):
        raise NotAllowedError("a ${VARIABLE}")
    _require_web_addresses(settings)
    alone = watch_from("watch" if name is None else name, settings)
    _refuse_local_effects(alone)
    if name is None:
        name = free_name(name_for_url(alone.request.url), workspace.config(missing_ok=True).watches)
    inherited = _inherited_secrets(alone, draft_watch(workspace.config_path, name, settings))
    if given := [key for key in inherited if key in settings]:
        raise NotAllowedError(f"`{given[0]}`, which would join the secrets in the defaults")
    add_watch(workspace.config_path, name, settings | dict.fromkeys(inherited))
    return name


def _texts(value: object, depth: int = 0) -> Iterator[str]:
    if depth > DEEPEST:
        raise BadValueError(f"the settings are nested more than {DEEPEST} levels deep")
    if isinstance(value, dict) and "<<" in value:
        raise BadValueError("`<<` is no setting")  # in the file, it would merge what it holds
    if isinstance(value, dict | list):
        for item in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from _texts(item, depth + 1)
    elif isinstance(value, str):
        yield value


def _require_web_addresses(settings: dict[str, Any]) -> None:
    login = settings.get("login")
    addresses = [settings.get("url"), login.get("url") if isinstance(login, dict) else None]
    for given in filter(lambda address: address is not None, addresses):
        for address in given if isinstance(given, list) else [given]:
            if scheme_of(str(address).strip()) not in WEB_SCHEMES:
                raise NotAllowedError("a local file, or any address but http:// and https://")


def _refuse_local_effects(watch: Watch) -> None:
    if watch.feed:
        raise NotAllowedError("an output path (`feed`)")
    if isinstance(watch.request.verify, str):
        raise NotAllowedError("a local file (`verify`)")
    for destination in (*watch.notify, *(each for alert in watch.alerts for each in alert.notify)):
        if what := _local_part(destination):
            raise NotAllowedError(what)


def _local_part(destination: Destination) -> str | None:
    if destination.kind == "command":
        return "a command"
    if destination.kind != "apprise":
        return None
    # Apprise takes several URLs in one text.
    schemes = re.findall(r"(\w+)://", destination.url.lower())
    if any(map(_LOCAL_SERVICE.fullmatch, schemes)):
        return "a destination on this machine"
    return "a file for Apprise" if _FILE_PARAMETER.search(unquote(destination.url)) else None


def _inherited_secrets(alone: Watch, with_defaults: Watch) -> list[str]:
    """The settings that the defaults fill with a variable or a known secret."""
    keys = []
    for key in _CREDENTIALS:
        own, effective = (to_json(getattr(w.request, key, None)) for w in (alone, with_defaults))
        if own != effective and ("${" in effective or redact(effective) != effective):
            keys.append(key)
    return keys
