"""A record's own page, made from a real list: the site's frame, and a few records left as related.

Few labelled pages are about one thing. These are fitted on and never judged.
"""

from copy import copy
from dataclasses import replace
from random import Random

from lxml import etree

from islm_watch.page.tree import Element
from training.corpus import Located, Truth
from training.redesigns import keep_records

_DETAILS = {
    "Reference": "KX-2041",
    "Material": "Brushed steel",
    "Region": "North coast",
    "Condition": "As new",
    "Format": "Folded leaflet",
}
_PAYMENTS = ("Bank transfer", "Card", "Cash on delivery", "Voucher")


def item_page(listed: Truth, chance: Random) -> Truth | None:
    """None where no text names the records. The list's page is changed in place."""
    name = next((n for n in listed.naming if listed.types[n] == "text"), None)
    if name is None or len(listed.records) < 5 or not listed.records[0].label[name]:
        return None
    first, body = listed.records[0], listed.page.body
    shown = {
        field: spellings
        for field, spellings in first.label.items()
        if spellings and listed.types[field] not in ("url", "image")
    }
    start = chance.choice([0, 1, 1])  # a list of related items may show this one too
    keep_records(listed, listed.records[start : start + chance.choice([0, 3, 4, 8])])
    related = listed.records[0].head.getparent() if listed.records else None
    if related is not None and related.tag in ("div", "section") and chance.random() < 0.5:
        related.tag = "aside"
    for heading in list(body.iter("h1")):
        heading.tag = "h2"
    for title in listed.page.root.iter("title") if chance.random() < 0.8 else ():
        title.text = f"{shown[name][0]} | {title.text}"
    values = {field: spellings[0] for field, spellings in shown.items() if field != name}
    place = next((e for e in body.iter("main") if chance.random() < 0.7), body)
    place.insert(0, _item(shown[name][0], values, chance))
    item = copy(listed)
    item.site = replace(listed.site, is_list=False)
    item.labels = [{field: shown.get(field, []) for field in listed.types}]
    item.records = [Located(listed.page.root, item.labels[0], {})]
    return item


def _item(name: str, values: dict[str, str], chance: Random) -> Element:
    item = etree.Element("div", {"class": "item"})
    if chance.random() < 0.5:
        trail = etree.SubElement(item, "ol")
        for step in ("Home", "Archive", "Latest"):
            etree.SubElement(etree.SubElement(trail, "li"), "a", href=f"/{step}").text = step
        etree.SubElement(trail, "li").text = name
    etree.SubElement(item, "h1").text = name
    details = dict(chance.sample(list(_DETAILS.items()), chance.randint(2, len(_DETAILS))))
    for field, value in values.items():
        if chance.random() < 0.3:
            etree.SubElement(item, "p", {"class": field}).text = value
        else:
            details[field.capitalize()] = value
    outer, row, term, said = chance.choice(
        [("table", "tr", "th", "td"), ("table", "tr", "td", "td"), ("dl", "div", "dt", "dd")]
    )
    table = etree.SubElement(item, outer)
    for label, value in chance.sample(list(details.items()), len(details)):
        line = etree.SubElement(table, row)
        etree.SubElement(line, term).text = label
        etree.SubElement(line, said).text = value
    payments = etree.SubElement(item, "ul")
    for payment in _PAYMENTS[: chance.choice([0, len(_PAYMENTS)])]:
        etree.SubElement(payments, "li").text = payment
    return item
