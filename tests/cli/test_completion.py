import os
import shutil
import subprocess
import sysconfig

import pytest
from click.shell_completion import ShellComplete
from click.testing import CliRunner

from islm_watch.cli.main import cli

SCRIPTS = {
    "bash": """eval "$(islm-watch completion bash)"; COMP_WORDS=(islm-watch check bo); COMP_CWORD=2
        _islm_watch_completion islm-watch; echo "${COMPREPLY[@]}" """,
    "zsh": """compdef() { :; }; compadd() { echo $completions; }
        eval "$(islm-watch completion zsh)"; words=(islm-watch check bo); CURRENT=3
        _islm_watch_completion; true""",
    "fish": "islm-watch completion fish | source; complete --do-complete 'islm-watch check bo'",
}


@pytest.fixture(autouse=True)
def config(tmp_path, monkeypatch):
    (tmp_path / "watches.yaml").write_text("watches: {books: a.html, boots: b.html, jobs: c.html}")
    (tmp_path / "other.yaml").write_text("watches: {lamps: a.html}")
    (tmp_path / "faulty.yaml").write_text("watches: [")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("ch", "check changes"),
        ("records ", "books boots jobs"),
        ("check jobs BO", "books boots"),
        ("--config other.yaml rules ", "lamps"),
        ("pause --config other.yaml ", "lamps"),
        ("--config faulty.yaml check ", ""),
        ("repairs ap", "approve"),
        ("repairs list j", "jobs"),
        ("changes --format j", "json jsonl"),
        ("check --q", "--quiet"),
        ("nonsense zz", ""),
    ],
)
def test_what_is_offered(typed, offered, tmp_path):
    *words, last = typed.split(" ")
    items = ShellComplete(cli, {}, "islm-watch", "").get_completions(words, last)
    assert [item.value for item in items] == offered.split()
    assert not (tmp_path / "watches.db").exists()


@pytest.mark.parametrize("shell", SCRIPTS)
def test_a_real_shell_completes_watch_names(shell, monkeypatch):
    if not shutil.which(shell):
        pytest.skip(f"{shell} is not installed")
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
    done = subprocess.run([shell, "-c", SCRIPTS[shell]], capture_output=True, text=True)
    assert done.stdout.split() == ["books", "boots"], done.stderr


@pytest.mark.parametrize(
    ("typed", "advice"), [("chekc", "'check'"), ("list", "'status'"), ("http://a.test", "add URL")]
)
def test_an_unknown_command_gets_advice(typed, advice):
    result = CliRunner().invoke(cli, [typed])
    assert (result.exit_code, advice in result.stderr) == (2, True)
