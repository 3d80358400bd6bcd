"""A fetched response, as a value."""

from msgspec import Struct


class Document(Struct, frozen=True):
    url: str  # after redirects; links are resolved against it
    body: bytes
    content_type: str | None = None
    encoding: str | None = None  # the user's override, which beats every label
