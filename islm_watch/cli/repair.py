"""`islm-watch repair OLD NEW`: working selectors for a redesigned page."""

import re
from collections.abc import Iterator
from typing import Any

import click
from msgspec.structs import replace

from islm_watch import api
from islm_watch.check.model import Outcome
from islm_watch.cli.options import PATH
from islm_watch.cli.output import standard_output
from islm_watch.cli.preview import reading_page, selector_setting
from islm_watch.cli.rules import path_lines, plain_xpath
from islm_watch.config.yaml.layout import to_yaml
from islm_watch.errors import PageError, RuleError
from islm_watch.fetch.client import fetch_once
from islm_watch.harmless import harmless, harmless_line
from islm_watch.page.document import Document
from islm_watch.rules.tree import RuleTree
from islm_watch.serial import to_json
from islm_watch.service.preview import settings_for
from islm_watch.wording import counted

_SAMPLE_LENGTH = 70
_ONLY_XPATH = re.compile(r"@|\.$|[\w-]+\(|[^\[]*(::|/)|.*\[@")  # what no CSS selector begins with


@click.command()
@click.argument("old", type=PATH)
@click.argument("new", type=PATH)
@click.option("--records", metavar="SELECTOR", help="One record on the old page: CSS, or XPath.")
@click.option(
    "--field",
    "fields",
    metavar="NAME=SELECTOR",
    multiple=True,
    help="A field in it; CSS may end in ::attr(href).",
)
@click.option(
    "--example",
    "examples",
    metavar="NAME=VALUE",
    multiple=True,
    help="A field, by one value on the old page.",
)
@click.option("--json", "as_json", is_flag=True, help="Print only JSON.")
def repair(
    old: str,
    new: str,
    records: str | None,
    fields: tuple[str, ...],
    examples: tuple[str, ...],
    as_json: bool,
) -> None:
    """Print selectors that read on the NEW page what yours read on the OLD one.

    Each is a file or a URL. With no selector or example, the old page's main list is taken. No
    config or database is used. The exit status is 1 unless every field was found for certain.
    """
    settings = _settings(records, fields, examples)
    with reading_page():
        before, after = _documents(old, new)
        extractor, outcome = api.repair(after, _learned(before, settings))
    proposed = outcome.repair.new_rules if outcome.repair else None
    rules = extractor.rules if outcome.trusted else proposed
    lines = [to_json(_as_json(outcome, rules))] if as_json else _readable(outcome, rules)
    with standard_output(data=as_json) as out:
        out.writelines(line + "\n" for line in lines)
    if outcome.status not in ("ok", "repaired"):
        raise SystemExit(1)


def _settings(
    records: str | None, fields: tuple[str, ...], examples: tuple[str, ...]
) -> dict[str, Any]:
    given = {name: _field(text) for name, text in _pairs(fields, "--field", "NAME=SELECTOR")}
    given |= {name: {"example": text} for name, text in _pairs(examples, "--example", "NAME=VALUE")}
    settings = {"records": records and selector_setting(records), "fields": given}
    return {name: value for name, value in settings.items() if value}


def _pairs(texts: tuple[str, ...], option: str, form: str) -> Iterator[tuple[str, str]]:
    for text in texts:
        name, _, value = text.partition("=")
        if not name.strip() or not value.strip():
            raise click.BadParameter(f"write {text!r} as {form}", param_hint=option)
        yield name.strip(), value


def _field(selector: str) -> str | dict[str, str]:
    """Scrapy's `::text` and `::attr(name)` are understood."""
    css, _, attribute = selector.removesuffix("::text").partition("::attr(")
    if attribute:
        return {"css": css or ":scope", "attr": attribute.rstrip(") ")}
    return {"xpath": selector} if _ONLY_XPATH.match(css) else css or ":scope"


def _documents(old: str, new: str) -> tuple[Document, Document]:
    """A saved copy is read as if it came from the other page's address, so that links compare."""
    before, after = fetch_once(old)[0], fetch_once(new)[0]
    if before.url.startswith("file:"):
        before = replace(before, url=after.url)
    return before, after


def _learned(old: Document, settings: dict[str, Any]) -> api.Extractor:
    try:
        return api.learn(old, **settings)
    except (PageError, RuleError) as error:
        raise RuleError(f"on the OLD page, {error}") from error


def _reason(outcome: Outcome) -> str | None:
    """A check's own would speak of approving the repair, which nobody can do here."""
    if outcome.repair and not outcome.trusted:
        return "; ".join([outcome.repair.summary, *outcome.repair.doubts])
    return outcome.reason


def _as_json(outcome: Outcome, rules: RuleTree | None) -> dict[str, Any]:
    fields = rules.live_fields if rules else []
    return {
        "status": outcome.status,
        "reason": _reason(outcome),
        "lost_fields": rules.lost_fields if rules else [],
        "selectors": rules
        and {
            "records": rules.records,
            "fields": {
                f.name: {"xpath": plain_xpath(f), "regex": f.regex, "type": f.type} for f in fields
            },
        },
        "evidence": outcome.repair.fields if outcome.repair else [],
        "records": outcome.records,
    }


def _readable(outcome: Outcome, rules: RuleTree | None) -> Iterator[str]:
    yield harmless_line(f"{outcome.status}: {_reason(outcome) or 'the old selectors still work'}")
    if rules is None:
        return
    if outcome.trusted:
        records = counted(len(outcome.records), "record")
        yield f"\nXPath 1.0 for the new page, which reads {records}:"
    else:
        yield "\nA guess, which you should check against the page:"
    yield from path_lines(rules)
    yield "\nThe same as a watch's settings, in CSS where it can say it:"
    settings = settings_for(replace(rules, fields=tuple(rules.live_fields)))
    yield from (f"  {harmless(line)}" for line in to_yaml(settings).splitlines())
    if outcome.repair:
        yield "\nEvidence:"
        for field in outcome.repair.fields:
            before, after = (
                repr(v[0][:_SAMPLE_LENGTH]) if v else "nothing" for v in (field.before, field.after)
            )
            yield "  " + harmless_line(f"{field.field} ({field.decision}): {before} -> {after}")
            yield from ("    " + harmless_line(reason) for reason in field.reasons)
