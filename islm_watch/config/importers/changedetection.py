"""The watches of changedetection.io, from a backup with one file a watch or one for all."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from typing import NamedTuple

from islm_watch.config.importers.backup import MAIN_FILES, Backup
from islm_watch.config.importers.browser_steps import carry_steps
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
from islm_watch.config.problems import BadValueError
from islm_watch.config.schedule import DAY, HOUR, MINUTE, WEEK, format_duration

_UNITS = {"weeks": WEEK, "days": DAY, "hours": HOUR, "minutes": MINUTE, "seconds": 1.0}
_INTERVALS = ("time_between_check", "minutes_between_check")  # of which one is read
_USUAL_INTERVAL = 3 * HOUR  # changedetection.io's own
_CHANGES = {"added": ["added", "returned"], "replaced": ["changed"], "removed": ["removed"]}
_USUAL_TIMEOUT = 45
_NOT_IN_FILE_NAME = re.compile(r"[\W_]")
_PERCENT = "price_change_threshold_percent"
_STOCK_TESTS = {
    "in_stock_only": ["availability != 'out_of_stock' and old.availability = 'out_of_stock'"],
    "all_changes": ["availability != old.availability"],
    "off": [],
}
_USE_WHERE = "use `where` in an alert"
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
    "check_unique_lines": "a record that comes back is `returned`, and sends no alert",
    "history_snapshot_max_length": "see `retention`",
    "global_ignore_text": "use `ignore` or `exclude`",
    "render_anchor_tag_content": "links are watched in lists, not in text",
    "jitter_seconds": "checks are spread out by themselves",
}
# What it has seen, how it shows it, and what prepares a line diff. Any other key is read or listed.
_UNNEEDED = """uuid date_created check_count consecutive_filter_failures content-type fetch_time
last_check_status last_checked last_changed last_error last_filter_config_hash last_viewed viewed
last_notification_error notification_alert_count previous_md5 previous_md5_before_filters restock
remote_server_reply has_ldjson_price_data track_ldjson_price_data browser_steps_last_error_step
newest_history_key history_n extract_title_as_title use_page_title_in_list tag_colour
_llm_change_summary _llm_intent _llm_result llm_evaluation_cache llm_prefilter llm_backend_profile
llm_change_summary_mode conditions_match_logic notification_format remove_duplicate_lines
sort_text_alphabetically strip_ignored_lines trim_text_whitespace ignore_whitespace
empty_pages_are_a_change filter_failure_notification_send workers ssim_threshold ui pager_size
filter_failure_notification_threshold_attempts api_access_token api_access_token_enabled password
base_url active_base_url schema_version shared_diff_access rss_access_token rss_content_format
rss_template_type rss_template_override rss_diff_length rss_hide_muted_watches rss_reader_mode
scheduler_timezone_default in_stock_only follow_price_changes price_change_threshold_percent
restock_settings processor_config_restock_diff overrides_watch url_match_pattern"""
# Every tag has the keys of a watch, mostly at their defaults.
_UNUSED_IN_A_TAG = """fetch_backend method processor time_between_check
time_between_check_use_default filter_text_added filter_text_removed filter_text_replaced
time_schedule_limit paused"""
_READ_IN_A_TAG = (
    "title",
    "include_filters",
    "subtractive_selectors",
    "notification_urls",
    "notification_muted",
)
_USUAL_TEMPLATES = (
    "ChangeDetection.io Notification - {{watch_url}}",
    "{{watch_url}} had a change.",
)


class _Shared(NamedTuple):
    backup: Backup
    settings: Foreign
    requests: Foreign
    application: Foreign
    tags: dict[str, Foreign]
    proxies: dict[str, str]  # their addresses, by the key that a watch names them with


def read_backup(backup: Backup) -> Export:
    main = next((backup.settings(name) for name in MAIN_FILES if backup.text(name)), Foreign({}))
    settings = main.block("settings")
    requests, application = settings.block("requests"), settings.block("application")
    tags = _blocks(application.block("tags"))
    left = ["the history of snapshots: each watch begins with a new baseline"]
    tags |= dict(_files(backup, "tag.json", left))
    watches = _blocks(main.block("watching")) | dict(_files(backup, "watch.json", left))
    if not watches and not main.values:
        raise UnreadableExportError(
            f"this is no changedetection.io backup: it has no {MAIN_FILES[0]}"
        )
    shared = _Shared(backup, settings, requests, application, tags, _proxies(backup, requests))
    oldest_first = sorted(watches, key=lambda uuid: watches[uuid].number("date_created"))
    drafts = [_draft(uuid, watches[uuid], shared) for uuid in oldest_first]
    left += [f"{key}, in the settings" for key in settings.unread(["headers"])]
    if drafts:  # else nothing has been read of these
        left += [*_losses(requests, *_INTERVALS), *_losses(application)]
    for tag in tags.values():
        notes = _losses(tag, *_UNUSED_IN_A_TAG.split(), *_READ_IN_A_TAG)
        left += [f"the tag {tag.text('title')}: {note}" for note in notes]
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
    own = [shared.tags[tag] for tag in watch.texts("tags") if tag in shared.tags]
    tags = [*own, *(t for t in shared.tags.values() if t not in own and _matches(t, draft.url))]
    written = watch.text("tag").split(",")
    names = [tag.text("title") for tag in tags] or written
    is_paused = [watch.flag("paused"), shared.application.flag("all_paused")]
    draft.carry(
        every=format_duration(_interval(watch, shared.requests)),
        tags=[name.strip() for name in names if name.strip()],
        enabled=False if any(is_paused) else None,
    )
    _carry_request(uuid, watch, names, shared, draft)
    is_restock = watch.text("processor") == "restock_diff"
    if not is_restock:  # that processor reads the whole page, whatever the filters say
        _carry_regions([watch, *tags], shared.application, draft)
    carry_steps(watch, draft)
    _carry_notify([watch, *tags, shared.application], draft)
    _carry_alerts(watch, draft)
    if is_restock:
        _carry_restock(_restock_settings(uuid, watch, own, shared.backup, draft), draft)
    draft.left += _losses(watch, *_INTERVALS)
    return draft


def _matches(tag: Foreign, url: str) -> bool:
    pattern = tag.text("url_match_pattern").lower()
    has_wildcards = any(sign in pattern for sign in "*?[")
    return fnmatchcase(url.lower(), pattern) if has_wildcards else "" != pattern in url.lower()


def _interval(watch: Foreign, requests: Foreign) -> float:
    own = [] if watch.flag("time_between_check_use_default") else [watch]
    for source in (*own, requests):
        parts = source.block("time_between_check")
        seconds = sum(parts.number(unit) * length for unit, length in _UNITS.items())
        if seconds := seconds or source.number("minutes_between_check") * MINUTE:
            return seconds
    return _USUAL_INTERVAL


def _carry_request(
    uuid: str, watch: Foreign, tags: list[str], shared: _Shared, draft: Draft
) -> None:
    headers = shared.settings.pairs("headers") | watch.pairs("headers")
    of_tags = (f"headers-{_NOT_IN_FILE_NAME.sub('', tag).lower()}.txt" for tag in tags)
    for file in ("headers.txt", f"{uuid}/headers.txt", *of_tags):
        headers |= dict(re.findall(r"(?m)^([\w-]+): *(.*)$", shared.backup.text(file)))
    headers.pop("Accept-Encoding", None)  # we offer what we can decode
    backend, usual = watch.text("fetch_backend"), shared.application.text("fetch_backend")
    backend = usual if backend in ("", "system") else backend
    agent = shared.requests.block("default_ua").text(backend or "html_requests")
    if agent and "user-agent" not in map(str.lower, headers):
        headers["User-Agent"] = agent
    if backend.startswith("extra_browser"):
        draft.left.append("fetch_backend: the page is loaded in a browser on this machine")
    timeout = shared.requests.number("timeout")
    method, body = watch.text("method").upper() or "GET", watch.text("body")
    draft.carry(
        headers=literal(headers),
        method=method if method != "GET" or body else None,
        body=literal(body),
        render=backend not in ("", "html_requests") or None,
        timeout=format_duration(timeout) if timeout not in (0, _USUAL_TIMEOUT) else None,
    )
    if re.search(r"\{[{%]", " ".join([body, *headers.values()])):
        draft.left.append("a template in the headers or the body: it is sent as it stands")
    _carry_proxy(watch, shared, draft)


def _proxies(backup: Backup, requests: Foreign) -> dict[str, str]:
    """Those of its settings page all have the key `ui-0NAME`, whatever their place."""
    listed = _blocks(backup.settings("proxies.json"))
    extra = [Foreign(proxy) for proxy in requests.items("extra_proxies")]
    urls = {key: proxy.text("url") for key, proxy in listed.items()}
    urls |= {f"ui-0{proxy.text('proxy_name')}": proxy.text("proxy_url") for proxy in extra}
    return {key: url for key, url in urls.items() if url and key != "ui-0"}


def _carry_proxy(watch: Foreign, shared: _Shared, draft: Draft) -> None:
    """A watch that names no proxy goes through the application's, else through the first."""
    own, usual = watch.text("proxy"), shared.requests.text("proxy")
    name = own or usual or next(iter(shared.proxies), "")
    draft.carry(proxy=literal(shared.proxies.get(name)))
    if name not in (*shared.proxies, "", "no-proxy"):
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
    lists = [s.texts("notification_urls") * (not s.flag("notification_muted")) for s in sources]
    is_all_muted = sources[-1].flag("all_muted")
    if is_all_muted or sources[0].flag("notification_muted"):
        draft.settings["notify"] = []
        if is_all_muted and any(lists):
            draft.left.append("its notification URLs, since all_muted is set; `notify` is empty")
        return
    for url in next(filter(None, lists), []):
        if re.match(r"(?:post|get|put|delete|patch|head)s?://", url) or "{{" in url:
            draft.left.append("a notification URL that is not Apprise's: add a `webhook`")
        elif not url.startswith("#"):
            draft.settings.setdefault("notify", []).append(literal(url))


def _carry_alerts(watch: Foreign, draft: Draft) -> None:
    wanted = [name for name in _CHANGES if watch.flag(f"filter_text_{name}") is not False]
    if 0 < len(wanted) < len(_CHANGES):
        draft.carry(alerts=[{"when": [kind for name in wanted for kind in _CHANGES[name]]}])


def _restock_settings(
    uuid: str, watch: Foreign, tags: list[Foreign], backup: Backup, draft: Draft
) -> Foreign:
    """A tag's, if it overrides its watches; else the watch's, wherever its version kept them."""
    if tag := next((tag for tag in tags if tag.flag("overrides_watch")), None):
        return Foreign(tag.get("processor_config_restock_diff", "restock_settings"))
    try:
        stored = backup.settings(uuid, "restock_diff.json")
    except UnreadableExportError as error:
        draft.left.append(str(error))
        stored = Foreign({})
    if nested := stored.get("restock_diff") or watch.get("restock_settings") or stored.values:
        return Foreign(nested)
    stock = "all_changes" if watch.flag("in_stock_only") is False else "in_stock_only"
    oldest = {key: watch.get(key) for key in ("follow_price_changes", _PERCENT)}
    return Foreign(oldest | {"in_stock_processing": stock})


def _carry_restock(settings: Foreign, draft: Draft) -> None:
    signs = {"price_change_min": "<", "price_change_max": ">"}
    limits = [
        f"price {sign} {settings.text(key)}" for key, sign in signs.items() if settings.number(key)
    ]
    percent = settings.number(_PERCENT)
    step = f"abs(price - old.price) > old.price * {percent / 100:g}" if percent else ""
    prices = [f"{limit} and {step}" if step else limit for limit in limits]
    prices = prices or [step or "price != old.price"]
    stock = _STOCK_TESTS.get(settings.text("in_stock_processing"), _STOCK_TESTS["in_stock_only"])
    tests = [*prices * (settings.flag("follow_price_changes") is not False), *stock]
    draft.settings["alerts"] = [{"where": test} for test in tests]
    if not tests:
        draft.settings["notify"] = []
        del draft.settings["alerts"]
    draft.left += [f"restock_diff: {key}" for key in settings.unread()]


def _losses(block: Foreign, *unused: str) -> Iterator[str]:
    """Of a watch, a tag or the application, once all that is carried over has been read."""
    for key, advice in _NOT_CARRIED.items():
        if block.get(key) and not block.text(key).startswith(_USUAL_TEMPLATES):
            yield f"{key}: {advice}"
    if any(Foreign(rule).text("field") not in ("", "None") for rule in block.items("conditions")):
        yield f"conditions: {_USE_WHERE}"
    if block.block("time_schedule_limit").flag("enabled"):
        yield "time_schedule_limit: use `cron`"
    if block.text("processor") not in ("", "text_json_diff", "restock_diff"):
        yield "processor: the page's text is watched instead"
    if any(Foreign(one).text("browser_connection_url") for one in block.items("extra_browsers")):
        yield "extra_browsers: pages are loaded in a browser on this machine"
    yield from block.unread([*_UNNEEDED.split(), *unused])
