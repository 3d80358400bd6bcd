"""A parsed page, and the elements that it is made of."""

import re
from dataclasses import dataclass
from typing import Literal, TypeAlias

from lxml import etree

Element: TypeAlias = etree._Element
FormatName: TypeAlias = Literal["html", "json", "feed", "text", "csv", "pdf"]
Kind: TypeAlias = Literal["html", "json", "feed", "table"]  # plain text has the shape of HTML

# lxml refuses these characters, and no page shows them.
_NOT_XML = re.compile("[\x00-\x08\x0b\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_NOT_IN_NAME = re.compile(r"[^\w:.-]")


@dataclass(eq=False)
class Page:
    """A tree of elements only: no comments, and no text in scripts (bar JSON-LD) or styles."""

    root: Element
    url: str
    base_url: str  # what links are resolved against: `<base href>`, else the URL
    kind: Kind = "html"
    format: FormatName = "html"

    @property
    def language(self) -> str | None:
        return (self.root.get("lang") or self.root.get("xml:lang") or "").strip() or None

    @property
    def title(self) -> str:
        return " ".join((self.root.findtext("head/title") or "").split())

    @property
    def body(self) -> Element:
        body = self.root.find("body") if self.kind == "html" or self.format == "pdf" else None
        return self.root if body is None else body


def tag_of(element: Element) -> str:
    return element.tag  # type: ignore[return-value]  # always a name: a Page holds no comments


def safe_text(text: str) -> str:
    return _NOT_XML.sub("", text.replace("\f", " "))


def safe_name(name: str) -> str:
    return _NOT_IN_NAME.sub("_", name) or "_"
