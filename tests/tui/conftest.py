import shutil
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import pytest

from islm_watch.config.load import load_config
from islm_watch.store.database import open_database
from islm_watch.store.records import current_records
from islm_watch.store.watches import get_watch
from islm_watch.tui.operations import Operations
from tests.tui.driver import dashboard
from tests.tui.scene import NOW, table_page, write_scene


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    """The working folder, so that no screen shows a path that differs from run to run."""
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.chdir(tmp_path)
    return Path()


@pytest.fixture(scope="session")
def scene_file(tmp_path_factory):
    path = tmp_path_factory.mktemp("scene") / "watches.db"
    write_scene(path)
    return path


@pytest.fixture
def on_scene(folder, scene_file):
    """Opens the dashboard on the fixed database, at the fixed time."""
    shutil.copy(scene_file, folder / "watches.db")
    return partial(dashboard, folder, now=lambda: NOW)


CONFIG = """\
# my watches
workers: 1
defaults: {{delay: 0s, robots: false}}
watches:
  shop:  # the one on the corner
    url: {url}
    repair: {repair}
    records: tbody tr
    fields:
      title: td a  # not the heading
      price: td + td
"""


class Shop:
    """A real watch on a real server, for tests that change things."""

    def __init__(self, folder, site):
        self.site, self.config, self.db = site, folder / "watches.yaml", folder / "watches.db"
        self.url = site.serve("/shop", table_page())
        self.operations = Operations(self.config, self.db)
        self.configure()

    def configure(self, repair="auto", more=""):
        self.config.write_text(CONFIG.format(url=self.url, repair=repair) + more)

    def check(self, *pages):
        for page in pages:
            self.site.serve("/shop", page)
            with ThreadPoolExecutor() as thread:  # a check runs an event loop of its own
                thread.submit(self.operations.check, [], print).result()

    def watch(self, name="shop"):
        return load_config(self.config).watch(name)

    def row(self, name="shop"):
        with open_database(self.db) as db:
            return get_watch(db, name)

    def records(self, name="shop"):
        with open_database(self.db) as db:
            return current_records(db, self.row(name).id)


@pytest.fixture
def shop(folder, site):
    return Shop(folder, site)
