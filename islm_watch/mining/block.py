"""A block: the element, or the run of siblings, that holds one record."""

from typing import TypeAlias

from islm_watch.page.tree import Element

# A record's paths start at the first element, its head.
Block: TypeAlias = tuple[Element, ...]
