"""The time of day that stands after a date, or before it."""

import re
from collections.abc import Mapping

_AT = r"(?:at|um|à|a las?|às|alle(?: ore)?|ore|om|kl\.?|klo|en|u|o|v|saat|pukul|lúc|в|о|у)"
_OFFSET = r"[-+](?:0\d|1[0-4]):?[0-5]\d(?!\d)"
_CLOCK = (
    r"(?P<before>午前|午後|上午|下午|早上|晚上?|오전|오후)? ?"
    r"(?P<hour>\d\d?)(?:(?P<mark>[:h時时.])(?P<minute>\d\d)分?"
    r"(?:[:.](?P<second>\d\d)(?:\.\d+)?)?|(?= ?[ap]\.?m\b))"
    r"(?!\d) ?(?P<after>[ap]\.?m\b\.?)?(?P<word> ?uhr| ?hr?s?\b)?"
    rf"(?: ?(?P<zone>(?:utc|gmt)?{_OFFSET}|(?:utc|gmt)[-+]\d\d?|[a-z]{{1,4}}\b))?"
)
_AFTER_DATE = re.compile(
    rf"(?:t|\.?(?: (?:year|সাল))?[ ,]*(?:\(\w{{1,3}}\) ?)?(?:[-–|@·] ?|(?P<at>{_AT}) )?){_CLOCK}"
)
_BEFORE_DATE = re.compile(rf"(?<![\d:.,])(?<![-–] )(?<![-–])(?P<at>){_CLOCK}[ ,]*(?:[-–|·] |on )?$")
_NOON = re.compile(rf",? (?:{_AT} )?(?:12 )?(?:noon|midday|midi|mittag|mediodía|podne|полдень)\b")
_NEXT_WORD = re.compile(r" ?([^\s\d]+)")
_AFTERNOON = ("p", "午後", "下午", "晚", "오후")
_SHIFT = re.compile(r"([-+])(\d\d?):?(\d\d)?$")
# Abbreviations that name one zone; CST, IST and BST name several.
_ZONES = {
    name: offset
    for offset, names in {
        "Z": "z ut utc gmt",
        "+01:00": "cet met mez",
        "+02:00": "cest mest mesz eet",
        "+03:00": "eest msk",
        "+08:00": "hkt sgt awst",
        "+09:00": "jst kst",
        "+10:00": "aest",
        "+11:00": "aedt",
        "+12:00": "nzst",
        "+13:00": "nzdt",
        "-04:00": "edt",
        "-05:00": "est cdt",
        "-06:00": "mdt",
        "-07:00": "pdt mst",
        "-08:00": "pst",
    }.items()
    for name in names.split()
}


def time_after(text: str, position: int, halves: Mapping[str, str]) -> tuple[int, str]:
    """Where the time at this place in a folded text ends, and its ISO form, such as `T09:30:00`."""
    if position >= len(text):
        return position, ""
    if noon := _NOON.match(text, position):
        return noon.end(), "T12:00:00"
    found = _AFTER_DATE.match(text, position)
    if not found:
        return position, ""
    digits_end = max(found.end(part) for part in ("hour", "minute", "second"))
    word = _NEXT_WORD.match(text, digits_end)
    if word and (half := halves.get(word[1].replace(".", ""))) and not found["after"]:
        end, time = word.end(), _iso(found, half)
    else:
        is_zone = not found["zone"] or _zone(found) or found["zone"].endswith("t")
        end = found.end() if is_zone else found.start("zone")
        is_marked = found["at"] or found["after"] or found["word"] or found["second"]
        # "3 May 2024 12.50" may as well end in a price; "3.5.2024 12.50" is how some write times.
        is_clear = found["mark"] != "." or is_marked or _ends_dotted_date(text, position, end)
        time = _iso(found) if is_clear else ""
    return (end, time) if time else (position, "")


def time_before(text: str, position: int) -> tuple[int, str]:
    """Where the time that ends at this place starts, and its ISO form."""
    found = _BEFORE_DATE.search(text, max(0, position - 32), position) if position else None
    time = _iso(found) if found and (found["mark"] != "." or found["after"]) else ""
    return (found.start(), time) if found and time else (position, "")


def _ends_dotted_date(text: str, position: int, end: int) -> bool:
    return end == len(text) and bool(re.search(r"\. ?\d{2,4}$", text[:position]))


def _iso(found: re.Match[str], half: str | None = None) -> str:
    hour, minute, second = (int(found[part] or 0) for part in ("hour", "minute", "second"))
    if (half := half or found["before"] or found["after"]) and hour <= 12:
        hour = hour % 12 + 12 * half.startswith(_AFTERNOON)
    if hour > 23 or minute > 59 or second > 59:
        return ""
    return f"T{hour:02}:{minute:02}:{second:02}{_zone(found)}"


def _zone(found: re.Match[str]) -> str:
    text = found["zone"] or ""
    shift = _SHIFT.search(text)
    if not shift:
        return _ZONES.get(text, "")
    if text[0] == "-" and not found["second"]:  # "09:00-11:00" is a span of time
        return ""
    return f"{shift[1]}{int(shift[2]):02}:{shift[3] or '00'}"
