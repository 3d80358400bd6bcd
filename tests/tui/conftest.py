import shutil
from functools import partial
from pathlib import Path

import pytest

from tests.tui.driver import dashboard
from tests.tui.scene import NOW, write_scene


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
