"""Deciding what an import adds to a config, so that a second run adds nothing."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any, Literal

from islm_watch.config.importers.draft import Draft, literal
from islm_watch.config.load import watch_from
from islm_watch.config.model import Config, Watch
from islm_watch.config.names import name_for_url, slug
from islm_watch.config.problems import BadValueError
from islm_watch.config.secrets import resolve
from islm_watch.config.settings.alerts import check_apprise
from islm_watch.config.settings.request import scheme_of
from islm_watch.serial import to_json


@dataclass
class Step:
    action: Literal["add", "present", "skip"]
    name: str
    settings: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)  # what is not carried over, or why it is skipped


def plan_import(drafts: list[Draft], config: Config) -> list[Step]:
    steps = [_checked(draft, number) for number, draft in enumerate(drafts, 1)]
    _skip_repeats(steps)
    _mark_present([step for step in steps if step.action == "add"], config)
    _number_names([step for step in steps if step.action == "add"], config)
    return steps


def _checked(draft: Draft, number: int) -> Step:
    """A setting that would be a mistake in the config is left out, and noted."""
    has_title = re.search(r"\w", draft.title) and scheme_of(draft.title) is None
    name = (
        slug(draft.title) if has_title else name_for_url(draft.url) if draft.url else f"#{number}"
    )
    if draft.refusal:
        return Step("skip", name, notes=[draft.refusal])
    url = draft.url if "://" in draft.url else f"https://{draft.url}"
    step = Step("add", name, {"url": literal(url).replace("{page}", "%7Bpage%7D")}, [*draft.left])
    if mistake := _mistake(step.settings):
        return Step("skip", name, notes=[mistake])
    for key, value in draft.settings.items():
        usable = _usable_urls(value, step.notes) if key == "notify" else value
        if mistake := _mistake(step.settings | {key: usable}):
            step.notes.append(mistake)
        elif usable or usable == value:
            step.settings[key] = usable
    if "proxy" in draft.settings.keys() - step.settings:
        step.settings["enabled"] = False  # going direct could show what the proxy was there to hide
        step.notes.append("without its proxy, the watch is disabled")
    return step


def _mistake(settings: dict[str, Any]) -> str | None:
    try:
        watch_from("watch", settings)
    except BadValueError as error:
        return str(error)
    return None


def _usable_urls(urls: list[str], notes: list[str]) -> list[str]:
    usable = []
    for url in urls:
        try:
            check_apprise(resolve(url))
        except BadValueError as error:
            notes.append(f"notify: {error}")
        else:
            usable.append(url)
    return usable


def _skip_repeats(steps: list[Step]) -> None:
    first: dict[str, Step] = {}
    for step in steps:
        if step.action == "add":
            original = first.setdefault(to_json([step.name, step.settings]), step)
            if original is not step:
                step.action, step.notes = "skip", ["it is in the file twice"]


def _mark_present(steps: list[Step], config: Config) -> None:
    """Each existing watch stands for one step with its URL.

    It is known by its name and region together, then by the region (it was renamed), then by the
    name (its rules were edited).
    """
    unclaimed: dict[str, list[Watch]] = defaultdict(list)
    for watch in config.watches.values():
        unclaimed[watch.request.url].append(watch)
    wanted = [(step, watch_from(step.name, step.settings)) for step in steps]
    for tests in ((_same_name, _same_region), (_same_region,), (_same_name,)):
        for step, new in wanted:
            candidates = unclaimed[new.request.url] if step.action == "add" else []
            if old := next((w for w in candidates if all(test(w, new) for test in tests)), None):
                candidates.remove(old)
                step.action, step.name, step.notes = "present", old.name, []


def _same_name(old: Watch, new: Watch) -> bool:
    return bool(re.fullmatch(rf"{re.escape(new.name)}(-\d+)?", old.name, re.IGNORECASE))


def _same_region(old: Watch, new: Watch) -> bool:
    return (old.spec.within, old.request.body) == (new.spec.within, new.request.body)


def _number_names(steps: list[Step], config: Config) -> None:
    taken = {name.casefold() for name in config.watches}
    numbers: dict[str, int] = defaultdict(lambda: 1)
    for step in steps:
        wanted = step.name
        while step.name.casefold() in taken:
            numbers[wanted] += 1
            step.name = f"{wanted}-{numbers[wanted]}"
        taken.add(step.name.casefold())
