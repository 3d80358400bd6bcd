"""The options by which `mine` and `add` get at a page, and at a region of it."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import Any, NamedTuple

import click

from islm_watch.cli.progress import Progress
from islm_watch.config.secrets import redact
from islm_watch.errors import PageError, RuleError
from islm_watch.fetch.model import FetchError
from islm_watch.fetch.once import source_url
from islm_watch.harmless import harmless

_XPATH = re.compile(r"\(*\.?/")


class PageOptions(NamedTuple):
    within: str | None
    exclude: tuple[str, ...]
    headers: tuple[str, ...]
    render: bool
    encoding: str | None

    def settings(self, source: str) -> dict[str, Any]:
        """In the shape of a watch's YAML."""
        settings = {
            "url": source_url(source),
            "headers": dict(map(_header, self.headers)),
            "render": self.render,
            "encoding": self.encoding,
            "within": self.within and selector_setting(self.within),
            "exclude": list(map(selector_setting, self.exclude)),
        }
        return {key: value for key, value in settings.items() if value}

    @property
    def arguments(self) -> list[str]:
        """As they would be typed again, less any secret."""
        pairs = [("--within", self.within), ("--encoding", self.encoding)]
        pairs += [("--exclude", selector) for selector in self.exclude]
        pairs += [("--header", redact(header)) for header in self.headers]
        words = [word for flag, value in pairs if value for word in (flag, value)]
        return [*words, "--render"] if self.render else words


def with_page_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Give a command these options, and pass them as its `page_options`."""

    @click.option("--within", metavar="SELECTOR", help="Look only in this region: CSS, or XPath.")
    @click.option("--exclude", metavar="SELECTOR", multiple=True, help="Leave this part out.")
    @click.option("--header", "headers", metavar="NAME:VALUE", multiple=True, help="Send a header.")
    @click.option("--render", is_flag=True, help="Load the page in a browser.")
    @click.option("--encoding", help="Override the page's own label.")
    @wraps(command)
    def wrapper(**options: Any) -> Any:
        chosen = PageOptions(*(options.pop(name) for name in PageOptions._fields))
        return command(page_options=chosen, **options)

    return wrapper


@contextmanager
def reading_page() -> Iterator[None]:
    """What is wrong with the page is no wrong usage, so it ends the command with status 1."""
    try:
        with Progress("Reading the page"):
            yield
    except (FetchError, PageError, RuleError) as error:
        raise click.ClickException(harmless(redact(str(error)))) from error


def selector_setting(text: str) -> str | dict[str, str]:
    return {"xpath": text} if _XPATH.match(text) else text


def _header(text: str) -> tuple[str, str]:
    name, colon, value = text.partition(":")
    if not colon:
        raise click.BadParameter("write it as NAME:VALUE", param_hint="--header")
    return name.strip(), value.strip()
