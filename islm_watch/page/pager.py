"""Weigh each link on an HTML page as the way to the next page.

A word, an arrow or a class name alone may belong to a carousel or to the next article, so each
is weighed together with signs that need no language: the numbers in the pager and the address.
"""

import re
from itertools import islice
from urllib.parse import urldefrag, urlsplit

from islm_watch.page.links import absolute
from islm_watch.page.text import collapse
from islm_watch.page.tree import Element, Page

_NEXT_WORDS = re.compile(
    r"""(go\ to\ )?(the\ )?(next|older)(\ (page|\d+|search|results?|posts?|entries|items))*
    |(page|página|pagina|seite|strona|sida|side|trang|halaman)?\ ?
     (suivante?s?|siguientes?|seguinte|següent|próxim[ao]|successiv[ao]|prossim[ao]|avanti|weiter
     |vor|vorwärts|nächste[rs]?|volgende|nästa|neste|næste|seuraava|następn[ay]|dalej|další|ďalšia
     |következő|următoare?a?|sonraki|ileri|berikutnya|selanjutnya|sau|tiếp(\ theo)?|επόμεν[οη]
     |следующая|далее|дальше|впер[её]д|наступна|далі|следваща|التالي|التالية|הבא|بعدی|अगला|ถัดไป)
     \ ?(page|página|pagina|seite|strona|sida|side|sivu|oldal|sayfa|σελίδα|страница|сторінка)?
    |下一?[页頁]|[后後]一?[页頁]|次(へ|のページへ?|ページ|の\d+件)?|다음(\ ?페이지)?""",
    re.X,
)
_MORE_WORDS = re.compile(r"((load|show|see|view) )?more( \w+)?|(加载|查看)?更多|もっと見る")
_ARROWS = " >›»→⟩❯▶►▸＞≫〉⇒←«‹<[]()|.…"
_FORWARD = re.compile(r"[>›»→⟩❯▶►▸＞≫〉⇒]{1,2}")
_NEXT_NAME = re.compile(r"(?<![a-z])[nN]ext(?!js|cloud)|(?<=[a-z])Next|(?:page|btn|pg)next")
_PAGER_NAME = re.compile(r"pagina|pager|paging|page-?(nav|num|link|list|bar)|pages\b|fenye", re.I)
_BACKWARD_NAME = re.compile(r"(?<![a-z])(prev(ious)?|last|first)(?![a-z])", re.I)
_SLIDER_NAME = re.compile(r"carousel|slide|swiper|slick|gallery|calendar|lightbox", re.I)
_PAGE_NUMBER = re.compile(
    r"(?:[?&;/_-](?:p|pgn?|pn|(?:cur|current)?_?page(?:d|_?(?:no|num|number|index))?|pagina|seite)"
    r"[=/_-]?|index_)(\d{1,6})(?!\d)",
    re.I,
)
_OFFSET = re.compile(r"[?&;](?:start|offset|from|skip|after|cursor|before)=", re.I)
_DIGITS = re.compile(r"\d+")

_NEARBY_LEVELS = 3  # link, item, list, pager
_LONGEST_LABEL = 40
_MAX_LINKS = 20_000
_ENOUGH = 4  # the weight of two ordinary signs


def best_next_link(page: Page) -> str | None:
    here = urldefrag(page.url).url
    host = host_of(here)
    best, best_weight = None, _ENOUGH - 1
    for link in islice(page.root.iter("a", "link"), _MAX_LINKS):
        href = (link.get("href") or "").strip()
        if not href or href.startswith("#") or (weight := _weight_of_look(link)) is None:
            continue
        if weight or _PAGE_NUMBER.search(href):
            address = absolute(href, page.base_url)
            if host_of(address) == host and urldefrag(address).url != here:
                weight += _weight_of_address(address, here, _text_of(link))
                if weight > best_weight:
                    best, best_weight = address, weight
    return best


def _weight_of_look(link: Element) -> int | None:
    """None for a link that is switched off, leads back or turns a carousel."""
    is_declared = "next" in link.get("rel", "").lower().split()
    if link.tag == "link":
        return 5 if is_declared else None
    text = _text_of(link)
    hints = [link.get("aria-label"), link.get("title"), *(i.get("alt") for i in link.iter("img"))]
    labels = [collapse(label.lower()).strip(_ARROWS) for label in (text, *hints) if label]
    says_next = is_declared or any(_NEXT_WORDS.fullmatch(label) for label in labels)
    parent = link.getparent()
    names = _names_of([link, *link, *([] if parent is None or len(parent) > 1 else [parent])])
    is_named_next = bool(_NEXT_NAME.search(names))
    if link.get("aria-disabled") == "true" or "disabled" in names.split():
        return None
    if _BACKWARD_NAME.search(names) and not says_next and not is_named_next:
        return None  # blogs call their older posts "previous", so words come first
    weight = (
        is_declared
        + 4 * says_next
        + 2 * is_named_next
        + (3 if text in ("›", ">") else 2) * bool(_FORWARD.fullmatch(text))  # » may be the last
        + any(_MORE_WORDS.fullmatch(label) for label in labels)
        + 3 * _follows_current_number(link, text)
    )
    if not weight:
        return 0
    names += _names_of(list(islice(link.iterancestors(), _NEARBY_LEVELS)))
    return None if _SLIDER_NAME.search(names) else weight + bool(_PAGER_NAME.search(names))


def _weight_of_address(address: str, here: str, text: str) -> int:
    number, current = _page_number(address), _page_number(here)
    if number is None:
        is_alike = _DIGITS.sub("", address) == _DIGITS.sub("", here)
        return 2 if _OFFSET.search(address) else int(is_alike)
    if current is None and number == 1:  # the second page where they count from 0
        return 2
    if number != (1 if current is None else current) + 1:
        return -3 if number <= (current or 0) else -1
    is_same_list = _less_page_number(address) == _less_page_number(here)
    is_same_path = urlsplit(address).path == urlsplit(here).path
    return 3 + (is_same_list or (is_same_path and text == str(number)))


def _follows_current_number(link: Element, text: str) -> bool:
    """Whether the link shows N + 1 right after an N that is marked, or is no link."""
    if not (text.isdecimal() and len(text) < 6 and int(text) > 1):
        return False
    for item in (link, *islice(link.iterancestors(), _NEARBY_LEVELS - 1)):
        before, parent = item.getprevious(), item.getparent()
        loose = before.tail if before is not None else parent.text if parent is not None else ""
        if numbers := _DIGITS.findall(loose or ""):
            return bool(numbers[-1] == str(int(text) - 1))
        if before is not None:
            shown = _DIGITS.findall(_text_of(before))
            return shown == [str(int(text) - 1)] and _is_current(before)
    return False


def _is_current(item: Element) -> bool:
    parts = list(islice(item.iter(), 5))
    is_marked = re.search(r"active|current|selected|\b(cur|on)\b", _names_of(parts), re.I)
    is_link = any(part.get("href", "#") != "#" for part in parts)
    return bool(is_marked) or any(part.get("aria-current") for part in parts) or not is_link


def _text_of(element: Element) -> str:
    return collapse("".join(islice(element.itertext(), 20)))[:_LONGEST_LABEL]


def _names_of(elements: list[Element]) -> str:
    names = (element.get(name, "") for element in elements for name in ("class", "id"))
    return " ".join(names) + " "


def _page_number(address: str) -> int | None:
    numbers = _PAGE_NUMBER.findall(address)
    return int(numbers[-1]) if numbers else None


def _less_page_number(address: str) -> list[str]:
    return sorted(re.findall(r"[^/?&]+", _PAGE_NUMBER.sub("", address)))


def host_of(address: str) -> str | None:
    try:
        return (urlsplit(address).hostname or "").removeprefix("www.")
    except ValueError:
        return None
