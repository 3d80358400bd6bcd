import pytest

from tests.daemon.running import Home


@pytest.fixture
def home(tmp_path):
    home = Home(tmp_path)
    yield home
    for process in home.started:
        process.kill_all()
        print(*process.lines[-40:], sep="")  # shown where the test fails
