"""The manual's examples work, its links lead somewhere, and it leaves out no command or option."""

import re
import shlex
import shutil
import subprocess
import sys
from itertools import takewhile
from pathlib import Path

import click
import pytest
from click.testing import CliRunner

from islm_watch.cli.main import cli
from islm_watch.config.load import load_config

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FENCED = re.compile(r"(?ms)^```(\w*)\n(.*?)^```")
EVERYWHERE = {"--config", "--db"}


def blocks(*languages):
    return [
        pytest.param(code, id=f"{page.name}-{number}")
        for page in PAGES
        for number, (language, code) in enumerate(FENCED.findall(page.read_text("utf-8")), 1)
        if language in languages
    ]


def command_lines(code):
    """The arguments of each `islm-watch` in a block."""
    for line in re.findall(r"(?m)^(?:\$ |\w+=\S+ )?islm-watch\b(.*)", code.replace("\\\n", "")):
        yield list(takewhile(">".__ne__, shlex.split(line, comments=True)))


def commands(group=cli, path=()):
    context = click.Context(group)
    for name in group.list_commands(context):
        command = group.get_command(context, name)
        is_group = isinstance(command, click.Group)
        if not is_group or command.invoke_without_command:
            yield " ".join((*path, name)), command
        if is_group:
            yield from commands(command, (*path, name))


def documented_options():
    """By command, the options in its row of commands.md."""
    manual = (ROOT / "docs/commands.md").read_text("utf-8")
    shared = re.search(r"(?s)\| page options \|.*?\n\n", manual)[0]
    rows = re.findall(r"(?m)^\| `([a-z-]+(?: [a-z]+)?)[^`]*` \|.*? \|(.*)\|$", manual)
    return {
        name: set(re.findall(r"`(--[a-z-]+)", options.replace("page options", shared)))
        for name, options in rows
    }


def prose(page):
    return FENCED.sub("", page.read_text("utf-8"))


def links(page):
    for target in re.findall(r"\]\(([^)\s]+)\)", prose(page)):
        if "://" not in target:
            file, _, anchor = target.partition("#")
            yield (page.parent / file).resolve() if file else page, anchor


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.fixture
def checkout(tmp_path, monkeypatch):
    for folder in ("samples", "config"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    (tmp_path / "watches.yaml").touch()
    monkeypatch.chdir(tmp_path)


def test_every_command_is_documented_with_exactly_its_options():
    documented = documented_options()
    actual = {
        name: {
            max(option.opts, key=len)
            for option in command.params
            if isinstance(option, click.Option) and not option.hidden
        }
        - EVERYWHERE
        for name, command in commands()
    }
    assert {name: documented.get(name) for name in actual} == actual


def test_every_command_and_option_has_help():
    for name, command in commands():
        options = [o for o in command.params if isinstance(o, click.Option) and not o.hidden]
        assert command.help and all(option.help for option in options), name


@pytest.mark.parametrize("code", blocks("yaml"))
def test_a_config_example_loads(code, tmp_path):
    (tmp_path / "watches.yaml").write_text(code, "utf-8")
    assert bool(load_config(tmp_path / "watches.yaml").watches) == ("watches:" in code)


@pytest.mark.parametrize("code", blocks("python"))
def test_a_python_example_runs(code, checkout):
    done = subprocess.run([sys.executable, "-"], input=code.encode(), capture_output=True)
    assert done.returncode == 0, done.stderr.decode()


@pytest.mark.parametrize("code", blocks("console"))
def test_a_console_example_runs_on_the_samples(code, checkout):
    results = [
        CliRunner().invoke(cli, words, catch_exceptions=False) for words in command_lines(code)
    ]
    assert {result.exit_code for result in results} == {0}, [result.output for result in results]


@pytest.mark.parametrize("code", [b for b in blocks("sh") if any(command_lines(b.values[0]))])
def test_a_shell_example_names_real_commands_and_options(code):
    for words in command_lines(code):
        command = cli
        while command:
            _, rest, _ = command.make_parser(click.Context(command)).parse_args(words)
            if not (rest and isinstance(command, click.Group)):
                break
            _, command, words = command.resolve_command(click.Context(command), rest)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_no_link_is_dead(page):
    for target, anchor in links(page):
        assert target.exists()
        assert not anchor or anchor in anchors(target)


def test_the_readme_leads_to_every_page():
    assert set(PAGES[1:]) <= {target for target, _ in links(PAGES[0])}
