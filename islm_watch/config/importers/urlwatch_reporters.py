"""The reporters of urlwatch and webchanges, as Apprise URLs."""

from collections.abc import Callable

from islm_watch.config.importers.foreign import Foreign

_NOT_DESTINATIONS = ("stdout", "text", "markdown", "html", "tz", "footnote", "browser")


def carry_reporters(report: Foreign) -> tuple[list[str], list[str]]:
    """The URLs of those that are turned on, and notes on the ones that have none."""
    urls, left = [], []
    for name in report.values:
        reporter = report.block(name)
        if name in _NOT_DESTINATIONS or not reporter.flag("enabled"):
            continue
        if name in _URLS and (url := _URLS[name](reporter)):
            urls.append(url)
        else:
            left.append(f"the {name} reporter: add it to `notify` yourself")
    return urls, left


def _own_webhook(reporter: Foreign) -> str:
    """Apprise takes these two services' own addresses."""
    url = reporter.text("webhook_url")
    known = ("https://hooks.slack.com/", "https://discord.com/", "https://discordapp.com/")
    return url if url.startswith(known) else ""


def _filled(pattern: str, *keys: str) -> Callable[[Foreign], str]:
    def url(reporter: Foreign) -> str:
        parts = ["/".join(reporter.texts(key)) for key in keys]
        return pattern.format(*parts) if all(parts) else ""

    return url


def _self_hosted(service: str, address: str, *rest: str) -> str:
    scheme, _, place = address.partition("://")
    if not (place and all(rest)):
        return ""
    return "/".join([f"{service}{'s' if scheme == 'https' else ''}:/", place.rstrip("/"), *rest])


_URLS: dict[str, Callable[[Foreign], str]] = {
    "slack": _own_webhook,
    "discord": _own_webhook,
    "webhook": _own_webhook,
    "telegram": _filled("tgram://{}/{}", "bot_token", "chat_id"),
    "pushover": _filled("pover://{}@{}", "user", "app"),
    "pushbullet": _filled("pbul://{}", "api_key"),
    "prowl": _filled("prowl://{}", "api_key"),
    "ifttt": _filled("ifttt://{}@{}", "key", "event"),
    "gotify": lambda given: _self_hosted("gotify", given.text("server_url"), given.text("token")),
    "ntfy": lambda given: (
        "" if given.get("authorization") else _self_hosted("ntfy", given.text("topic_url"))
    ),
}
