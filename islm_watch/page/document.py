"""A fetched response, as a value."""

from typing import Literal

from msgspec import Struct


class Document(Struct, frozen=True, omit_defaults=True):
    url: str  # after redirects; links are resolved against it
    body: bytes
    content_type: str | None = None
    encoding: str | None = None  # the user's override, which beats every label
    address: str | None = None  # that led here: one of a watch's several, or a record's link
    role: Literal["list", "record"] = "list"  # a record's own page, or a page of the list
