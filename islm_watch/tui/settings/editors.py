"""What the wizard and the settings share: the dialog for a field, and a condition tried live."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import get_args

from textual.content import Content

from islm_watch.errors import IslmWatchError
from islm_watch.identity import Values
from islm_watch.rules.tree import RuleTree
from islm_watch.service.trial import matching
from islm_watch.tui.hub import Hub
from islm_watch.tui.records.model import NUMERIC
from islm_watch.tui.settings.entries import FieldEntry
from islm_watch.tui.text import line
from islm_watch.tui.theme import BAD, GOOD, MUTED, WARN
from islm_watch.tui.widgets.dialog import FormDialog
from islm_watch.tui.widgets.forms import Choice, text_field
from islm_watch.tui.work import in_thread
from islm_watch.values.model import FieldType
from islm_watch.wording import counted

DESTINATION_HINT = "ntfy://topic, mailto://…, a webhook's URL, or ${NAME}"
_INFERRED = "inferred"
_CHANGES = ("are reported", "are ignored")
_PAGES = ("the list", "each record's own page")


class FieldDialog(FormDialog):
    def __init__(
        self,
        hub: Hub,
        entry: FieldEntry,
        apply: Callable[[FieldEntry], str],
        *,
        can_follow: bool,
        advice: str = "",
    ) -> None:
        stays = "empty: it stays where it is" if entry.name else ""
        self._field_name = text_field(entry.name, "such as area", id="field-name")
        self._type = Choice([_INFERRED, *get_args(FieldType)], entry.type, id="field-type")
        self._example = text_field("", stays or "one record's value, such as 88 m²", id="example")
        self._selector = text_field("", "CSS or XPath, instead of an example", id="selector")
        self._changes = Choice(_CHANGES, _CHANGES[entry.ignored], id="field-changes")
        self._page = Choice(_PAGES, _PAGES[entry.followed], id="field-page")
        rows = {
            "Name": self._field_name,
            "Type": self._type,
            "Example": self._example,
            "Selector": self._selector,
            "Changes": self._changes,
            **({"It is on": self._page} if can_follow and not entry.name else {}),
        }
        heading = f"The field {entry.name}" if entry.name else "A new field"
        super().__init__(hub, heading, rows, lambda: apply(self._entry()), advice)

    def _entry(self) -> FieldEntry:
        return FieldEntry(
            name=self._field_name.value.strip(),
            type=None if self._type.value == _INFERRED else self._type.value,
            example=self._example.value.strip(),
            selector=self._selector.value.strip(),
            ignored=self._changes.value == _CHANGES[1],
            followed=self._page.value == _PAGES[1],
        )


def example_condition(rules: RuleTree) -> str:
    fields = rules.live_fields
    numbers = [field for field in fields if field.type in NUMERIC]
    return f"{numbers[0].name} < 20" if numbers else f"{fields[0].name} like '%python%'"


def fault_in(error: IslmWatchError) -> str:
    """Without its quote of the condition, which is in sight."""
    return re.sub(r"^where `.*?`: ", "", str(error))


async def try_condition(
    where: str, rules: RuleTree, records: Sequence[Values]
) -> tuple[Content, list[bool]]:
    """What to tell, and which records match."""
    if not where:
        return line(f"A condition is optional, such as {example_condition(rules)}", MUTED), []
    try:
        matches = await in_thread(partial(matching, where, rules, records))
    except IslmWatchError as error:
        return line(f"✗ {fault_in(error)}", BAD), []
    total = counted(len(records), "record")
    if any(matches):
        return line(f"✓ True now for {sum(matches):,} of {total}.", GOOD), matches
    return line(f"✓ Valid, but true now for none of the {total}.", WARN), matches
