"""Open a record's link. The address comes from a page, so only the web's own kinds are opened."""

import os
import sys
import webbrowser

from textual.dom import DOMNode

from islm_watch.alerts.describe import is_web_link
from islm_watch.harmless import harmless_line
from islm_watch.tui.work import background, in_thread, tell


@background()
async def open_link(node: DOMNode, url: str | None) -> None:
    if url is None or not is_web_link(url):
        tell(node, "This record has no link.")
        return
    address = harmless_line(url)
    if _has_desktop() and await in_thread(lambda: webbrowser.open(address)):
        tell(node, f"Opened {address}")
    else:
        node.app.copy_to_clipboard(address)
        tell(node, f"No browser to open it in, so it was sent to the clipboard: {address}")


def _has_desktop() -> bool:
    """Without one, `webbrowser` would start a text browser in our own terminal."""
    names = ("BROWSER", "DISPLAY", "WAYLAND_DISPLAY")
    return sys.platform == "darwin" or any(os.environ.get(name) for name in names)
