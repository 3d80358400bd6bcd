"""The broker's address. This module works without the `cluster` extra."""

from importlib.util import find_spec
from urllib.parse import parse_qsl, urlencode, urlsplit

from islm_watch.config.secrets import remember, resolve
from islm_watch.store.daemon_state import DaemonError


def broker_url(setting: str) -> str:
    """The URL with its variables filled in; raises where it cannot be used here."""
    if not (find_spec("celery") and find_spec("redis")):
        raise DaemonError("a broker needs Celery and Redis: pip install '.[cluster]' in your clone")
    url = resolve(setting)
    try:
        parts = urlsplit(url)
        usable = parts.scheme in ("redis", "rediss") and parts.hostname and parts.port != 0
    except ValueError:
        usable = False
    if not usable:
        raise DaemonError("the broker must be a URL such as redis://localhost:6379/0 or rediss://…")
    remember(parts.password or "")
    if parts.scheme == "rediss":  # Celery checks no certificate unless it is told to
        options = {"ssl_cert_reqs": "required"} | dict(parse_qsl(parts.query))
        return parts._replace(query=urlencode(options)).geturl()
    return url
