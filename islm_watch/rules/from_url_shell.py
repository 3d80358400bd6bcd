"""Recognise a page whose content only JavaScript would fill in."""

import re

from islm_watch.errors import PageError
from islm_watch.page.text import visible_text
from islm_watch.page.tree import Element, Page, tag_of

_MOST_TEXT = 200  # characters, outside menus and footers
_FRAME = ("nav", "header", "footer")
_MOUNT = re.compile(r"_*(?:app|root|next|nuxt|gatsby|react|vue|svelte|mount)(?:$|[-_A-Z])")
_PLACEHOLDER = re.compile(r"javascript|^\W*(?:loading|please wait|wird geladen|chargement)", re.I)


def is_empty_shell(page: Page) -> bool:
    if page.kind != "html" or next(page.root.iter("script"), None) is None:
        return False
    text = visible_text(page.body)
    for part in page.body.iter(*_FRAME):
        text = text.replace(visible_text(part), "", 1).strip()
    if len(text) > _MOST_TEXT:
        return False
    return (
        not text or bool(_PLACEHOLDER.search(text)) or any(map(_is_empty_mount, page.body.iter()))
    )


def refuse_empty_shell(page: Page) -> None:
    if is_empty_shell(page):
        raise PageError(
            "the page is an empty shell that JavaScript fills in; "
            "load it in a browser with `render: true` (or --render), "
            "or watch the JSON that it asks for"
        )


def _is_empty_mount(element: Element) -> bool:
    is_mount = _MOUNT.match(element.get("id", "")) or tag_of(element) in ("app-root", "main")
    if not is_mount:
        return False
    text = visible_text(element)
    return not text or bool(_PLACEHOLDER.search(text))
