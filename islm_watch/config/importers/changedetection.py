"""Backups of changedetection.io: a zip or its folder, with one file a watch or one for all."""

import json
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from islm_watch.config.importers.draft import (
    Draft,
    Export,
    Foreign,
    Selector,
    UnreadableExportError,
    any_of,
    css_region,
    json_region,
    literal,
    xpath_region,
)
from islm_watch.config.problems import BadValueError, InvalidConfigError
from islm_watch.config.schedule import DAY, HOUR, MINUTE, WEEK, format_duration
from islm_watch.config.yaml.files import LARGEST_FILE, decode_text

MAIN_FILES = ("changedetection.json", "url-watches.json")
MOST_BYTES = 4 * LARGEST_FILE  # of all settings together; snapshots are never unpacked

_WANTED = (*MAIN_FILES, "watch.json", "tag.json", "restock_diff.json", "headers.txt")

_UNITS = {"weeks": WEEK, "days": DAY, "hours": HOUR, "minutes": MINUTE, "seconds": 1.0}
_USUAL_INTERVAL = 3 * HOUR  # changedetection.io's own
_CHANGES = {"added": ["added", "returned"], "replaced": ["changed"], "removed": ["removed"]}
_USE_WHERE = "use `where` in an alert"
# A watch's file is mostly state, so what was lost is told from this list, not from what is unread.
_NOT_CARRIED = {
    "trigger_text": _USE_WHERE,
    "text_should_not_be_present": _USE_WHERE,
    "extract_lines_containing": _USE_WHERE,
    "extract_text": "use a field with `regex`",
    "ignore_text": "use `ignore` or `exclude`",
    "notification_title": "use `template`",
    "notification_body": "use `template`",
    "webdriver_delay": "use `wait_for`",
    "webdriver_js_execute_code": "scripts are never imported or run",
    "ignore_status_codes": "an error page is `unavailable`",
    "notification_screenshot": "alerts are text",
    "llm_intent": _USE_WHERE,
    "link_to_open": "an alert links to its record",
}


class Backup:
    """The files that hold settings, by their path from the backup's top."""

    def __init__(self, files: dict[PurePosixPath, bytes]) -> None:
        mains = sorted((path for path in files if path.name in MAIN_FILES), key=str)
        top = mains[0].parent if mains else PurePosixPath()
        self._files = {
            path.relative_to(top): content
            for path, content in files.items()
            if path.is_relative_to(top)
        }

    def folders_with(self, name: str) -> list[str]:
        return sorted(str(path.parent) for path in self._files if path.name == name)

    def text(self, *parts: str) -> str:
        """Empty for a file that is not there."""
        path = PurePosixPath(*parts)
        try:
            return decode_text(self._files.get(path, b""), Path(path)).text
        except InvalidConfigError as error:
            raise UnreadableExportError(f"{path} is damaged: it is not text") from error

    def settings(self, *parts: str) -> Foreign:
        try:
            return Foreign(json.loads(self.text(*parts) or "{}"))
        except (ValueError, RecursionError) as error:
            raise UnreadableExportError(f"{'/'.join(parts)} is damaged: {error}") from error


def read_zip(path: Path) -> Backup:
    with _translated_errors(path), zipfile.ZipFile(path) as archive:
        wanted = [info for info in archive.infolist() if _is_wanted(info.filename)]
        _check_size(path, [info.file_size for info in wanted])
        if any(i.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for i in wanted):
            # zipfile unpacks the other methods without a bound.
            raise UnreadableExportError(f"{path} is packed unusually; unzip it and name the folder")
        files = {}
        for info in wanted:
            with archive.open(info) as member:
                files[PurePosixPath(info.filename)] = member.read(info.file_size + 1)
        return Backup(files)


def read_folder(folder: Path) -> Backup:
    with _translated_errors(folder):
        paths = [p for name in _WANTED for p in (*folder.glob(name), *folder.glob(f"*/{name}"))]
        _check_size(folder, [path.stat().st_size for path in paths])
        return Backup({PurePosixPath(p.relative_to(folder)): p.read_bytes() for p in paths})


def _is_wanted(name: str) -> bool:
    return PurePosixPath(name).name in _WANTED and not name.startswith("__MACOSX/")


def _check_size(path: Path, sizes: list[int]) -> None:
    if sum(sizes) > MOST_BYTES:
        raise UnreadableExportError(f"the settings in {path} take over {MOST_BYTES >> 20} MB")


@contextmanager
def _translated_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise UnreadableExportError(f"cannot read {path}: {error.strerror}") from error
    except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, RuntimeError) as error:
        raise UnreadableExportError(f"{path} is damaged, cut off or encrypted: {error}") from error


class _Shared(NamedTuple):
    backup: Backup
    settings: Foreign
    tags: dict[str, Foreign]

    @property
    def application(self) -> Foreign:
        return self.settings.block("application")


def read_backup(backup: Backup) -> Export:
    main = next((backup.settings(name) for name in MAIN_FILES if backup.text(name)), Foreign({}))
    settings = main.block("settings")
    tags = _blocks(settings.block("application").block("tags"))
    left = ["the history of snapshots: each watch begins with a new baseline"]
    tags |= dict(_files(backup, "tag.json", left))
    watches = _blocks(main.block("watching")) | dict(_files(backup, "watch.json", left))
    if not watches and not main.values:
        raise UnreadableExportError(
            f"this is no changedetection.io backup: it has no {MAIN_FILES[0]}"
        )
    shared = _Shared(backup, settings, tags)
    if shared.application.get("global_ignore_text"):
        left.append(f"global_ignore_text: {_NOT_CARRIED['ignore_text']}")
    if settings.block("requests").block("time_schedule_limit").flag("enabled"):
        left.append("time_schedule_limit: use `cron`")
    oldest_first = sorted(watches, key=lambda uuid: watches[uuid].number("date_created"))
    drafts = [_draft(uuid, watches[uuid], shared) for uuid in oldest_first]
    return Export("changedetection.io", drafts, left)


def _blocks(by_uuid: Foreign) -> dict[str, Foreign]:
    return {uuid: by_uuid.block(uuid) for uuid in by_uuid.values}


def _files(backup: Backup, name: str, left: list[str]) -> Iterator[tuple[str, Foreign]]:
    for uuid in backup.folders_with(name):
        try:
            yield uuid, backup.settings(uuid, name)
        except UnreadableExportError as error:
            left.append(str(error))


def _draft(uuid: str, watch: Foreign, shared: _Shared) -> Draft:
    draft = Draft(watch.text("title", "page_title"), watch.text("url").removeprefix("source:"))
    if not draft.url:
        draft.refusal = "it has no URL"
    elif re.search(r"\{[{%]", draft.url):
        draft.refusal = "its URL is a template, and templates are never run"
    elif watch.text("url").startswith("source:"):
        draft.left.append("source: the page's text is watched, not its markup")
    tags = [shared.tags[tag] for tag in watch.texts("tags") if tag in shared.tags]
    names = [tag.text("title") for tag in tags] or watch.text("tag").split(",")
    draft.carry(
        every=format_duration(_interval(watch, shared.settings.block("requests"))),
        tags=[name.strip() for name in names if name.strip()],
        enabled=False if watch.flag("paused") else None,
    )
    _carry_request(uuid, watch, shared, draft)
    _carry_regions([watch, *tags], shared.application, draft)
    _carry_notify([watch, *tags, shared.application], draft)
    _carry_alerts(uuid, watch, shared.backup, draft)
    draft.left += _losses(watch)
    return draft


def _interval(watch: Foreign, requests: Foreign) -> float:
    own = [] if watch.flag("time_between_check_use_default") else [watch]
    for source in (*own, requests):
        parts = source.block("time_between_check")
        seconds = sum(parts.number(unit) * length for unit, length in _UNITS.items())
        if seconds := seconds or source.number("minutes_between_check") * MINUTE:
            return seconds
    return _USUAL_INTERVAL


def _carry_request(uuid: str, watch: Foreign, shared: _Shared, draft: Draft) -> None:
    headers = shared.settings.pairs("headers") | watch.pairs("headers")
    for text in (shared.backup.text("headers.txt"), shared.backup.text(uuid, "headers.txt")):
        headers |= dict(re.findall(r"(?m)^([\w-]+): *(.*)$", text))
    headers.pop("Accept-Encoding", None)  # we offer what we can decode
    backend = watch.text("fetch_backend")
    if backend in ("", "system"):
        backend = shared.application.text("fetch_backend")
    method, body = watch.text("method").upper() or "GET", watch.text("body")
    draft.carry(
        headers=literal(headers),
        method=method if method != "GET" or body else None,
        body=literal(body),
        render=backend not in ("", "html_requests") or None,
    )
    if re.search(r"\{[{%]", " ".join([body, *headers.values()])):
        draft.left.append("a template in the headers or the body: it is sent as it stands")
    _carry_proxy(watch, shared.settings.block("requests"), draft)


def _carry_proxy(watch: Foreign, requests: Foreign, draft: Draft) -> None:
    name = watch.text("proxy") or requests.text("proxy")
    proxies = enumerate(map(Foreign, requests.items("extra_proxies")))
    urls = {f"ui-{n}{proxy.text('proxy_name')}": proxy.text("proxy_url") for n, proxy in proxies}
    draft.carry(proxy=literal(urls.get(name)))
    if name not in (*urls, "", "no-proxy"):
        draft.left.append("proxy: its address is not in the backup; the watch is disabled")
        draft.carry(enabled=False)


def _carry_regions(sources: list[Foreign], application: Foreign, draft: Draft) -> None:
    included = [
        text for source in sources for text in source.texts("include_filters", "css_filter")
    ]
    excluded = [text for source in sources for text in source.texts("subtractive_selectors")]
    excluded += application.texts("global_subtractive_selectors")
    within = _selectors(included, "include_filters", draft)
    # With one of several regions left out, the others would hide what it showed.
    draft.carry(within=any_of(within) if len(within) == len(set(included)) else None)
    draft.carry(exclude=_selectors(excluded, "subtractive_selectors", draft))


def _selectors(texts: list[str], setting: str, draft: Draft) -> list[Selector]:
    selectors = []
    for text in dict.fromkeys(texts):
        try:
            selectors.append(_selector(text))
        except BadValueError as error:
            draft.left.append(f"{setting}, so more of the page is watched: {error}")
    return selectors


def _selector(text: str) -> Selector:
    prefix, _, rest = text.partition(":")
    if prefix in ("json", "jq", "jqraw"):
        return json_region(rest)
    if prefix in ("xpath", "xpath1"):
        return xpath_region(rest)
    return xpath_region(text) if text.startswith("/") else css_region(text)


def _carry_notify(sources: list[Foreign], draft: Draft) -> None:
    """The watch's own URLs, else a tag's, else the application's."""
    if sources[0].flag("notification_muted"):
        draft.settings["notify"] = []
        return
    lists = (s.texts("notification_urls") for s in sources if not s.flag("notification_muted"))
    for url in next(filter(None, lists), []):
        if re.match(r"(?:post|get|put|delete|patch|head)s?://", url) or "{{" in url:
            draft.left.append("a notification URL that is not Apprise's: add a `webhook`")
        elif not url.startswith("#"):
            draft.settings.setdefault("notify", []).append(literal(url))


def _carry_alerts(uuid: str, watch: Foreign, backup: Backup, draft: Draft) -> None:
    wanted = [name for name in _CHANGES if watch.flag(f"filter_text_{name}") is not False]
    if 0 < len(wanted) < len(_CHANGES):
        draft.carry(alerts=[{"when": [kind for name in wanted for kind in _CHANGES[name]]}])
    if watch.text("processor") == "restock_diff":
        try:
            stored = backup.settings(uuid, "restock_diff.json")
        except UnreadableExportError as error:
            draft.left.append(str(error))
            return
        nested = stored.get("restock_diff") or watch.get("restock_settings")
        _carry_price_limits(Foreign(nested) if nested else stored, draft)


def _carry_price_limits(limits: Foreign, draft: Draft) -> None:
    signs = {"price_change_min": "<", "price_change_max": ">"}
    tests = [
        f"price {sign} {limits.text(key)}" for key, sign in signs.items() if limits.number(key)
    ]
    if not tests and (percent := limits.number("price_change_threshold_percent")):
        tests = [f"abs(price - old.price) > old.price * {percent / 100:g}"]
    if tests:
        draft.carry(alerts=[{"where": test} for test in tests])
        if limits.text("in_stock_processing") != "off":
            draft.left.append("in_stock_processing: add an alert on the availability field")


def _losses(watch: Foreign) -> Iterator[str]:
    yield from (f"{key}: {advice}" for key, advice in _NOT_CARRIED.items() if watch.get(key))
    if any(Foreign(rule).text("field") not in ("", "None") for rule in watch.items("conditions")):
        yield f"conditions: {_USE_WHERE}"
    steps = {Foreign(step).text("operation") for step in watch.items("browser_steps")}
    if steps - {"", "Choose one", "Goto site"}:
        yield "browser_steps: the page is loaded, but nothing is clicked or typed"
    if watch.block("time_schedule_limit").flag("enabled"):
        yield "time_schedule_limit: use `cron`"
    if watch.text("processor") not in ("", "text_json_diff", "restock_diff"):
        yield "processor: the page's text is watched instead"
