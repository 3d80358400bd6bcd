"""A plain list: a URL on each line, with optional tags after it."""

import re

from islm_watch.config.importers.model import Draft, Export

_WITH_SCHEME = re.compile(r"(?:https?|file)://\S+", re.IGNORECASE)
_BARE = re.compile(r"(?:[\w-]+\.)+[^\W\d_]{2,}(?::\d+)?(?:[/?]\S*)?")
_BULLET = re.compile(r"(?:[-*•]|\d+[.)])\s+")


def read_url_list(text: str) -> Export:
    drafts, left = [], []
    for number, line in enumerate(text.split("\n"), 1):
        words = re.sub(r"(?:^|\s)#.*", "", line).strip()
        bullet = _BULLET.match(words)
        address, *rest = words[bullet.end() if bullet else 0 :].split(None, 1) or [""]
        if url := _url(address.rstrip(",;").strip("\"'<>")):
            drafts.append(Draft("", url))
            drafts[-1].carry(tags=_tags("".join(rest)))
        elif words.strip(",;"):
            left.append(f"line {number}: it is not a URL")
    return Export("a list of URLs", drafts, left)


def _url(word: str) -> str | None:
    if _WITH_SCHEME.fullmatch(word):
        return word
    return f"https://{word}" if _BARE.fullmatch(word) else None


def _tags(text: str) -> list[str]:
    return [tag for part in text.split(",") if (tag := part.strip(" \t[]'\""))]
