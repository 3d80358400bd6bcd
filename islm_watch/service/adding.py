"""New watches: try one on its page, write it into the config, or import another monitor's."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlsplit
from uuid import uuid4

from islm_watch.config.conditions import (
    ConditionError,
    NotNumericError,
    check_where,
    fields_for_alerts,
)
from islm_watch.config.edit import add_watch, add_watches, draft_watch, file_for_new_watches
from islm_watch.config.importers.detect import read_export, read_url_list
from islm_watch.config.importers.draft import Export
from islm_watch.config.importers.plan import Step, plan_import
from islm_watch.config.model import Watch
from islm_watch.config.names import free_name, name_for_url, slug
from islm_watch.config.paths import sessions_folder
from islm_watch.config.problems import ConfigError, InvalidConfigError, quoted, suggestion
from islm_watch.config.yaml.files import read_text
from islm_watch.errors import IslmWatchError, RuleError
from islm_watch.fetch.client import fetch_each, fetch_once
from islm_watch.fetch.model import Failed
from islm_watch.learn.from_url import refuse_empty_shell
from islm_watch.page.document import Document
from islm_watch.page.parse import parse
from islm_watch.page.text import visible_text
from islm_watch.rules.spec import RuleSpec
from islm_watch.rules.tree import RuleTree
from islm_watch.scoring.ranking import find_lists
from islm_watch.service.alerting import condition_problem
from islm_watch.service.preview import (
    Preview,
    preview_lists,
    preview_spec,
    scoped_page,
    settings_for,
)
from islm_watch.service.sampling import reaches_further, sample
from islm_watch.service.trial import require_values
from islm_watch.service.workspace import Workspace
from islm_watch.wording import counted

_TITLE_PARTS = re.compile(r"\s[-–—|·:]+\s")


class NoSuchListError(IslmWatchError):
    """The page has fewer lists than the number that was asked for."""


class UnusableAlertError(IslmWatchError):
    """An alert's condition does not suit the fields that the page gives."""


class UnusableTypeError(IslmWatchError):
    """A type is given for a field that the page lacks, or whose values are not of it."""


class Draft(NamedTuple):
    """A watch that is not saved yet, and what its first check would find."""

    watch: Watch  # with the config's defaults
    settings: dict[str, Any]  # in the shape of the YAML
    preview: Preview
    file: Path  # where it would be written


def name_for(workspace: Workspace, url: str) -> str:
    return free_name(name_for_url(url), workspace.config(missing_ok=True).watches)


def draft(
    workspace: Workspace,
    name: str,
    settings: dict[str, Any],
    list_number: int | None = None,
    types: Mapping[str, str] | None = None,
    documents: list[Document] | None = None,
) -> Draft:
    """Fetch the page as the watch will. `list_number` counts the lists as `mine` does.

    A text field that an alert compares with a number becomes a number, unless `types` names it.
    """
    path, types = workspace.config_path, dict(types or {})
    sessions = sessions_folder(workspace.db_path)
    watch = draft_watch(path, name, settings)
    if reaches_further(watch) and not (list_number or types):
        return _drafted(workspace, watch, settings, sample(watch, sessions))
    documents = documents or fetch_once(watch.request, sessions)
    if list_number:
        mined = _list_settings(documents[0], watch.spec, list_number)
        plain = {key: value for key, value in settings.items() if key != "alerts"}
        settings, watch = settings | mined, draft_watch(path, name, plain | mined)
    found = preview_spec(documents, watch.spec)
    types = dict.fromkeys(_compared_with_numbers(settings, found, types), "number") | types
    if types:
        settings = _with_types(settings, found.rules, types)
    watch = draft_watch(path, name, settings)
    preview = preview_spec(documents, watch.spec) if types else found
    _require_readable(preview, types)
    if reaches_further(watch):
        preview = sample(watch, sessions)
    return _drafted(workspace, watch, settings, preview)


def _drafted(
    workspace: Workspace, watch: Watch, settings: dict[str, Any], preview: Preview
) -> Draft:
    if problem := condition_problem(watch, preview.rules):
        raise UnusableAlertError(problem)
    return Draft(watch, settings, preview, file_for_new_watches(workspace.config_path))


class Attempt(NamedTuple):
    """One of many addresses. It has a draft, or a reason why not."""

    url: str
    draft: Draft | None = None
    reason: str = ""
    is_watched: bool = False  # already, so that a second run adds nothing


def draft_each(
    workspace: Workspace, wanted: Sequence[dict[str, Any]], types: Mapping[str, str]
) -> Iterator[Attempt]:
    """A watch for each of these settings, named after its page. One that fails stops no other."""
    watches = workspace.config(missing_ok=True).watches
    watched = {url: name for name, watch in watches.items() for url in watch.request.urls}
    taken, requests = list(watches), {}
    for settings in wanted:
        url = settings["url"]
        if url in watched:
            yield Attempt(url, reason=f"already watched as {watched[url]}", is_watched=True)
        elif url not in requests:
            try:
                watch = draft_watch(workspace.config_path, f"draft-{uuid4().hex}", settings)
                requests[url] = (settings, watch.request)
            except InvalidConfigError:
                raise
            except ConfigError as error:
                yield Attempt(url, reason=str(error).rpartition(": url: ")[2])
    sessions = sessions_folder(workspace.db_path)
    results = fetch_each([request for _, request in requests.values()], sessions)
    for (url, (settings, _)), result in zip(requests.items(), results, strict=True):
        if isinstance(result, Failed):
            yield Attempt(url, reason=result.reason)
            continue
        try:
            name = _name_after_page(result[0], url, taken)
            yield Attempt(url, draft(workspace, name, settings, None, types, result))
            taken.append(name)
        except IslmWatchError as error:
            yield Attempt(url, reason=str(error))


def _name_after_page(document: Document, url: str, taken: Collection[str]) -> str:
    """Its heading, or its title less the site's name. Two shops may well share one."""
    page = parse(document)
    headings = [visible_text(heading) for heading in page.root.iter("h1")]
    title = _TITLE_PARTS.split(page.title)[0]
    words = next((text for text in headings if text and text in page.title), title)
    if not (words := words or next(iter(headings), "")):
        return free_name(name_for_url(url), taken)
    name, site = slug(words), urlsplit(document.url).hostname or ""
    if name in map(str.casefold, taken) and any(map(str.isalpha, site)):
        name = slug(f"{site.removeprefix('www.')} {words}")
    return free_name(name, taken)


def add_all(workspace: Workspace, drafts: Sequence[Draft]) -> Path:
    """Returns the file that was written."""
    return add_watches(workspace.config_path, {one.watch.name: one.settings for one in drafts})


def listed_addresses(file: Path) -> Export:
    """A URL on each line, with optional tags after it."""
    return read_url_list(read_text(file).text)


def _compared_with_numbers(
    settings: dict[str, Any], found: Preview, typed: Collection[str]
) -> list[str]:
    fields = fields_for_alerts(found.rules) | dict.fromkeys(typed)
    names = []
    for where in filter(None, (alert.get("where") for alert in settings.get("alerts", ()))):
        while True:
            try:
                check_where(where, fields)
                break
            except NotNumericError as error:
                fields[error.field] = "number"
                names.append(error.field)
            except ConditionError:
                break  # `draft` tells of it, once the types are settled
    return names


def _with_types(
    settings: dict[str, Any], rules: RuleTree, types: Mapping[str, str]
) -> dict[str, Any]:
    """Mined fields are written out, since a type needs a field to stand on."""
    if "fields" not in settings:
        settings = settings | settings_for(rules)
    fields = dict(settings.get("fields", {}))
    for name, kind in types.items():
        if name not in fields:
            raise UnusableTypeError(f"there is no field {quoted(name)}{suggestion(name, fields)}")
        written = fields[name] if isinstance(fields[name], dict) else {"css": fields[name]}
        fields[name] = written | {"type": kind}
    return settings | {"fields": fields}


def _require_readable(preview: Preview, types: Mapping[str, str]) -> None:
    try:
        for name in types:
            require_values(preview, name)
    except RuleError as error:
        raise UnusableTypeError(str(error)) from error


def add(workspace: Workspace, name: str, settings: dict[str, Any]) -> Path:
    """Returns the file that was written."""
    return add_watch(workspace.config_path, name, settings)


def _list_settings(document: Document, spec: RuleSpec, number: int) -> dict[str, Any]:
    page = scoped_page(document, spec)
    lists = list(islice(preview_lists(page, find_lists(page)), number))
    if len(lists) < number:
        refuse_empty_shell(page)
        raise NoSuchListError(f"the page has {counted(len(lists), 'list')}")
    return settings_for(lists[-1][1].rules)


class Imported(NamedTuple):
    monitor: str
    steps: list[Step]
    left: list[str]  # what was not carried over, beside the steps' own notes
    file: Path


def import_watches(
    workspace: Workspace, source: Path, *, every: str | None = None, dry_run: bool = False
) -> Imported:
    """`every` is the interval for the watches that have none."""
    export = read_export(source)
    if every is not None:
        for found in export.drafts:
            found.settings.setdefault("every", every)
    steps = plan_import(export.drafts, workspace.config(missing_ok=True))
    new = {step.name: step.settings for step in steps if step.action == "add"}
    if new and not dry_run:
        add_watches(workspace.config_path, new)
    return Imported(export.monitor, steps, export.left, file_for_new_watches(workspace.config_path))
