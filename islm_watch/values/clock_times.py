"""The time of day that follows a date."""

import re

_TIME = re.compile(
    r"(?:t|[ ,]*(?:\(\w{1,3}\) ?)?(?:[-–|@·] ?|(?:at|um|à|a las|às|alle|om|kl\.?|в|о) )?)"
    r"(?P<before>午前|午後|上午|下午|晚上|오전|오후)? ?"
    r"(?P<hour>\d\d?)(?:[:h時时](?P<minute>\d\d)分?"
    r"(?::(?P<second>\d\d)(?:\.\d+)?)?|(?= ?[ap]\.?m\b))"
    r"(?!\d) ?(?P<after>[ap]\.?m\b\.?)?(?: ?uhr)?"
    r"(?: ?(?P<zone>(?:utc|gmt)?[-+](?:0\d|1[0-4]):?[0134][05](?!\d)"
    r"|(?:utc|gmt)[-+]\d\d?|[a-z]{1,4}\b))?"
)
_AFTERNOON = ("p", "午後", "下午", "晚上", "오후")
_OFFSET = re.compile(r"([-+])(\d\d?):?(\d\d)?$")
# Abbreviations that name one zone; CST, IST and BST name several.
_ZONES = {"z": "Z", "utc": "Z", "gmt": "Z", "cet": "+01:00", "cest": "+02:00", "jst": "+09:00"}
_ZONES |= {"est": "-05:00", "edt": "-04:00", "pst": "-08:00", "pdt": "-07:00"}


def time_after(text: str, position: int) -> tuple[int, str]:
    """Where the time at this place in a folded text ends, and its ISO form, such as `T09:30:00`."""
    found = _TIME.match(text, position) if position < len(text) else None
    if not found:
        return position, ""
    hour, minute, second = (int(found[part] or 0) for part in ("hour", "minute", "second"))
    if (half := found["before"] or found["after"]) and hour <= 12:
        hour = hour % 12 + 12 * half.startswith(_AFTERNOON)
    if hour > 23 or minute > 59 or second > 59:
        return position, ""
    zone = _zone(found["zone"] or "", follows_seconds=bool(found["second"]))
    is_zone = zone or (found["zone"] or "t").endswith("t")
    return found.end() if is_zone else found.start(
        "zone"
    ), f"T{hour:02}:{minute:02}:{second:02}{zone}"


def _zone(text: str, follows_seconds: bool) -> str:
    offset = _OFFSET.search(text)
    if not offset:
        return _ZONES.get(text, "")
    if text[0] == "-" and not follows_seconds:  # "09:00-11:00" is a span of time
        return ""
    return f"{offset[1]}{int(offset[2]):02}:{offset[3] or '00'}"
