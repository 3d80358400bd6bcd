"""What a fetch gives back, how it fails, and its limits, which docs/fetching.md states."""

from typing import TypeAlias

from msgspec import Struct

from islm_watch.errors import IslmWatchError
from islm_watch.page.document import Document

MEGABYTE = 1024 * 1024

MAX_BODY_BYTES = 20 * MEGABYTE  # after decompression; real lists stay under 5
MAX_LIST_BYTES = 100 * MEGABYTE  # all the pages of one check together
TOO_MANY_BYTES = f"the pages together are larger than the limit of {MAX_LIST_BYTES >> 20} MB"
MAX_REDIRECTS = 20  # as in browsers

MAX_REQUESTS = 100  # in flight at once: far below the usual limit of 1,024 open files
MAX_REQUESTS_PER_ORIGIN = 6  # as in browsers; one stalled site cannot take every slot
# Few bodies may grow past the usual size at once, which bounds the memory of all slots together.
USUAL_BODY_BYTES = MEGABYTE
MAX_LARGE_BODIES = 4

MAX_RETRY_AFTER_SECONDS = 24 * 3600.0  # a wrong header must not silence a watch for good
MAX_CRAWL_DELAY_SECONDS = 30.0  # likewise
MAX_ROBOTS_BYTES = 500 * 1024  # RFC 9309: at least this much is read
ROBOTS_SECONDS = 24 * 3600.0  # RFC 9309: a copy is good for a day


class Validators(Struct, frozen=True, omit_defaults=True):
    """What lets a server answer "not modified"."""

    scope: str  # a digest of the request that they answered; no other request sends them
    etag: str | None = None
    last_modified: str | None = None


class Fetched(Struct, frozen=True, tag="fetched"):
    documents: list[Document]  # the pages of one list, in order
    validators: Validators | None = None
    failures: dict[str, str] = {}  # why each of several addresses failed, where not all did


class NotModified(Struct, frozen=True, tag="not_modified"):
    """The page is still the one that the validators came with."""


class Failed(Struct, frozen=True, tag="failed"):
    reason: str  # one line in plain words, without secrets
    retry_after: float | None = None  # seconds for which the site asked to be left alone


FetchResult: TypeAlias = Fetched | NotModified | Failed


class OriginState(Struct, frozen=True, omit_defaults=True):
    """What an origin has asked of us. Times are seconds since the epoch."""

    key: str  # a digest, since an address may be a secret
    retry_at: float = 0.0
    robots: str = ""  # the text of robots.txt, where it has rules
    robots_expire_at: float = 0.0


class FetchError(IslmWatchError):
    """A page could not be had."""

    def __init__(self, reason: str, retry_after: float | None = None) -> None:
        super().__init__(reason)
        self.retry_after = retry_after


class Unreachable(FetchError):
    """The site is down or cannot be reached, as opposed to sending something unusable."""


class TimedOut(Unreachable):
    """The deadline passed."""


class Refusal(FetchError):
    """The site answered, but not with a page."""

    def __init__(self, reason: str, status: int, retry_after: float | None = None) -> None:
        super().__init__(reason, retry_after)
        self.status = status


class NotFound(Refusal):
    """The site says that there is no such page."""
