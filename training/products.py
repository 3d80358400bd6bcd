"""The rows of the product decisions, and their figures on sites that were left out of the fit.

    python -m training.products BENCHMARK [CORPUS]

BENCHMARK holds `cases.jsonl` (file, url, price, availability) and `pages/`, gzipped: a part of
Zyte's product-extraction-benchmark. CORPUS holds `*/*/case.json` with their pages.
"""

import gzip
import json
from collections import Counter
from collections.abc import Iterator, Sequence
from decimal import Decimal
from pathlib import Path

import click

from islm_watch.errors import PageError
from islm_watch.learn.product import LIKELY, PRICE, PRODUCT, STOCK, Product
from islm_watch.page.document import Document
from islm_watch.page.parse import parse
from islm_watch.page.tree import Page
from islm_watch.scoring.model import Model
from islm_watch.values.infer import learn_format
from islm_watch.values.numbers import read_price
from training import rows
from training.decisions import fit_all, save
from training.fit import Fitted
from training.rows import FOLDS, Choice, site_number
from training.shop_pages import Labelled, edited, made_up

_MADE_UP = 600
_GENERATED_WEIGHT = 0.3
_PAGES_OF_A_CASE = 2
_HTML = "text/html; charset=utf-8"


def benchmark(folder: Path) -> Iterator[Labelled]:
    for line in (folder / "cases.jsonl").read_text("utf-8").splitlines():
        case = json.loads(line)
        body = gzip.decompress((folder / "pages" / case["file"]).read_bytes())
        page = parse(Document(case["url"], body, _HTML))
        prices, is_gone = list(map(Decimal, case["price"])), "InStock" not in case["availability"]
        yield Labelled(page, site_number(case["url"]), True, prices, is_gone)


def corpus(folder: Path) -> Iterator[Labelled]:
    """A page of one flat or one coin has a price, but need not count as a product's."""
    for file in sorted(folder.glob("*/*/case.json")):
        case = json.loads(file.read_text("utf-8"))
        steps = [step for step in case["steps"] if step["records"]]
        is_priced = case["shape"] == "single" and "price" in case["fields"]
        is_shop = case["shape"] == "single" and case["domain"] == "shop"
        is_product = (is_priced and is_shop) or (None if is_priced or is_shop else False)
        for step in steps if is_priced else steps[:_PAGES_OF_A_CASE]:
            try:
                body = (file.parent / step["page"]).read_bytes()
                page = parse(Document(case["url"], body, _HTML))
            except PageError:
                continue
            prices = _prices(page, step["records"][0].get("price")) if is_priced else None
            yield Labelled(page, site_number(case["url"]), is_product, prices)


def _prices(page: Page, texts: list[str | None] | None) -> list[Decimal] | None:
    written = [text for text in texts or () if text]
    values = (read_price(t, learn_format("price", [t], page.language)).value for t in written)
    return [value for value in values if isinstance(value, Decimal)] or None


def _evened(pages: Sequence[Labelled]) -> None:
    """A site with many pages must not decide the weights alone."""
    sizes = Counter((one.site, one.generated) for one in pages)
    for one in pages:
        one.weight = sizes[one.site, one.generated] ** -0.5
        one.weight *= _GENERATED_WEIGHT if one.generated else 1


def _value_rows(read: Sequence[tuple[Labelled, Product]]) -> None:
    prices, stock = [], []
    for one, product in read:
        if one.prices is not None:
            offered = product.evidence.prices
            right = [option.value in one.prices for option in offered]
            prices.append(_choice(one, [option.features for option in offered], right))
        if one.is_gone is not None:
            states = product.evidence.stock
            right = [(option.value == "out_of_stock") == one.is_gone for option in states]
            stock.append(_choice(one, [option.features for option in states], right))
    rows.write(PRICE, prices)
    rows.write(STOCK, stock)


def _choice(one: Labelled, options: list[dict[str, float]], right: list[bool]) -> Choice:
    return Choice(one.site, options, right, one.weight, one.generated)


def _unseen_by(fitted: dict[str, Fitted], one: Labelled, product: Product) -> Product:
    """The product as it is read by the models that never saw its site."""
    models: dict[str, Model] = {name: fit.folds[one.site % FOLDS] for name, fit in fitted.items()}
    again = Product(one.page, models)
    again.evidence = product.evidence
    return again


def _page_rows(read: Sequence[tuple[Labelled, Product]], fitted: dict[str, Fitted]) -> None:
    choices = []
    for one, product in read:
        if one.is_product is not None and (product.evidence.prices or product.evidence.stock):
            price = _unseen_by(fitted, one, product).price
            features = product.evidence.of_page(price.best, price.confidence)
            choices.append(_choice(one, [features], [one.is_product]))
    rows.write(PRODUCT, choices)


def _report(title: str, read: Sequence[tuple[Labelled, Product]]) -> None:
    """As the benchmark counts: a page that says nothing of its stock is in stock."""
    tally: Counter[str] = Counter()
    for one, product in read:
        is_product = product.probability >= LIKELY
        price = product.price.value if is_product else None
        is_gone = is_product and product.availability.value == "out_of_stock"
        marks = [f"{'product' if one.is_product else 'other'} as {is_product}"]
        if one.is_product and one.prices is not None:
            marks += ["priced"] * bool(one.prices)
            marks += [] if price is None else ["right" if price in one.prices else "wrong"]
        if one.is_gone is not None:
            marks.append(
                f"{'gone' if one.is_gone else 'there'} as {'gone' if is_gone else 'there'}"
            )
        tally.update(marks)
        is_missed = one.is_product and one.prices and price not in one.prices
        if is_missed or is_product != one.is_product or one.is_gone not in (None, is_gone):
            click.echo(f"  {one.page.url[:70]}: {', '.join(marks)}; {price} for {one.prices}")
    f1 = 2 * tally["right"] / max(1, tally["right"] + tally["wrong"] + tally["priced"])
    click.echo(f"{title}: price F1 {f1:.3f}; {dict(sorted(tally.items()))}")


@click.command(help=__doc__)
@click.argument("pages", metavar="BENCHMARK", type=Path)
@click.argument("more", metavar="[CORPUS]", type=Path, required=False)
def main(pages: Path, more: Path | None) -> None:
    sets = {"benchmark": list(benchmark(pages)), "corpus": list(corpus(more)) if more else []}
    generated = [*made_up(_MADE_UP), *(page for one in sets["benchmark"] for page in edited(one))]
    labelled = [*sets["benchmark"], *sets["corpus"], *generated]
    _evened(labelled)
    products = {id(one): Product(one.page, {}) for one in labelled}
    read = [(one, products[id(one)]) for one in labelled]
    _value_rows(read)
    fitted = fit_all([PRICE, STOCK])
    _page_rows(read, fitted)
    fitted |= fit_all([PRODUCT])
    save(fitted)
    for title, real in sets.items():
        judged = (one for one in real if one.is_product is not None)
        _report(title, [(one, _unseen_by(fitted, one, products[id(one)])) for one in judged])


if __name__ == "__main__":
    main()
