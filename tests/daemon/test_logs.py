import json
import logging
import stat
from contextlib import closing

from islm_watch.config.secrets import resolve
from islm_watch.daemon.logs import JsonFormatter, ReadableFormatter, facts, file_handler


def record(message, error=None, **details):
    info = error and (type(error), error, None)
    made = logging.LogRecord("islm_watch", logging.WARNING, "", 0, "%s", (message,), info)
    made.__dict__.update(facts("check", **details))
    return made


def test_a_page_cannot_forge_a_line_or_steer_the_terminal():
    line = ReadableFormatter().format(record("shop: \x1b[2J\n2026-01-01 00:00:00 info forged"))
    assert "\n" not in line
    assert "\x1b" not in line
    assert " warning shop: " in line


def test_secrets_are_kept_out_of_messages_reasons_and_tracebacks(monkeypatch):
    monkeypatch.setenv("LOG_TOKEN", "s3cr3t-in-a-log")
    secret = resolve("${LOG_TOKEN}")
    made = record(f"sent {secret}", ValueError(secret), watch="shop", reason=secret)
    assert secret not in ReadableFormatter().format(made)
    entry = json.loads(JsonFormatter().format(made))
    assert secret not in str(entry)
    assert (entry["message"], entry["watch"]) == ("sent ${LOG_TOKEN}", "shop")
    assert entry["traceback"] == "ValueError: ${LOG_TOKEN}"


def test_every_rotated_file_is_private(tmp_path, monkeypatch):
    monkeypatch.setattr("islm_watch.daemon.logs.LOG_BYTES", 10)
    with closing(file_handler(tmp_path / "daemon.log")) as handler:
        for _ in range(6):
            handler.handle(logging.makeLogRecord({"msg": "a line that fills the file"}))
    assert [stat.S_IMODE(file.stat().st_mode) for file in tmp_path.iterdir()] == [0o600] * 4
