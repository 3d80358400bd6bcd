"""Job files of urlwatch and of webchanges, which grew out of it: jobs, filters and reporters."""

import json
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from islm_watch.config.importers.draft import (
    Draft,
    Export,
    Foreign,
    Selector,
    as_text,
    css_region,
    inside,
    json_region,
    literal,
    xpath_region,
    yaml_documents,
)
from islm_watch.config.problems import BadValueError, ConfigError
from islm_watch.config.schedule import format_duration
from islm_watch.config.settings.selectors import from_css
from islm_watch.config.yaml.files import read_text

_OTHER_DEFAULTS = ("all", "url", "browser", "shell", "command", "_note")
_SETTINGS_FILES = ("urlwatch.yaml", "config.yaml")
# These tune a line diff, a cache, or error reports that health alerts replace.
_UNNEEDED = """kind compared_versions contextlines differ monospace is_markdown ignore_cached
no_conditional_request http_client treat_new_as_changed markdown_padded_tables empty_as_transient
ignore_connection_errors ignore_timeout_errors ignore_too_many_redirects ignore_incomplete_reads
suppress_repeated_errors"""

# These prepare a page for a line diff, which records make needless.
_NEEDLESS = """html2text beautify strip striplines sort reverse format-json format-xml pretty-xml
jsontoyaml absolute_links remove-duplicate-lines remove_repeated sha1sum sha256sum"""
_NOT_PAGES = "ocr ical2text hexdump ascii85 base64"
_PDF_FILTERS = ("pdf2text", "pypdf")
# After one of these, no markup is left of what a selector found.
_TO_TEXT = ("html2text", "jq", "format-json", "re.findall", "shellpipe", "execute")
_PROGRAMS = "shellpipe execute"
_LINE_FILTERS = "grep grepi keep_lines_containing delete_lines_containing"
_ATTRIBUTES = {f"element-by-{name}": name for name in ("id", "class", "style")}
_REGIONS = {"css": css_region, "xpath": xpath_region, "jq": json_region}

# Without `method: xml` they parse a feed as HTML: inside a body, and with names in lower case.
_FEED_IN_BODY = re.compile(
    r"(?:^|(?<=[\s|(]))/?/html/body(?=/(?:rss|feed)\b)|^html\W+body\W+(?=rss)"
)
_FEED_NAMES = {"pubdate": "pubDate", "lastbuilddate": "lastBuildDate"}
_FEED_NAME = re.compile(rf"""(?<![\w@.#\['"-])({"|".join(_FEED_NAMES)})(?![\w-])""")
_CONTAINS = re.compile(r"""contains\(\., ('[^']*'|"[^"]*")\)""")

# Keys of the settings file that shape a diff or a database; the other two are read.
_UNNEEDED_SETTINGS = ("display", "differ_defaults", "database", "footnote")
_NOT_DESTINATIONS = ("stdout", "text", "markdown", "html", "tz", "footnote", "browser")


def is_job(document: object) -> bool:
    return isinstance(document, dict) and bool(document.keys() & {"url", "navigate", "command"})


def read_jobs(documents: list[Any], file: Path) -> Export:
    settings, left = _settings_beside(file)
    notify, unreported = carry_reporters(settings.block("report"))
    defaults = settings.block("job_defaults")
    drafts = [_draft(_with_defaults(Foreign(job), defaults)) for job in documents]
    for draft in drafts:
        draft.carry(notify=literal(notify))
    left += [f"job_defaults: {key}" for key in defaults.unread(_OTHER_DEFAULTS)]
    left += [f"{key}, in the settings" for key in settings.unread(_UNNEEDED_SETTINGS)]
    return Export("urlwatch or webchanges", drafts, left + unreported)


def _settings_beside(jobs: Path) -> tuple[Foreign, list[str]]:
    for file in (jobs.with_name(name) for name in _SETTINGS_FILES):
        if file.is_file() and file != jobs:
            try:
                documents, _ = yaml_documents(read_text(file).text, file)
            except ConfigError as error:
                return Foreign({}), [f"reporters and job_defaults: {error}"]
            return Foreign(documents[0] if documents else {}), []
    names = " or ".join(_SETTINGS_FILES)
    return Foreign({}), [f"reporters and job_defaults: there is no {names} beside the jobs"]


def _with_defaults(job: Foreign, defaults: Foreign) -> Foreign:
    in_browser = job.get("navigate") or job.flag("use_browser")
    merged: dict[str, Any] = {}
    for layer in (defaults.block("all"), defaults.block("browser" if in_browser else "url"), job):
        for key, value in layer.values.items():
            both_blocks = isinstance(value, dict) and isinstance(merged.get(key), dict)
            merged[key] = merged[key] | value if both_blocks else value
    return Foreign({key: value for key, value in merged.items() if not key.startswith("_")})


def _draft(job: Foreign) -> Draft:
    draft = Draft(job.text("name"), job.text("url", "navigate"))
    if not draft.url:
        runs = job.get("command") is not None
        draft.refusal = "commands are never imported or run" if runs else "it has no URL"
        return draft
    if job.text("kind") not in ("", "url", "browser"):
        draft.refusal = "its kind comes from a hook, and hooks are never imported or run"
    _carry_request(job, draft)
    _carry_body(job, draft)
    _carry_browser(job, draft)
    carry_filters(job.get("filters", "filter"), draft)
    _carry_reporting(job, draft)
    draft.left += job.unread(_UNNEEDED.split())
    return draft


def _carry_request(job: Foreign, draft: Draft) -> None:
    if query := _form(job.get("params")):
        address, mark, fragment = draft.url.partition("#")
        draft.url = f"{address}{'&' if '?' in address else '?'}{query}{mark}{fragment}"
    named = {"User-Agent": job.text("useragent"), "Referer": job.text("referer")}
    own_proxy = "https_proxy" if draft.url.lower().startswith("https") else "http_proxy"
    draft.carry(
        headers=literal({k: v for k, v in named.items() if v} | job.pairs("headers")),
        cookies=literal(job.pairs("cookies")),
        auth=literal(job.text("http_credentials")),
        proxy=literal(job.text("proxy", own_proxy)),
        encoding=job.text("encoding"),
        timeout=_seconds(job.number("timeout")),
        delay=_seconds(job.number("same_site_delay", "delay")),
        verify=False if job.flag("ssl_no_verify", "ignore_https_errors") else None,
    )
    job.get("http_proxy", "https_proxy")  # the one for the other scheme has no use


def _carry_body(job: Foreign, draft: Draft) -> None:
    data, as_json = job.get("data"), job.flag("data_as_json")
    body = json.dumps(data) if as_json and isinstance(data, dict | list) else _form(data)
    draft.carry(method=job.text("method").upper(), body=literal(body))
    if body:
        headers = draft.settings.setdefault("headers", {})
        if "content-type" not in map(str.lower, headers):
            headers["Content-Type"] = (
                f"application/{'json' if as_json else 'x-www-form-urlencoded'}"
            )


def _carry_browser(job: Foreign, draft: Draft) -> None:
    browser = job.text("use_browser").lower()  # true, or a browser's name
    if job.get("navigate") or (browser and job.flag("use_browser") is not False):
        draft.carry(render=True)
        wanted = job.values.get("wait_for_selector") or job.values.get("wait_for")
        if isinstance(wanted, str):
            path = job.text("wait_for_selector", "wait_for").removeprefix("xpath=")
            draft.carry(wait_for={"xpath": path} if path[:1] == "/" else path.removeprefix("css="))


def _carry_reporting(job: Foreign, draft: Draft) -> None:
    draft.carry(tags=job.texts("tags"), enabled=False if job.flag("enabled") is False else None)
    if job.flag("suppress_errors"):
        draft.carry(health=False)
    elif tries := int(job.number("max_tries")):
        draft.carry(health={"failures": tries})
    if job.flag("additions_only") or job.text("additions_only") == "disable_safeguard":
        draft.carry(alerts=[{"when": ["added", "changed", "returned"]}])
    elif job.flag("deletions_only"):
        draft.carry(alerts=[{"when": "removed"}])


def _form(data: object) -> str:
    if not isinstance(data, dict):
        return as_text(data)
    fields = Foreign(data)
    return urlencode([(key, as_text(item)) for key in data for item in fields.items(key) or [""]])


def _seconds(seconds: float) -> str | None:
    return format_duration(seconds) if seconds else None


def carry_filters(chain: Any, draft: Draft) -> None:
    filters = list(_filters(chain))
    for place, (name, options) in enumerate(filters):
        if name in _NOT_PAGES.split():
            draft.refusal = f"its {name} filter reads a kind of file that cannot be watched"
        elif name in (*_PDF_FILTERS, "csv2text"):
            draft.carry(text=name in _PDF_FILTERS or None)
            lost = Foreign(options).unread(("physical", "raw", "format_message", "has_header"))
            draft.left += [f"filter {name}: {key}" for key in lost]
        elif name in _PROGRAMS.split():
            draft.left.append(f"filter {name}: programs are never imported or run")
        elif name in _LINE_FILTERS.split():
            draft.left.append(f"filter {name}: use `where` in an alert, or `exclude`")
        elif name in _REGIONS or name in _ATTRIBUTES or name == "element-by-tag":
            try:
                _narrow(name, options, draft)
            except BadValueError as error:
                draft.left.append(f"filter {name}, so more of the page is watched: {error}")
            if _leaves_markup(filters[place:]):
                draft.left.append(
                    f"filter {name} compared markup, but the text is watched; "
                    "for a link, an attribute or a script, write a field"
                )
        elif name not in _NEEDLESS.split():
            draft.left.append(f"filter {name}")


def _leaves_markup(filters: list[tuple[str, Any]]) -> bool:
    """Whether the first filter is the last to select, and nothing turns its output into text."""
    (name, options), *later = filters
    is_text = name == "jq" or re.search(r"text\(\)\W*$", _options(options).text("path", "selector"))
    selects = (*_REGIONS, *_ATTRIBUTES, "element-by-tag")
    return not is_text and not any(other in (*_TO_TEXT, *selects) for other, _ in later)


def _options(given: Any) -> Foreign:
    return Foreign(given if isinstance(given, dict) else {"selector": given})


def _filters(chain: Any) -> Iterator[tuple[str, Any]]:
    if isinstance(chain, str):
        for step in chain.split(","):
            name, _, argument = step.strip().partition(":")
            yield name, argument
        return
    for step in chain if isinstance(chain, list) else [chain] if chain else []:
        yield from step.items() if isinstance(step, dict) else [(as_text(step), None)]


def _narrow(name: str, given: Any, draft: Draft) -> None:
    options = _options(given)
    written = options.text("selector", "path", "query", "id", "class", "style", "tag")
    if not written:
        raise BadValueError("it has no selector")
    if name in ("css", "xpath") and options.text("method") != "xml":
        written = _FEED_NAME.sub(lambda tag: _FEED_NAMES[tag[0]], _FEED_IN_BODY.sub("", written))
        if draft.url.partition("?")[0].lower().endswith(".xml"):
            draft.left.append(f"filter {name} read XML as HTML; check the case of its names")
    region = _region(name, written)
    if "within" in draft.settings:
        region = inside(draft.settings["within"], region)
    draft.carry(within=region)
    draft.left += [f"filter {name}: {key}" for key in options.unread(("method", "sort", "exclude"))]
    if excluded := options.text("exclude"):
        draft.settings.setdefault("exclude", []).append(_region(name, excluded))


def _region(name: str, written: str) -> Selector:
    if name == "element-by-id" and re.fullmatch(r"[A-Za-z][\w-]*", written):
        return f"#{written}"
    if name in _ATTRIBUTES:  # the whole attribute must match, also for a class
        return css_region(f"[{_ATTRIBUTES[name]}={json.dumps(written, ensure_ascii=False)}]")
    if name == "css" and ":contains(" in written:
        return xpath_region(_CONTAINS.sub(_in_any_case, from_css(written)))
    return _REGIONS.get(name, css_region)(written)


def _in_any_case(test: re.Match[str]) -> str:
    """There, `:contains()` ignores case."""
    wanted = test[1].lower()
    letters = "".join(dict.fromkeys(c for c in wanted if len(c.upper()) == 1 and c.upper() != c))
    return f"contains(translate(., '{letters.upper()}', '{letters}'), {wanted})"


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
