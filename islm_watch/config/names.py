"""The names of watches."""

import re
import unicodedata
from collections.abc import Iterable
from urllib.parse import unquote

from islm_watch.config.problems import BadValueError, quoted

LONGEST_NAME = 100  # a name is a part of file names and of an SQL view's name
LONGEST_MADE_NAME = 40  # short enough to type and to fit a column

_NAME = re.compile(r"(?!\.+$)[\w.-]+")


def check_name(name: str) -> None:
    if not _NAME.fullmatch(name):
        raise BadValueError(
            f"{quoted(name)} cannot name a watch: use letters, digits, '-', '_' and '.', "
            f"as in {slug(name)!r}"
        )
    if len(name) > LONGEST_NAME:
        raise BadValueError(f"a watch's name has at most {LONGEST_NAME} characters")


def slug(title: str) -> str:
    """A name made of a title's words."""
    composed = unicodedata.normalize("NFC", title.lower())  # a loose accent is no letter
    name = "-".join(re.findall(r"\w+(?:\.\w+)*", composed))
    if len(name) > LONGEST_MADE_NAME:
        name = name[: LONGEST_MADE_NAME + 1].rsplit("-", 1)[0][:LONGEST_MADE_NAME]
    return name or "watch"


def name_for_url(url: str) -> str:
    """The site and the last part of the path: example.org-news."""
    host, _, path = re.split("[?#]", url.split("://", 1)[-1])[0].partition("/")
    site = re.sub(r".*@|:\d+$", "", host).removeprefix("www.")
    parts = [re.sub(r"\.\w{2,5}$", "", part) for part in unquote(path).split("/")]
    last = [part for part in parts if part not in ("", "index")][-1:]
    return slug(" ".join([site, *last]))


def free_name(wanted: str, taken: Iterable[str]) -> str:
    """The name, with a number after it if it is taken."""
    folded = {name.casefold() for name in taken}
    name, number = wanted, 1
    while name.casefold() in folded:
        number += 1
        name = f"{wanted}-{number}"
    return name
