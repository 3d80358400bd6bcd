"""The log: one line an event, readable or JSON, without secrets or control characters."""

import json
import logging
import sys
import time
from collections import Counter
from contextlib import suppress
from datetime import UTC, datetime
from logging.handlers import RotatingFileHandler
from pathlib import Path
from typing import Any

from islm_watch.config.secrets import redact
from islm_watch.harmless import harmless, harmless_line
from islm_watch.service.model import Report
from islm_watch.store.daemon_state import DaemonError
from islm_watch.wording import counted

LOG_BYTES = 10 * 2**20  # with the older files, a log never takes more than 40 MB
OLDER_LOGS = 3
OWNER_ONLY = 0o600
log = logging.getLogger(__name__)

COMPLAINT_SECONDS = 60.0  # a daemon that is behind says so this often, not at each check


def facts(event: str, **details: object) -> dict[str, Any]:
    """For a log call's `extra`: the keys that a JSON line has beside its message."""
    return {"facts": {"event": event, **details}}


def set_up_logging(*, as_json: bool, verbose: bool, file: Path | None) -> None:
    handler = file_handler(file) if file else logging.StreamHandler(sys.stderr)
    handler.setFormatter(JsonFormatter() if as_json else ReadableFormatter())
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.getLogger("islm_watch").setLevel(logging.DEBUG if verbose else logging.INFO)
    logging.captureWarnings(True)
    logging.raiseExceptions = False  # a log on a full disk must not stop the watching


class ReadableFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        moment = datetime.fromtimestamp(record.created)
        message = harmless_line(redact(record.getMessage()))
        line = f"{moment:%Y-%m-%d %H:%M:%S} {record.levelname.lower():7} {message}"
        if record.exc_info:
            trace = _clean(self.formatException(record.exc_info))
            line += "".join(f"\n    {part}" for part in trace.splitlines())
        return line


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        moment = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        entry = {
            "time": moment.replace("+00:00", "Z"),
            "level": record.levelname.lower(),
            "event": "message",
            "message": _clean(record.getMessage()),
            **getattr(record, "facts", {}),
        }
        if entry.get("reason"):
            entry["reason"] = _clean(entry["reason"])
        if record.exc_info:
            entry["traceback"] = _clean(self.formatException(record.exc_info))
        return json.dumps(entry)


def _clean(text: str) -> str:
    return harmless(redact(text))


def file_handler(file: Path) -> logging.Handler:
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch(OWNER_ONLY)
        handler = RotatingFileHandler(
            file, "a", LOG_BYTES, OLDER_LOGS, encoding="utf-8", errors="backslashreplace"
        )
    except OSError as error:
        raise DaemonError(f"cannot write the log {file}: {error.strerror}") from error
    handler.rotator = _rotate
    return handler


def _rotate(full: str, older: str) -> None:
    """The next file is made here, so that it is private too."""
    with suppress(FileNotFoundError):
        Path(full).replace(older)
    Path(full).touch(OWNER_ONLY)


class CheckLog:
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
