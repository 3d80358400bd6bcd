"""New rules, before they are run and verified."""

from dataclasses import dataclass, field

from islm_watch.repair.assignment import Choice
from islm_watch.repair.model import Source


@dataclass
class Proposal:
    records: str | None
    choices: list[Choice]
    source: Source
    recognised: int  # known records among the new ones
    doubts: list[str] = field(default_factory=list)
