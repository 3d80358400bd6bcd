import io
import time

from islm_watch.cli.output import Progress


class Terminal(io.StringIO):
    def isatty(self):
        return True


def test_the_line_shows_on_a_terminal_and_is_wiped_for_output_and_at_the_end(monkeypatch):
    monkeypatch.setattr("islm_watch.cli.output.DELAY", 0)
    monkeypatch.setattr("sys.stderr", screen := Terminal())
    with Progress("Checking", 4) as progress:
        progress.advance()
        deadline = time.monotonic() + 30
        while "1/4" not in screen.getvalue() and time.monotonic() < deadline:
            time.sleep(0.01)
        assert "Checking [######..................] 1/4" in screen.getvalue()
        with progress.hidden():
            assert screen.getvalue().endswith("\r\x1b[K")
    assert screen.getvalue().endswith("\r\x1b[K")
