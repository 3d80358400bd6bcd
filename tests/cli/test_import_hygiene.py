"""Quick commands stay quick only as long as they leave the heavy libraries alone."""

import subprocess
import sys

import pytest

from tests.support.lamp_shop import LampShop

SCREEN_AND_NETWORK = {"textual", "rich", "playwright", "httpx", "httpcore", "apprise", "celery"}
ON_DEMAND = {"apscheduler", "ruamel", "selectolax"}
PROGRAM = """
import atexit, sys
atexit.register(lambda: print(*sys.modules, file=sys.stderr))
from islm_watch.cli.main import main
main()
"""


def imported_by(shop, *arguments):
    command = [sys.executable, "-c", PROGRAM, "--config", shop.config_file, *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    modules = set(done.stderr.split())
    return modules | {name.partition(".")[0] for name in modules}


@pytest.fixture
def shop(site, tmp_path):
    shop = LampShop(site, tmp_path)
    shop.check_here()
    return shop


def test_help_imports_only_click(shop):
    heavy = SCREEN_AND_NETWORK | ON_DEMAND | {"msgspec", "lxml", "sqlite3", "yaml", "asyncio"}
    assert imported_by(shop, "--help") & heavy == set()


@pytest.mark.parametrize("command", ["status", "records lamps", "repairs", "rules lamps"])
def test_reading_imports_no_screen_browser_or_http_code(shop, command):
    unwanted = SCREEN_AND_NETWORK | ON_DEMAND | {"islm_watch.tui", "islm_watch.fetch.client"}
    assert imported_by(shop, *command.split()) & unwanted == set()


def test_checking_an_unchanged_page_loads_neither_the_core_nor_the_senders(shop):
    unwanted = ON_DEMAND | {"textual", "playwright", "apprise", "islm_watch.check.run"}
    assert imported_by(shop, "check") & unwanted == set()
