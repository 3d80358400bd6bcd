"""Try settings and conditions before they are saved: on a new page, or on a watch's last."""

from collections.abc import Sequence
from datetime import datetime
from itertools import islice
from typing import Any
from uuid import uuid4

from islm_watch.config.conditions import condition, fields_for_alerts
from islm_watch.config.conditions.sql import PAST_SCOPES
from islm_watch.config.edit import draft_watch
from islm_watch.config.load import watch_from
from islm_watch.config.model import Watch
from islm_watch.config.paths import sessions_folder
from islm_watch.config.problems import ConfigError, quoted
from islm_watch.config.settings.tables import RULE_SETTINGS
from islm_watch.errors import RuleError
from islm_watch.fetch.client import fetch_once
from islm_watch.identity import Values
from islm_watch.rules.tree import RuleTree, RuleVersion
from islm_watch.rules.typed import typed_values
from islm_watch.scoring.ranking import find_lists
from islm_watch.service.preview import (
    Preview,
    followed_settings,
    preview_lists,
    preview_spec,
    scoped_page,
    settings_for,
)
from islm_watch.service.repairs import version_in_effect
from islm_watch.service.sampling import Seen, reaches_further, sample
from islm_watch.service.workspace import Workspace
from islm_watch.store.pages import latest_page
from islm_watch.store.reach import load_reach
from islm_watch.store.watches import find_watch, get_watch

MOST_LISTS = 8  # that a page offers beside its main one
_PLACES = ("records", "within", "exclude")


class PageTrial:
    """`request` and all `settings` are in the shape of the YAML. The page is fetched once."""

    def __init__(self, workspace: Workspace, request: dict[str, Any]) -> None:
        self.request = request
        self._workspace = workspace
        self._sessions = sessions_folder(workspace.db_path)
        self._documents = fetch_once(self._watch({}).request, self._sessions)
        self._seen = Seen()

    def preview(self, settings: dict[str, Any]) -> Preview:
        """What the first check would find. Raises where it would not trust the page."""
        watch = self._watch(settings)
        if reaches_further(watch):
            return sample(watch, self._sessions, self._seen)
        return preview_spec(self._documents, watch.spec)

    def offers(self, settings: dict[str, Any]) -> list[Preview]:
        """What these settings would watch comes first, then the page's other lists."""
        first = self.preview(settings)
        page = scoped_page(self._documents[0], self._watch(settings).spec)
        lists = (found for _, found in islice(preview_lists(page, find_lists(page)), MOST_LISTS))
        return [first, *(found for found in lists if found.rules.records != first.rules.records)]

    def _watch(self, settings: dict[str, Any]) -> Watch:
        name = f"draft-{uuid4().hex}"
        try:
            return draft_watch(self._workspace.config_path, name, self.request | settings)
        except ConfigError as error:
            raise ConfigError(str(error).replace(name, "the watch")) from error


def rules_in_effect(workspace: Workspace, name: str) -> RuleTree | None:
    """None before the first check of the rules that the YAML now has."""
    version = version_in_effect(workspace, name)
    return version.rules if version else None


def with_rules_in_effect(
    workspace: Workspace, name: str, written: dict[str, Any]
) -> dict[str, Any]:
    """The settings with the selectors that mining, examples or a repair found written out."""
    version = version_in_effect(workspace, name)
    if version is None or version.rules.text:
        return written
    watch, settings = workspace.config().watch(name), written
    if version.origin != "selectors":
        found = settings_for(version.rules)
        for rule in version.rules.fields_from("list"):
            found["fields"][rule.name] |= {"required": True} if rule.required else {}
        ignored = dict.fromkeys([*watch.ignore, *found.pop("ignore", ())])
        kept = {key: value for key, value in written.items() if key not in _PLACES or key in found}
        settings = kept | found | ({"ignore": list(ignored)} if ignored else {})
    if _followed_fields_moved(workspace, watch, version):
        follow = written["follow"] if isinstance(written.get("follow"), dict) else {}
        settings = settings | {"follow": follow | {"fields": followed_settings(version.rules)}}
    return settings


def _followed_fields_moved(workspace: Workspace, watch: Watch, version: RuleVersion) -> bool:
    """Whether they are read by other paths than the YAML has, unless it was just edited."""
    followed = {rule.name: rule.path for rule in version.rules.fields_from("page")}
    if not (watch.follow and followed):
        return False
    is_written = {spec.name for spec in watch.follow.fields if spec.path} == followed.keys()
    if is_written and version.origin not in ("repair", "correction"):
        return False
    with workspace.database() as db:
        following = load_reach(db, get_watch(db, watch.name).id).following
    return bool(following and following.digest == watch.follow.digest)


def on_last_good_page(workspace: Workspace, name: str, settings: dict[str, Any]) -> Preview | None:
    """What these rules read there. None while the watch is in trouble: it is being mended."""
    with workspace.database() as db:
        row = find_watch(db, name)
        page = latest_page(db, row.id) if row and not row.failures else None
    rules = {key: value for key, value in settings.items() if key in RULE_SETTINGS}
    spec = watch_from(name, {"url": "http://localhost/", **rules}).spec
    return preview_spec(page.documents, spec) if page else None


def with_selector(settings: dict[str, Any], field: str, found: Preview) -> dict[str, Any]:
    """The field's example replaced by the selector found for it: the record may leave the page."""
    written = settings["fields"].get(field)
    if not (isinstance(written, dict) and "example" in written):
        return settings
    others = {key: value for key, value in written.items() if key != "example"}
    located = settings_for(found.rules)["fields"][field] | others
    return settings | {"fields": settings["fields"] | {field: located}}


def require_values(found: Preview, field: str) -> None:
    """Raises where no record has the field, or none has it as a value of its type."""
    texts = [row[field] for row in found.rows if row.get(field)]
    if found.rows and not texts:
        raise RuleError(f"no record on the page has a value for {field} there")
    if texts and all(record[field] is None for record in values_of(found)):
        kind = next(rule.type for rule in found.rules.fields if rule.name == field)
        raise RuleError(f"{field} cannot be read as a {kind}: it says {quoted(str(texts[0]))}")


def values_of(preview: Preview) -> list[Values]:
    now = datetime.now().astimezone()
    return [typed_values(row, preview.rules, now) for row in preview.rows]


def matching(where: str, rules: RuleTree, records: Sequence[Values]) -> list[bool]:
    """Which records meet an alert's condition, had they always been as they are now."""
    compiled = condition(where, fields_for_alerts(rules), in_alert=True)
    return [compiled.matches(each, each, dict.fromkeys(PAST_SCOPES, each)) for each in records]
