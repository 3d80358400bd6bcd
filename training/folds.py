"""Do some work on every site, each under the models that were fitted without it."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import TypeVar

from islm_watch.scoring.model import Model, models
from training.corpus import Site
from training.rows import FOLDS

T = TypeVar("T")


def out_of_fold(
    work: Callable[[Site], Iterable[T]], sites: Sequence[Site], folds: Mapping[str, list[Model]]
) -> Iterator[T]:
    with ProcessPoolExecutor() as pool:
        for results in pool.map(partial(_on_site, work, folds), sites):
            yield from results


def _on_site(
    work: Callable[[Site], Iterable[T]], folds: Mapping[str, list[Model]], site: Site
) -> list[T]:
    models().update({name: by_fold[site.number % FOLDS] for name, by_fold in folds.items()})
    return list(work(site))
