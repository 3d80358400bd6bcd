"""Job files of urlwatch and of webchanges, which grew out of it."""

import json
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from islm_watch.config.durations import format_duration
from islm_watch.config.files import read_text
from islm_watch.config.importers.foreign import Foreign, as_text, yaml_documents
from islm_watch.config.importers.model import Draft, Export, literal
from islm_watch.config.importers.urlwatch_filters import carry_filters
from islm_watch.config.importers.urlwatch_reporters import carry_reporters
from islm_watch.config.problems import ConfigError

_SETTINGS_FILES = ("urlwatch.yaml", "config.yaml")
# These tune a line diff, a cache, or error reports that health alerts replace.
_UNNEEDED = """kind compared_versions contextlines differ monospace is_markdown ignore_cached
no_conditional_request http_client treat_new_as_changed markdown_padded_tables empty_as_transient
ignore_connection_errors ignore_timeout_errors ignore_too_many_redirects ignore_incomplete_reads
suppress_repeated_errors"""


def is_job(document: object) -> bool:
    return isinstance(document, dict) and bool(document.keys() & {"url", "navigate", "command"})


def read_jobs(documents: list[Any], file: Path) -> Export:
    settings, left = _settings_beside(file)
    notify, unreported = carry_reporters(settings.block("report"))
    defaults = settings.block("job_defaults")
    drafts = [_draft(_with_defaults(Foreign(job), defaults)) for job in documents]
    for draft in drafts:
        draft.carry(notify=literal(notify))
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
