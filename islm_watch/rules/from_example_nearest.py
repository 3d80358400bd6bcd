"""Tell the user what the page has in place of an example that is not on it."""

from rapidfuzz import fuzz

from islm_watch.mining.columns import source_of
from islm_watch.page.links import absolute
from islm_watch.page.tree import Page
from islm_watch.rules.from_example_match import Example, PageTexts
from islm_watch.values.kind import text_kind

_NEAREST = 3
_SHOWN = 100  # characters of each
_SAME_KIND = 30  # out of 100: for a price that has changed, another price is nearer than a word


def missing_example(page: Page, example: Example, texts: PageTexts) -> str:
    wants_address = example.kind in ("url", "image")
    offered = dict.fromkeys(
        absolute(text, page.base_url) if wants_address else text
        for _, suffix, text in texts.readings
        if (source_of(suffix) in ("link", "image")) == wants_address
    )
    best = sorted(offered, key=lambda text: -_nearness(example, text))[: 4 * _NEAREST]
    # The text of the record around a near value is near too, and says nothing new.
    nearest = [t for n, t in enumerate(best) if not any(b in t for b in best[:n])][:_NEAREST]
    reason = f"the example of `{example.field.name}`, {_quoted(example.text)}, is not on the page"
    return f"{reason} (nearest: {', '.join(map(_quoted, nearest))})" if nearest else reason


def _nearness(example: Example, text: str) -> float:
    is_same_kind = example.kind != "text" and text_kind(text) == example.kind
    return fuzz.ratio(example.text.casefold(), text.casefold()) + _SAME_KIND * is_same_kind


def _quoted(text: str) -> str:
    return f'"{text}"' if len(text) <= _SHOWN else f'"{text[: _SHOWN - 1]}…"'
