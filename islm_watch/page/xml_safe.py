"""Names and text as lxml accepts them."""

import re

# lxml refuses these characters, and no page shows them.
_NOT_XML = re.compile("[\x00-\x08\x0b\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_NOT_IN_NAME = re.compile(r"[^\w:.-]")


def safe_text(text: str) -> str:
    return _NOT_XML.sub("", text.replace("\f", " "))


def safe_name(name: str) -> str:
    return _NOT_IN_NAME.sub("_", name) or "_"
