"""python -m training --help"""

from collections import defaultdict
from pathlib import Path

import click

from islm_watch.scoring.model import Model
from training import evaluate as judging
from training import lessons, rows
from training.corpus import load_sites
from training.decisions import DECISIONS, fit_all, save
from training.folds import out_of_fold

_folders = click.argument(
    "folders",
    nargs=-1,
    required=True,
    type=click.Path(exists=True, file_okay=False, path_type=Path),
)


@click.group()
def main() -> None:
    """Make and judge the model that islm-watch ships."""


@main.command("rows")
@_folders
def make_rows(folders: tuple[Path, ...]) -> None:
    """Write the feature rows of the labelled pages in FOLDERS."""
    sites, folds = load_sites(folders), _fold_models()
    choices = defaultdict(list)
    for source in lessons.SOURCES.values():
        for decision, choice, _ in out_of_fold(source, sites, folds):
            choices[decision].append(choice)
    for decision in choices.keys() & DECISIONS.keys():
        rows.write(decision, choices[decision])
        click.echo(f"{decision:16}{len(choices[decision]):,} choices")


@main.command()
@click.argument("decisions", nargs=-1, type=click.Choice(list(DECISIONS)))
def fit(decisions: tuple[str, ...]) -> None:
    """Write model.json and figures.json from the committed rows."""
    fitted = fit_all(decisions)
    save(fitted)
    for name, one in fitted.items():
        click.echo(f"{name:16}" + ", ".join(f"{what} {n:g}" for what, n in one.figures.items()))


@main.command()
@_folders
@click.option("--mode", "modes", multiple=True, type=click.Choice(list(judging.MODES)))
@click.option("--only", default="", metavar="REGEX", help="The sites to judge.")
def evaluate(folders: tuple[Path, ...], modes: tuple[str, ...], only: str) -> None:
    """Run whole checks on FOLDERS, each site by the model that was fitted without it."""
    sites, folds, results = load_sites(folders, only), _fold_models(), []
    for mode in modes or judging.MODES:
        for result in out_of_fold(judging.MODES[mode], sites, folds):
            results.append(result)
            if result.verdict != "right":
                click.echo(f"{result.verdict:8}{result.figure:10}{result.where}: {result.evidence}")
    click.echo("\n".join(judging.summary(results)))


def _fold_models() -> dict[str, list[Model]]:
    return {name: fitted.folds for name, fitted in fit_all().items()}


if __name__ == "__main__":
    main()
