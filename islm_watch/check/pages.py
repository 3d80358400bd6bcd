"""Parse a job's documents: as a browser would, or by the quick parser where that is safe."""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cached_property

from islm_watch.check.fingerprint import digest
from islm_watch.check.model import Job
from islm_watch.errors import PageError
from islm_watch.page.document import Document
from islm_watch.page.fast_tree import parse_fast, tags_of
from islm_watch.page.formats import format_of
from islm_watch.page.parse import asks_for_unshown, parse, parse_as_at_first
from islm_watch.page.selectors import evaluate
from islm_watch.page.table_tree import COLUMNS, ROW
from islm_watch.page.tree import Page
from islm_watch.rules.tree import RuleTree
from islm_watch.verify.model import Frame

_CLOSING_TAG = re.compile(rb"</(?:html|body|rss|feed|rdf:rdf)\s*>", re.IGNORECASE)
_HOLDER_TAG = re.compile(rb"<(/?)(div|main|section|article|table|[uod]l)[\s>]")
_LAST_BYTES = 4096  # a comment or a script may follow the closing tag


@dataclass
class Trees:
    """A job's pages, each way of parsing them done at most once."""

    job: Job

    @cached_property
    def full(self) -> list[Page]:
        return full_pages(self.job)

    @cached_property
    def fast(self) -> list[Page]:
        """Empty where only a browser's tree will do."""
        documents = self.job.documents
        pages = (
            [] if _asks_for_unshown(self.job) else list(filter(None, map(parse_fast, documents)))
        )
        return pages if len(pages) == len(documents) else []

    @cached_property
    def tags(self) -> str:
        return digest(b"".join(tags_of(format_of(one)[1]) for one in self.job.documents))


def full_pages(job: Job) -> list[Page]:
    keep_unshown, active = _asks_for_unshown(job), job.memory.active
    if active and active.version.spec_digest == job.spec.digest:
        is_as_at_first = active.version.rules.format is None
    else:
        is_as_at_first = _is_meant_as_html(job)
    read = parse_as_at_first if is_as_at_first else parse
    pages = [read(document, keep_unshown=keep_unshown) for document in job.documents]
    if active and active.version.spec_digest == job.spec.digest and job.adopt is None:
        _require_table(pages[0], active.version.rules)
    return pages


def _require_table(page: Page, rules: RuleTree) -> None:
    """An empty table keeps its header. Without that, this is a notice or a failed export."""
    if page.kind != "table" or rules.text or rules.is_single or len(page.root.findall(ROW)) > 1:
        return
    named = {word for rule in rules.fields for word in re.findall(r"\w+", rule.path)}
    if named.isdisjoint(page.root.get(COLUMNS, "").split()):
        raise PageError(f"the {page.format.upper()} file does not hold the usual table")


def _is_meant_as_html(job: Job) -> bool:
    """Some servers call HTML plain text. Selectors or examples show what the user took it for."""
    spec = job.spec
    outer = spec.records or spec.within
    if not (outer or spec.fields):
        return False
    found, content = format_of(job.documents[0])
    if found.name not in ("text", "csv"):
        return False
    paths = [outer] if outer else [field.path for field in spec.fields if field.path]
    if not paths:
        return found.name == "text" and b"</" in content
    root = found.build(content)
    return not any(evaluate(path, root) for path in paths)


def is_product_watch(job: Job) -> bool:
    """Whether one product is watched by rules that we chose, and that nobody has corrected."""
    active = job.memory.active
    if active is None or job.spec.fields or active.version.origin == "correction":
        return False
    return active.version.rules.is_product


def is_closed(document: Document) -> bool:
    """A parser closes whatever is left open, so only the bytes show where a page stopped."""
    return bool(_CLOSING_TAG.search(document.body[-_LAST_BYTES:]))


def leaves_open(document: Document) -> bool:
    """Whether an element that holds lists is never closed. A whole fragment closes its own."""
    tags = Counter(_HOLDER_TAG.findall(document.body.lower()))
    return any(count > tags[b"/", name] for (slash, name), count in tags.items() if not slash)


def is_framed_as_before(job: Job, page: Page, frame: Frame) -> bool:
    """Whether the page ends as it did, and is in the same language."""
    is_same_end = all(is_closed(document) == frame.is_closed for document in job.documents)
    return is_same_end and page.language == frame.language


def _asks_for_unshown(job: Job) -> bool:
    paths = (job.spec.records, *(field.path for field in job.spec.fields))
    return any(asks_for_unshown(path) for path in paths if path)
