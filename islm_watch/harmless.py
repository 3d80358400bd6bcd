"""Make text from a page safe for a terminal or a log."""

import re

# C0 and C1 controls (less tab and newline), and the marks that reorder text.
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def harmless(text: str) -> str:
    """The text with each control character replaced, so that it cannot steer a terminal."""
    return _CONTROLS.sub("\ufffd", text)


def harmless_line(text: str) -> str:
    return harmless(" ".join(text.split()))
