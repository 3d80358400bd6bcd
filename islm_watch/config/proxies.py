"""The proxy that the environment names for an address, for fetches and webhooks alike."""

import re
from collections.abc import Mapping
from contextlib import suppress
from ipaddress import ip_address, ip_network

_HOST_AND_PORT = re.compile(r"(?:\w+://)?(\[.*\](?:/\d+)?|[^:]*?)(?::(\d+))?/?")
_USUAL_PORTS = {"http": 80, "https": 443}


def proxy_for(scheme: str, host: str, port: int | None, proxies: Mapping[str, str]) -> str | None:
    """`proxies` is what `urllib.request.getproxies` gives."""
    proxy = proxies.get(scheme) or proxies.get("all")
    if not proxy:
        return None
    exceptions = proxies.get("no", "").lower().replace(",", " ").split()
    host, port = host.lower().rstrip("."), port or _USUAL_PORTS.get(scheme)
    if any(_covers(exception, host, port) for exception in exceptions):
        return None
    return with_scheme(proxy)


def with_scheme(proxy: str) -> str:
    return proxy if "://" in proxy else f"http://{proxy}"


def _covers(exception: str, host: str, port: int | None) -> bool:
    """`NO_PROXY` has no standard. urllib knows no ranges, and httpx trips over IPv6 ones."""
    parts = _HOST_AND_PORT.fullmatch(exception)
    name, only_port = parts.groups() if parts else (exception, None)
    if only_port and int(only_port) != port:
        return False
    with suppress(ValueError):
        network = ip_network(re.sub(r"[][]", "", name), strict=False)
        return ip_address(host) in network
    domain = name.removeprefix("*").strip(".")
    return name == "*" or (bool(domain) and f".{host}".endswith(f".{domain}"))
