import shutil
import subprocess

import pytest
from click.testing import CliRunner

from islm_watch.cli.main import cli


def unit(config, *after):
    arguments = ["--config", str(config), "daemon", "--listen", "9090", "unit", *after]
    result = CliRunner().invoke(cli, arguments)
    assert result.exit_code == 0, result.output
    return result.stdout


def test_the_unit_names_the_places_and_the_options(tmp_path):
    text = unit(tmp_path / "100% $mine" / "watches.yaml")
    assert f'--config "{tmp_path}/100%% $$mine/watches.yaml"' in text
    assert f'--db "{tmp_path}/100%% $$mine/watches.db" --listen 9090\n' in text
    assert "User=" not in text
    assert "User=" in unit(tmp_path, "--system")


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd is not installed")
def test_systemd_accepts_the_unit(tmp_path):
    file = tmp_path / "islm-watch.service"
    file.write_text(unit(tmp_path / "my watches" / "watches.yaml", "--system"))
    result = subprocess.run(["systemd-analyze", "verify", file], capture_output=True, text=True)
    assert result.returncode == 0
    assert file.name not in result.stderr
