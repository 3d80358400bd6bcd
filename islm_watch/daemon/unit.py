"""A systemd unit that runs the daemon."""

import getpass
import re
from collections.abc import Sequence
from pathlib import Path

from islm_watch.daemon.control import STOP_SECONDS, daemon_command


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
