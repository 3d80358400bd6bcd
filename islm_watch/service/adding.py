"""New watches: try one on its page, write it into the config, or import another monitor's."""

from collections.abc import Collection, Mapping
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple
from uuid import uuid4

from islm_watch.config.conditions import ConditionError, NotNumericError, check_where, fields_of
from islm_watch.config.edit import add_watch, add_watches, draft_watch, file_for_new_watches
from islm_watch.config.importers.detect import read_export
from islm_watch.config.importers.plan import Step, plan_import
from islm_watch.config.model import Watch
from islm_watch.config.names import free_name, name_for_url
from islm_watch.config.problems import quoted, suggestion
from islm_watch.errors import IslmWatchError
from islm_watch.fetch.client import fetch_once
from islm_watch.mining.lists import find_lists
from islm_watch.page.document import Document
from islm_watch.rules.from_url_shell import refuse_empty_shell
from islm_watch.rules.spec import RuleSpec
from islm_watch.rules.tree import RuleTree
from islm_watch.rules.typed import typed_values
from islm_watch.service.alerting import condition_problem
from islm_watch.service.preview import (
    Preview,
    preview_lists,
    preview_spec,
    scoped_page,
    settings_for,
)
from islm_watch.service.workspace import Workspace
from islm_watch.wording import counted

MOST_LISTS = 8  # that a page offers beside its main one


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
) -> Draft:
    """Fetch the page as the watch will. `list_number` counts the lists as `mine` does.

    A text field that an alert compares with a number becomes a number, unless `types` names it.
    """
    path, types = workspace.config_path, dict(types or {})
    watch = draft_watch(path, name, settings)
    documents = fetch_once(watch.request)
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
    if problem := condition_problem(watch, preview.rules):
        raise UnusableAlertError(problem)
    return Draft(watch, settings, preview, file_for_new_watches(path))


def _compared_with_numbers(
    settings: dict[str, Any], found: Preview, typed: Collection[str]
) -> list[str]:
    fields = fields_of(found.rules) | dict.fromkeys(typed)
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
    now = datetime.now().astimezone()
    values = [typed_values(row, preview.rules, now) for row in preview.rows] if types else []
    for name, kind in types.items():
        if values and all(record.get(name) is None for record in values):
            sample = next((str(row[name]) for row in preview.rows if row.get(name)), "")
            raise UnusableTypeError(f"{name} cannot be read as a {kind}: it says {quoted(sample)}")


def offers(workspace: Workspace, settings: dict[str, Any]) -> list[Preview]:
    """What these settings would watch comes first, then the page's other lists."""
    watch = draft_watch(workspace.config_path, f"draft-{uuid4().hex}", settings)
    documents = fetch_once(watch.request)[:1]
    first, page = preview_spec(documents, watch.spec), scoped_page(documents[0], watch.spec)
    lists = (found for _, found in islice(preview_lists(page, find_lists(page)), MOST_LISTS))
    return [first, *(found for found in lists if found.rules.records != first.rules.records)]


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
