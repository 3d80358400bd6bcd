"""What the log says about checks: news always, and routine only on request."""

import logging
import time
from collections import Counter

from islm_watch.daemon.logs import facts
from islm_watch.runner.model import Report
from islm_watch.wording import counted

log = logging.getLogger(__name__)

COMPLAINT_SECONDS = 60.0  # a daemon that is behind says so this often, not at each check


class Narrator:
    def __init__(self) -> None:
        self._statuses: dict[str, str] = {}
        self._merged: Counter[str] = Counter()
        self._complained = float("-inf")

    def tell(self, report: Report, lateness: float, merged: int) -> None:
        same_status = self._statuses.get(report.watch) == report.status
        is_news = report.baseline or report.changes or not same_status
        self._statuses[report.watch] = "ok" if report.healthy else report.status
        level = (logging.INFO if report.healthy else logging.WARNING) if is_news else logging.DEBUG
        if log.isEnabledFor(level):
            details = facts(
                "check",
                watch=report.watch,
                status=report.status,
                reason=report.reason,
                records=report.record_count,
                changes=len(report.changes),
                seconds=round(report.seconds, 3),
                late=round(lateness, 3),
            )
            log.log(level, "%s: %s", report.watch, _in_words(report), extra=details)
        if report.warning:
            log.warning("%s: %s", report.watch, report.warning)
        if merged:
            self._merged[report.watch] += merged

    def tell_merged(self, *, now: bool = False) -> None:
        if not self._merged or not (now or time.monotonic() > self._complained + COMPLAINT_SECONDS):
            return
        (worst, _), total = self._merged.most_common(1)[0], self._merged.total()
        others = f" and {counted(len(self._merged) - 1, 'other')}" if len(self._merged) > 1 else ""
        log.warning(
            "behind schedule: %s of %s%s merged into later ones; "
            "see whether `every` leaves time for the check and the site's `delay`",
            counted(total, "due check"),
            worst,
            others,
            extra=facts("behind", merged=total, watches=len(self._merged)),
        )
        self._merged.clear()
        self._complained = time.monotonic()


def _in_words(report: Report) -> str:
    parts: list[str] = [report.status]
    if report.trusted:
        parts.append(counted(report.record_count, "record"))
    kinds = Counter(stored.change.kind for stored in report.changes)
    parts.extend(f"{number} {kind}" for kind, number in kinds.items())
    return ", ".join(parts) + (f": {report.reason}" if report.reason else "")
