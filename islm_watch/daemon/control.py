"""Start and stop a daemon from outside: in the background, or as a systemd unit."""

import getpass
import os
import re
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from islm_watch.store.daemon_state import (
    DaemonError,
    DaemonState,
    already_running,
    log_path,
    running_daemon,
)

__all__ = ["daemon_command", "log_path", "start_detached", "stop_daemon", "systemd_unit"]

STOP_SECONDS = 60.0  # more than a drain takes
_POLL_SECONDS = 0.05


def daemon_command(config: Path, db: Path, options: Sequence[str] = ()) -> list[str]:
    places = ["--config", str(config.absolute()), "--db", str(db.absolute())]
    script = Path(sys.executable).with_name("islm-watch")  # what people look for in `ps`
    program = [str(script)] if script.is_file() else [sys.executable, "-m", "islm_watch"]
    return [*program, "daemon", *places, *options]


def start_detached(
    config: Path, db: Path, options: Sequence[str] = (), log: Path | None = None
) -> DaemonState:
    """Start a daemon that outlives this process, and return once it is watching."""
    if other := running_daemon(db):
        raise already_running(db, other)
    log = (log or log_path(db)).absolute()
    process = subprocess.Popen(
        daemon_command(config, db, [*options, "--log-file", str(log), "--background"]),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,  # until it is ready: what stops it from starting is told here
        start_new_session=True,
    )
    return _await_ready(process, db, log)


def _await_ready(process: subprocess.Popen[bytes], db: Path, log: Path) -> DaemonState:
    assert process.stderr is not None
    with process.stderr as errors:
        complaint = errors.read().decode(errors="replace").strip()
    state = running_daemon(db)
    if state and state.pid == process.pid and state.ready:
        threading.Thread(target=process.wait, daemon=True).start()  # or it would end as a zombie
        return state
    process.wait()
    raise DaemonError(complaint.removeprefix("Error: ") or f"the daemon did not start; see {log}")


def stop_daemon(db: Path, timeout: float = STOP_SECONDS) -> DaemonState | None:
    """Let the daemon finish its checks and wait for it to end. None if none was running."""
    state = running_daemon(db)
    if state is None:
        return None
    _terminate(state.pid)
    deadline = time.monotonic() + timeout
    while (now := running_daemon(db)) and now.pid == state.pid:
        if time.monotonic() > deadline:
            raise DaemonError(
                f"the daemon still runs after {timeout:g} s; `kill -9 {state.pid}` loses no data"
            )
        time.sleep(_POLL_SECONDS)
    return state


def _terminate(pid: int) -> None:
    try:
        with suppress(ProcessLookupError):
            os.kill(pid, signal.SIGTERM)
    except PermissionError as error:
        raise DaemonError(f"the daemon (pid {pid}) belongs to another user") from error


def systemd_unit(config: Path, db: Path, options: Sequence[str] = (), *, system: bool) -> str:
    config = config.absolute()
    folder = config if config.is_dir() else config.parent
    if system:
        place, control = "/etc/systemd/system", "systemctl"
    else:
        place, control = "~/.config/systemd/user", "systemctl --user"
    lines = [
        f"# Save as {place}/islm-watch.service, then:",
        f"#   {control} daemon-reload && {control} enable --now islm-watch",
        *([] if system else ["# To keep it running after you log out: loginctl enable-linger"]),
        "",
        "[Unit]",
        "Description=islm-watch web monitor",
        *(["Wants=network-online.target", "After=network-online.target"] if system else []),
        "",
        "[Service]",
        *([f"User={getpass.getuser()}"] if system else []),
        "ExecStart=" + " ".join(map(_argument, daemon_command(config, db, options))),
        "ExecReload=/bin/kill -HUP $MAINPID",
        f"WorkingDirectory={_literal(str(folder))}",
        "# NAME=value lines for the config's ${NAME}; the file is optional.",
        f"EnvironmentFile=-{_literal(str(folder / 'islm-watch.env'))}",
        "Restart=on-failure",
        "RestartSec=10",
        "# Only the daemon is told to stop, so that its workers can finish their checks.",
        "KillMode=mixed",
        f"TimeoutStopSec={STOP_SECONDS:.0f}",
        "",
        "[Install]",
        f"WantedBy={'multi-user' if system else 'default'}.target",
    ]
    return "\n".join(lines) + "\n"


def _literal(text: str) -> str:
    return text.replace("%", "%%")


def _argument(text: str) -> str:
    if re.fullmatch(r"[\w./:=@+-]+", text):
        return text
    escaped = re.sub(r'([\\"])', r"\\\1", _literal(text)).replace("$", "$$").replace("\n", "\\n")
    return f'"{escaped}"'
