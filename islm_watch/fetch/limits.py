"""The limits of fetching. docs/fetching.md states them."""

MEGABYTE = 1024 * 1024

MAX_BODY_BYTES = 20 * MEGABYTE  # after decompression; real lists stay under 5
MAX_LIST_BYTES = 100 * MEGABYTE  # all the pages of one check together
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
