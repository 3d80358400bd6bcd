import subprocess
import sys

import pytest

from islm_watch.config.names import free_name, name_for_url, slug
from islm_watch.config.paths import config_path, database_path


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_a_flag_beats_the_variable_which_beats_the_file_here(tmp_path, monkeypatch):
    (tmp_path / "watches.yaml").touch()
    assert (config_path(), database_path()) == (tmp_path / "watches.yaml", tmp_path / "watches.db")
    monkeypatch.setenv("ISLM_WATCH_CONFIG", "etc/a.yaml")
    assert (config_path(), database_path()) == (
        tmp_path / "etc/a.yaml",
        tmp_path / "etc/watches.db",
    )
    monkeypatch.setenv("ISLM_WATCH_DB", "b.db")
    assert (config_path("c.yaml"), database_path("c.yaml")) == (
        tmp_path / "c.yaml",
        tmp_path / "b.db",
    )
    assert database_path(None, "d.db") == tmp_path / "d.db"


@pytest.mark.skipif(sys.platform != "linux", reason="the folders are Linux's")
def test_the_users_config_has_its_database_in_the_data_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    assert config_path() == tmp_path / "config/islm-watch"
    assert database_path() == tmp_path / "data/islm-watch/watches.db"
    assert database_path("config/islm-watch/watches.yaml") == database_path()


def test_a_folders_database_is_in_it(tmp_path):
    (tmp_path / "watches.d").mkdir()
    assert database_path("watches.d") == tmp_path / "watches.d/watches.db"


def test_finding_the_database_imports_no_parser():
    code = "import sys, islm_watch.config.paths; print({'yaml', 'lxml'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_names_are_made_from_titles_and_urls():
    assert slug("Café: Prices & Stock!") == "café-prices-stock"
    assert name_for_url("https://me:pw@www.example.org:81/a/News.html?q=1") == "example.org-news"
    assert free_name("shop", ["Shop", "shop-2"]) == "shop-3"
