"""Cut a page into semantic blocks, bottom-up: a new one starts where a once-only field recurs."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, takewhile

from islm_watch.candidates.contour import Block
from islm_watch.candidates.hints import stable_classes
from islm_watch.candidates.routes import DEEPEST_FIELD, LONGEST_RUN
from islm_watch.page.tree import Element, Page, tag_of

_KINDS_GROWN = 3  # a value may stand in the list, in a sidebar and in a ticker
_LONE_LEVELS = 5  # a list of one has no neighbour to say how large its record is
_SIGNATURE_LEVELS = (2, 4)  # loose, then strict

_Signature = tuple[object, ...]


def grow_blocks(page: Page, seeds: Iterable[Element]) -> Iterator[list[Block]]:
    """Lists of blocks around the elements that are marked up as the seeds are."""
    seeds = list(seeds)
    for levels in _SIGNATURE_LEVELS:
        kinds = Counter(_signature(seed, levels) for seed in seeds)
        wanted = [kind for kind, _ in kinds.most_common(_KINDS_GROWN)]
        fields: dict[_Signature, list[Element]] = defaultdict(list)
        for element in page.body.iter(*set(map(tag_of, seeds))) if seeds else ():
            if (kind := _signature(element, levels)) in wanted:
                fields[kind].append(element)
        for occurrences in fields.values():
            yield from _blocks_around(occurrences)


def with_following(heads: Sequence[Element]) -> list[Block]:
    """Each head with the siblings between it and the next, where most have such."""
    taken = set(heads)
    runs = [
        (head, *islice(takewhile(lambda s: s not in taken, head.itersiblings()), LONGEST_RUN - 1))
        for head in heads
    ]
    lengths = sorted(map(len, runs))
    if len(runs) < 2 or lengths[(len(runs) - 1) // 2] == 1:
        return [(head,) for head in heads]
    return [run[: lengths[-2]] for run in runs]


def _signature(element: Element, levels: int) -> _Signature:
    holders = (element, *islice(element.iterancestors(), levels - 1))
    return tuple((holder.tag, stable_classes(holder)[:1]) for holder in holders)


def _blocks_around(occurrences: list[Element]) -> Iterator[list[Block]]:
    lines = [[e, *islice(e.iterancestors(), DEEPEST_FIELD)] for e in occurrences]
    held = Counter(holder for line in lines for holder in line)
    alone = [list(takewhile(lambda holder: held[holder] == 1, line)) for line in lines]
    if len(lines) == 1:
        for holder in alone[0][:_LONE_LEVELS]:
            if holder.tag not in ("body", "html"):
                yield [(holder,)]
        return
    # A record that is alone in its group could climb further than the others; it must not.
    height = Counter(map(len, alone)).most_common(1)[0][0]
    heads = [line[:height][-1] for line in alone if line and height]
    if heads:
        yield [(head,) for head in heads]
        yield with_following(heads)
