"""How a destination is known in the database and on screen, without its secret."""

import re
from collections import defaultdict
from collections.abc import Iterable
from hashlib import blake2b
from pathlib import PurePath
from typing import NamedTuple

from islm_watch.config.model import Destination, Watch
from islm_watch.serial import to_json

_VARIABLE = re.compile(r"\$\{\w+\}")
_SCHEME = re.compile(r"[\w+.-]+://")
_HOST = re.compile(r"[\w+.-]+://(?:[^/]*@)?([\w.-]+(?::\d+)?)(?:[/?#][^@]*)?")


def digest(destination: Destination) -> str:
    """Of the settings as written, so that a variable may be given a new value."""
    settings = [destination.kind, destination.url, destination.headers, destination.argv]
    text = to_json([*settings, destination.cwd])
    return blake2b(text.encode(), digest_size=8).hexdigest()


def destinations_of(watch: Watch) -> dict[str, Destination]:
    """By digest: the watch's and those of its alerts. One that is listed twice counts once."""
    listed = [*watch.notify, *(target for alert in watch.alerts for target in alert.notify)]
    return {digest(destination): destination for destination in listed}


def labels_of(watch: Watch) -> dict[str, str]:
    return {digest: label(target) for digest, target in destinations_of(watch).items()}


def distinct_labels(watches: Iterable[Watch]) -> dict[str, str]:
    """By digest. Those that would read alike are numbered in order, since a path may be secret."""
    alike: dict[str, dict[str, None]] = defaultdict(dict)
    for watch in watches:
        for key, name in labels_of(watch).items():
            alike[name][key] = None
    return {
        key: f"{name} #{number}" if len(keys) > 1 else name
        for name, keys in alike.items()
        for number, key in enumerate(keys, 1)
    }


class Audience(NamedTuple):
    """What a destination is to hear of a watch."""

    alerts: tuple[int, ...]  # by their place in the watch's list; (0,) for the usual choice
    health: bool


def audiences(watch: Watch) -> dict[Audience, list[str]]:
    """Digests, grouped. Health goes to the watch's own destinations, or to all if it has none."""
    routes = [alert.notify or watch.notify for alert in watch.alerts] or [watch.notify]
    heard = [set(map(digest, route)) for route in routes]
    own = set(map(digest, watch.notify))
    groups: dict[Audience, list[str]] = {}
    for each in destinations_of(watch):
        alerts = tuple(index for index, digests in enumerate(heard) if each in digests)
        groups.setdefault(Audience(alerts, each in own or not own), []).append(each)
    return groups


def label(destination: Destination) -> str:
    """An Apprise URL gives only its scheme, because for many services the host is the token."""
    if destination.kind == "command":
        return f"command {PurePath(destination.argv[0]).name}"
    if variable := _VARIABLE.match(destination.url):
        return variable[0] if destination.kind == "apprise" else f"webhook {variable[0]}"
    if destination.kind == "webhook":
        host = _HOST.fullmatch(destination.url)
        return f"webhook {host[1]}" if host else "webhook"
    scheme = _SCHEME.match(destination.url)
    return f"{scheme[0]}…" if scheme else "Apprise"
