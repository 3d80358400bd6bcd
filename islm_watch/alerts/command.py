"""Run the user's program with an alert's JSON as its input. No shell is involved."""

import asyncio
import os
import signal
from contextlib import suppress
from tempfile import TemporaryFile
from typing import IO

from islm_watch.alerts.describe import shorten
from islm_watch.alerts.model import DeliveryError, RefusedError
from islm_watch.config.model import Destination
from islm_watch.config.secrets import redact, resolve
from islm_watch.harmless import harmless_line

MAX_COMPLAINT = 200  # characters of the last line of its standard error
_TAIL_BYTES = 8192


async def run(destination: Destination, body: bytes) -> None:
    """Only exit status 0 counts."""
    argv = [resolve(argument) for argument in destination.argv]
    try:
        # Files rather than pipes: a program may ignore its input, or leave a child behind.
        with TemporaryFile() as stdin, TemporaryFile() as stderr:
            stdin.write(body)
            stdin.seek(0)
            if status := await _exit_status(argv, destination.cwd, stdin, stderr):
                ending = f"exit status {status}" if status > 0 else f"ended by signal {-status}"
                raise RefusedError(": ".join(filter(None, [ending, _last_line(stderr)])))
    except (OSError, ValueError) as error:
        raise DeliveryError(f"cannot be run: {getattr(error, 'strerror', error)}") from error


async def _exit_status(
    argv: list[str], cwd: str | None, stdin: IO[bytes], stderr: IO[bytes]
) -> int:
    process = await asyncio.create_subprocess_exec(
        *argv,
        cwd=cwd,
        stdin=stdin,
        stdout=asyncio.subprocess.DEVNULL,
        stderr=stderr,
        start_new_session=True,
    )
    try:
        return await process.wait()
    except asyncio.CancelledError:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        await process.wait()
        raise


def _last_line(file: IO[bytes]) -> str:
    file.seek(max(file.seek(0, os.SEEK_END) - _TAIL_BYTES, 0))
    lines = redact(file.read().decode(errors="replace")).strip().splitlines()
    return shorten(harmless_line(lines[-1]), MAX_COMPLAINT) if lines else ""
