"""python -m training --help"""

import click

from training.decisions import DECISIONS, fit_all, save


@click.group()
def main() -> None:
    """Make and judge the model that islm-watch ships."""


@main.command()
@click.argument("decisions", nargs=-1, type=click.Choice(list(DECISIONS)))
def fit(decisions: tuple[str, ...]) -> None:
    """Write model.json and figures.json from the committed rows."""
    fitted = fit_all(decisions)
    save(fitted)
    for name, one in fitted.items():
        click.echo(f"{name:16}" + ", ".join(f"{what} {n:g}" for what, n in one.figures.items()))


if __name__ == "__main__":
    main()
