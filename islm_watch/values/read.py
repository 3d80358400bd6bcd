"""From a field's text to its typed value."""

from datetime import datetime
from functools import lru_cache

from islm_watch.values.availability import read_availability
from islm_watch.values.dates import date_in_field
from islm_watch.values.folding import CACHED_TEXTS, LONGEST_VALUE
from islm_watch.values.model import FieldType, Reading, ValueFormat
from islm_watch.values.numbers import read_number, read_price
from islm_watch.values.relative_dates import RelativeDate


def read_value(text: str, field_type: FieldType, format: ValueFormat, now: datetime) -> Reading:
    """Words may stand around the value. What is ambiguous reads as None, never as a guess."""
    if field_type in ("text", "url", "image"):
        return Reading(text)
    if len(text) > LONGEST_VALUE:
        return Reading(None)
    found = _read(text, field_type, format)
    return Reading(found.iso(now), relative=True) if isinstance(found, RelativeDate) else found


@lru_cache(maxsize=CACHED_TEXTS)
def _read(text: str, field_type: FieldType, form: ValueFormat) -> Reading | RelativeDate:
    if field_type == "price":
        return read_price(text, form)
    if field_type == "number":
        return read_number(text, form)
    if field_type == "availability":
        return Reading(read_availability(text))
    found = date_in_field(text, form.language)
    if isinstance(found, RelativeDate):
        return found
    return Reading(found.iso(form.date_order) if found else None)
