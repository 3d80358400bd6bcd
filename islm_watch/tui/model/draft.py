"""A watch in the making: what a page offers, and the fields that the user keeps."""

import re
from dataclasses import dataclass
from typing import Any

from msgspec.structs import replace

from islm_watch.errors import IslmWatchError
from islm_watch.fetch.client import source_url
from islm_watch.rules.tree import FieldRule
from islm_watch.service.adding import offers
from islm_watch.service.preview import (
    Preview,
    settings_for,
)
from islm_watch.service.workspace import Workspace
from islm_watch.tui.model.records import LINKS


class DraftError(IslmWatchError):
    """The watch cannot be made as it stands."""


@dataclass(eq=False)
class DraftField:
    rule: FieldRule
    name: str
    kept: bool = True


class Offer:
    """Something on the page that can be watched."""

    def __init__(self, url: str, found: Preview) -> None:
        self.url, self.found, self.rows = url, found, found.rows
        self.fields = [DraftField(rule, rule.name) for rule in found.rules.fields]

    @property
    def kept(self) -> list[DraftField]:
        return [field for field in self.fields if field.kept]

    def preview(self) -> tuple[list[str], list[list[Any]]]:
        kept = sorted(self.kept, key=lambda field: field.rule.type in LINKS)
        return [f.name for f in kept], [[row[f.rule.name] for f in kept] for row in self.rows]

    def sample(self, field: DraftField) -> Any:
        return next((row[field.rule.name] for row in self.rows if row[field.rule.name]), None)

    def rename(self, field: DraftField, name: str) -> None:
        if self.found.rules.text:
            raise DraftError("a watched text has one field, and it is called text")
        if not re.fullmatch(r"[^\W\d]\w*", name):
            raise DraftError("a field's name is letters, digits and _, and starts with a letter")
        if any(o is not field and o.name.casefold() == name.casefold() for o in self.fields):
            raise DraftError(f"another field is called {name}")
        field.name = name

    def settings(self) -> dict[str, Any]:
        """In the shape of the YAML."""
        fields = tuple(replace(field.rule, name=field.name) for field in self.kept)
        return {"url": self.url, **settings_for(replace(self.found.rules, fields=fields))}


def offers_at(address: str, workspace: Workspace) -> list[Offer]:
    url = source_url(address)
    return [Offer(url, found) for found in offers(workspace, {"url": url})]
