"""A config file's text, however an editor saved it."""

import codecs
import re
from pathlib import Path
from typing import NamedTuple

from islm_watch.config.problems import ConfigError, InvalidConfigError, Problem

LARGEST_FILE = 32 * 2**20  # some 200,000 watches

_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF8: "utf-8",
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}


class SavedText(NamedTuple):
    """The text with plain line ends, and what it takes to save it again as it was."""

    text: str
    encoding: str = "utf-8"
    mark: bytes = b""
    newline: str = "\n"

    def encode(self, text: str) -> bytes:
        saved = text.replace("\n", self.newline)
        try:
            return self.mark + saved.encode(self.encoding)
        except UnicodeEncodeError:
            return saved.encode()


def read_text(path: Path) -> SavedText:
    try:
        with path.open("rb") as file:
            content = file.read(LARGEST_FILE + 1)
    except OSError as error:
        raise ConfigError(f"cannot read {path}: {error.strerror}") from error
    if len(content) > LARGEST_FILE:
        raise ConfigError(f"{path} is larger than {LARGEST_FILE >> 20} MB; split it into files")
    return decode_text(content, path)


def decode_text(content: bytes, path: Path) -> SavedText:
    mark = next((mark for mark in _BYTE_ORDER_MARKS if content.startswith(mark)), b"")
    body = content[len(mark) :]
    encoding = _BYTE_ORDER_MARKS.get(mark) or _unmarked_encoding(body)
    try:
        text = body.decode(encoding)
    except UnicodeDecodeError as error:
        line = body.count(b"\n", 0, error.start) + 1
        message = "this is not UTF-8, and its encoding is not certain; save the file as UTF-8"
        raise InvalidConfigError([Problem(path, line, message)]) from error
    newline = "\r\n" if "\r\n" in text else "\r" if "\r" in text else "\n"
    return SavedText(text.replace("\r\n", "\n").replace("\r", "\n"), encoding, mark, newline)


def _unmarked_encoding(body: bytes) -> str:
    if b"\0" in body[:2]:
        return "utf-16-be" if body[0] == 0 else "utf-16-le"
    return "cp1252" if not body.isascii() and _is_western(body) else "utf-8"


def _is_western(body: bytes) -> bool:
    """Accents and currency signs stand alone or in pairs; other scripts come in longer runs."""
    if re.search(rb"[\xc2-\xf4][\x80-\xbf]|[\x80-\xff]{3}|[\x81\x8d\x8f\x90\x9d]", body):
        return False
    return len(re.findall(rb"[\x80-\xff]{2}", body)) * 4 < len(re.findall(rb"[\x80-\xff]+", body))
