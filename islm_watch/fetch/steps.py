"""What is done in a tab before it is read: steps, waiting, scrolling, and a "next" button."""

import asyncio
import re
import time
from contextlib import suppress

from playwright.async_api import Error, Frame, Locator
from playwright.async_api import TimeoutError as Overdue

from islm_watch.config.request import Request, Step
from islm_watch.config.secrets import remember
from islm_watch.fetch.model import MAX_LIST_BYTES, TOO_MANY_BYTES, FetchError
from islm_watch.fetch.response import Response
from islm_watch.fetch.tab import POLL_SECONDS, Tab, first_line

ELEMENT_SECONDS = 10.0  # that a step waits for its element, once the page has settled
LATE_SECONDS = 2.0  # for what need not come: an optional element, or more records after a click

_SCROLL = "scrollTo(0, document.scrollingElement.scrollHeight)"
_FINDS = """path => document.evaluate(
    path, document.documentElement, null, XPathResult.BOOLEAN_TYPE).booleanValue"""
_TEXT = "document.body ? document.body.innerText : ''"
_IS_OFF = "e => !!e.closest(':disabled, [aria-disabled=true], .disabled, .is-disabled')"
_IS_BUTTON = """path => {
    const hits = document.evaluate(path, document.documentElement);
    const hit = hits.resultType > XPathResult.BOOLEAN_TYPE && hits.iterateNext();
    if (!(hit instanceof Element)) return false;
    const link = hit.closest('a[href]') || hit.querySelector('a[href]');
    return !link || /^\\s*(#?$|#[^/!]|javascript:)/i.test(link.getAttribute('href'));
}"""
_MORE = re.compile(
    r"^\W*((load|show|see|view) more( \w+)?|more( results)?|mehr (laden|anzeigen)|weitere laden"
    r"|(voir|afficher|charger) plus|(cargar|ver|mostrar) más|加载更多|もっと見る)\W*$",
    re.I,
)


async def read_pages(tab: Tab) -> tuple[list[Response], bool]:
    """The page, and those that a "next" button gave; and whether they are all that there are."""
    request = tab.session.request
    if request.steps:
        tab.awaits("the page to settle")
        await tab.settle(patient=not _waits_itself(request))
    for step in request.steps:
        tab.awaits(step.label)
        try:
            await _take(tab, step)
        except FetchError as error:
            raise FetchError(f"{step.label} failed: {error}", error.retry_after) from error
    if request.steps:
        tab.renew_deadline()
    pages = [await _finished(tab)]
    if request.pages == 1 or not await _pages_by_button(tab):
        return pages, False
    while len(pages) < request.pages and (button := await _next_button(tab)):
        tab.awaits(f"page {len(pages) + 1}")
        try:
            if not await _click_for_more(tab, button, replaces=True):
                break
            pages.append(await _finished(tab))
        except FetchError as error:
            raise FetchError(f"page {len(pages) + 1}: {error}", error.retry_after) from error
        if sum(len(page.body) for page in pages) > MAX_LIST_BYTES:
            raise FetchError(TOO_MANY_BYTES)
    return pages, True


def _waits_itself(request: Request) -> bool:
    """Then a request that never ends is a long poll, and not the list on its way."""
    return bool(request.wait_for) or any(step.action == "wait_for" for step in request.steps)


async def _finished(tab: Tab) -> Response:
    request = tab.session.request
    if request.wait_for:
        tab.awaits("the `wait_for` element")
        await tab.page.wait_for_function(_FINDS, arg=request.wait_for, polling=100)
    tab.awaits("the page to settle")
    size = await tab.settle(patient=not _waits_itself(request))
    for _ in range(request.scroll):
        await tab.page.evaluate(_SCROLL)
        size, before = await tab.settle(patient=not _waits_itself(request)), size
        if size == before:
            break
    return await tab.snapshot()


async def _take(tab: Tab, step: Step) -> None:
    timeout = tab.session.request.timeout
    tab.renew_deadline(extra=LATE_SECONDS)
    tab.ignore_pending()
    if step.repeat:
        await _repeat(tab, step)
        return
    patience = timeout if step.action == "wait_for" else min(timeout, ELEMENT_SECONDS)
    if step.path is None:
        await _press(tab, step.value)
    elif found := await _find(tab, step, LATE_SECONDS if step.optional else patience):
        tab.renew_deadline(extra=LATE_SECONDS)
        await _act(tab, step, *found)
    elif not step.optional:
        tab.raise_failure()
        raise FetchError(f"no such element was shown within {patience:g} s")
    if step.action != "fill":
        await tab.settle(patient=step.action != "wait_for")
    tab.raise_failure()


async def _press(tab: Tab, key: str) -> None:
    try:
        await tab.page.keyboard.press(key.title() if len(key) > 1 and key.islower() else key)
    except Error as error:
        if "Unknown key" not in str(error):
            raise
        raise FetchError("there is no such key; write it like Enter, Tab or ArrowDown") from error


async def _act(tab: Tab, step: Step, frame: Frame, element: Locator) -> None:
    if step.action == "click":
        await _click(tab, element)
        return
    try:
        if step.action == "fill":
            kind = await element.get_attribute("type", timeout=_milliseconds(tab))
            if (kind or "").lower() == "password":
                remember(step.value)
                tab.guard(step.value, frame.url)
            await element.fill(step.value, timeout=_milliseconds(tab))
        elif step.action == "select":
            await element.select_option(step.value, force=True, timeout=_milliseconds(tab))
    except Overdue as error:
        cause = "it has no such option" if step.action == "select" else "it takes no text"
        raise FetchError(cause) from error
    except Error as error:
        if tab.page.is_closed():
            raise
        raise FetchError(first_line(error)) from error


async def _click(tab: Tab, element: Locator) -> None:
    try:
        await element.click(timeout=_milliseconds(tab), no_wait_after=True)
    except Overdue as error:
        raise FetchError("it is disabled, or something covers it, such as a banner") from error


def _milliseconds(tab: Tab) -> float:
    return 1000 * min(tab.session.request.timeout, ELEMENT_SECONDS)


async def _find(tab: Tab, step: Step, seconds: float) -> tuple[Frame, Locator] | None:
    """The first that is shown, in any frame: consent banners often have their own."""
    deadline = time.monotonic() + seconds
    while True:
        for frame in tab.page.frames:
            elements = frame.locator(f"xpath={step.path}")
            if step.action != "select":  # a styled menu hides the real one
                elements = elements.filter(visible=True)
            try:
                if await elements.count():
                    return frame, elements.first
            except Error:  # the frame is on its way elsewhere
                if tab.page.is_closed():
                    raise
        if time.monotonic() >= deadline:
            return None
        await asyncio.sleep(POLL_SECONDS)


async def _repeat(tab: Tab, step: Step) -> None:
    for clicks in range(step.repeat):
        button = await _enabled(tab, step)
        if button is None:
            if not (clicks or step.optional):
                await _refuse_another_button(tab)
            return
        if not await _click_for_more(tab, button, replaces=False):
            return


async def _enabled(tab: Tab, step: Step) -> Locator | None:
    """A button is often hidden or disabled for a moment after it has brought more."""
    deadline = time.monotonic() + LATE_SECONDS
    while time.monotonic() < deadline:
        with suppress(Overdue):
            if (found := await _find(tab, step, 0)) and not await _is(found[1], _IS_OFF):
                return found[1]
        await asyncio.sleep(POLL_SECONDS)
    return None


async def _is(element: Locator, test: str) -> bool:
    return bool(await element.evaluate(test, timeout=1000 * LATE_SECONDS))


async def _refuse_another_button(tab: Tab) -> None:
    """A short list has no button. One that the selector misses would hide the rest of the list."""
    buttons = tab.page.get_by_role("button", name=_MORE, disabled=False)
    if await buttons.count() == 1:  # several belong to the records
        words = " ".join((await buttons.inner_text(timeout=_milliseconds(tab))).split())
        raise FetchError(f"no such element is shown, but there is another button, {words!r}")


async def _click_for_more(tab: Tab, button: Locator, *, replaces: bool) -> bool:
    """Whether the page has grown, or with `replaces`, shows something else."""
    await tab.take_turn()
    tab.renew_deadline(extra=2 * LATE_SECONDS)
    tab.ignore_pending()
    before, tab.mishap = await _text(tab, button), None
    await _click(tab, button)
    await tab.settle()
    deadline = time.monotonic() + LATE_SECONDS
    while True:
        tab.raise_failure()
        now = await _text(tab, button)
        if has_more := now != before if replaces else len(now) > len(before):
            await tab.settle()
        # An error message makes the page grow too; a tracker of another origin may always fail.
        if tab.mishap and (tab.mishap.is_own or not has_more):
            raise FetchError(tab.mishap.reason)
        if has_more or time.monotonic() >= deadline:
            return has_more
        await asyncio.sleep(POLL_SECONDS)


async def _text(tab: Tab, button: Locator) -> str:
    """What the page shows, less the button's own words, which may turn to "Loading…"."""
    text: str = await tab.page.evaluate(_TEXT)
    own = await button.all_inner_texts()
    return "".join((text.replace(own[0], "", 1) if own else text).split())


async def _pages_by_button(tab: Tab) -> bool:
    """A link is followed as on any page. An XPath may also build an address, and select nothing."""
    path = tab.session.request.next
    return bool(path and await tab.page.evaluate(_IS_BUTTON, path))


async def _next_button(tab: Tab) -> Locator | None:
    return await _enabled(tab, Step("click", "next", tab.session.request.next))
