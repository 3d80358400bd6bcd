import pytest
from click.testing import CliRunner

from islm_watch.cli.config import import_watches
from islm_watch.config.load import load_config


@pytest.fixture
def config_file(tmp_path):
    return tmp_path / "ours" / "watches.yaml"


@pytest.fixture
def run_import(config_file):
    """Gives what was printed, and the watches that the config then has."""

    def run_import(path, *options):
        arguments = [str(path), "--config", str(config_file), *options]
        result = CliRunner().invoke(import_watches, arguments, catch_exceptions=False)
        return result.stdout, load_config(config_file, missing_ok=True).watches

    return run_import
