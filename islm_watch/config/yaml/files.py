"""A config file's text, however an editor saved it."""

from pathlib import Path
from typing import NamedTuple

from islm_watch.config.problems import ConfigError, InvalidConfigError, Problem

LARGEST_FILE = 32 * 2**20  # some 200,000 watches

# A config has few letters beyond ASCII: too few to tell one single-byte code page from another.
_ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "gb18030", "big5hkscs", "cp932", "cp949"),
)


class SavedText(NamedTuple):
    """The text with plain line ends, and what it takes to save it again as it was."""

    text: str
    encoding: str = "utf-8"
    newline: str = "\n"

    @property
    def is_unicode(self) -> bool:
        return self.encoding.startswith("utf")

    def encode(self, text: str) -> bytes:
        saved = text.replace("\n", self.newline)
        try:
            return saved.encode(self.encoding)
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
    encoding = _encoding_of(content)
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        message = "this is not UTF-8, and its encoding is not certain; save the file as UTF-8"
        raise InvalidConfigError([Problem(path, line, message)]) from error
    newline = "\r\n" if "\r\n" in text else "\r" if "\r" in text else "\n"
    return SavedText(text.replace("\r\n", "\n").replace("\r", "\n"), encoding, newline)


def _encoding_of(content: bytes) -> str:
    if content.isascii() and b"\0" not in content:
        return "utf-8"  # there is nothing to detect, and chardet takes a sixth of a second to load
    import chardet

    found = chardet.detect(content, max_bytes=LARGEST_FILE, include_encodings=_ENCODINGS)
    return (found["encoding"] or "utf-8").lower()
