"""One shared Chromium, started when first needed and again when it has died."""

import asyncio
import os
import shutil
from contextlib import suppress

from playwright.async_api import Browser as Chromium
from playwright.async_api import Error, Playwright, async_playwright

from islm_watch.fetch.model import FetchError
from islm_watch.fetch.response import Response
from islm_watch.fetch.session import Session
from islm_watch.fetch.steps import read_pages
from islm_watch.fetch.tab import Tab, first_line

BROWSER_VARIABLE = "ISLM_WATCH_BROWSER"
MAX_TABS = 4  # each takes 100 MB or more
TABS_A_BROWSER = 500  # Chromium's memory creeps up, so it is replaced at a quiet moment

_NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome")
_ARGUMENTS = ["--disable-gpu", "--disable-quic", "--js-flags=--max-old-space-size=512"]
_NO_SANDBOX = (
    "this system refuses its sandbox; allow user namespaces, "
    "or name as the browser a script that adds --no-sandbox"
)
_CLOSING_SECONDS = 10.0


def find_browser(setting: str | None = None) -> str | None:
    """The program that the user named, else the first on PATH, else None for Playwright's own."""
    if named := setting or os.environ.get(BROWSER_VARIABLE):
        if (path := shutil.which(named)) is None:
            raise FetchError(f"the browser {named} is not a program on this machine")
        return path
    return next(filter(None, map(shutil.which, _NAMES)), None)


class Browser:
    def __init__(self, setting: str | None) -> None:
        self._setting = setting
        self._playwright: Playwright | None = None
        self._chromium: Chromium | None = None
        self._starting = asyncio.Lock()
        self._tabs = asyncio.Semaphore(MAX_TABS)
        self._open_tabs = self._tabs_served = 0

    async def start(self) -> Chromium:
        async with self._starting:
            is_worn = self._tabs_served >= TABS_A_BROWSER and not self._open_tabs
            if self._chromium is None or not self._chromium.is_connected() or is_worn:
                await self.close()
                self._chromium, self._tabs_served = await self._launch(), 0
            return self._chromium

    async def render(self, response: Response, session: Session) -> tuple[list[Response], bool]:
        """What scripts and steps make of the fetched document, as `read_pages` gives it."""
        async with self._tabs:
            for _ in range(2):  # the browser may have died since it was last used
                chromium = await self.start()
                self._open_tabs += 1
                try:
                    tab = Tab(response, session)
                    async with tab.opened(chromium):
                        return await read_pages(tab)
                except FetchError:
                    raise
                except Exception as error:  # noqa: BLE001  # Playwright's driver raises bare ones
                    cause = first_line(error)
                    if isinstance(error, Error) and await _is_alive(chromium):
                        break
                    await self._discard(chromium)
                finally:
                    self._open_tabs -= 1
                    self._tabs_served += 1
        raise FetchError(f"the browser failed on this page: {cause}")

    async def close(self) -> None:
        chromium, playwright = self._chromium, self._playwright
        self._chromium = self._playwright = None
        for closing in (chromium and chromium.close, playwright and playwright.stop):
            if closing:
                with suppress(Exception):  # either may be dead already
                    await asyncio.wait_for(closing(), _CLOSING_SECONDS)

    async def _discard(self, chromium: Chromium) -> None:
        async with self._starting:
            if self._chromium is chromium:
                await self.close()

    async def _launch(self) -> Chromium:
        path = find_browser(self._setting)
        is_root = hasattr(os, "geteuid") and os.geteuid() == 0  # Chromium has no sandbox for root
        try:
            self._playwright = await async_playwright().start()
            return await self._playwright.chromium.launch(
                executable_path=path,
                args=_ARGUMENTS,
                chromium_sandbox=not is_root,
                handle_sigint=False,  # a daemon that is told to stop lets its checks finish
                handle_sigterm=False,
                handle_sighup=False,
            )
        except (Error, OSError) as error:
            if path is None:
                raise FetchError(
                    "`render: true` needs a browser: install Chromium, run `playwright install "
                    f"chromium`, or name one in {BROWSER_VARIABLE}"
                ) from error
            is_sandbox = not is_root and "sandbox" in str(error).lower()
            cause = _NO_SANDBOX if is_sandbox else first_line(error)
            raise FetchError(f"{path} does not start: {cause}") from error


async def _is_alive(chromium: Chromium) -> bool:
    """Asked in earnest: `is_connected` stays true when it is Playwright's driver that died."""
    with suppress(Exception):
        async with asyncio.timeout(_CLOSING_SECONDS):
            await (await chromium.new_browser_cdp_session()).detach()
            return True
    return False
