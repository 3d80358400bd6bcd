import gc
import os

import pytest
from hypothesis import settings

from islm_watch.service import pool
from tests.support.site import Site

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


def pytest_collection_finish():
    """Or each full collection walks every module and test again, which takes a tenth of the run."""
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.fixture(scope="session")
def spare_workers():
    spares = []
    yield spares
    for worker in spares:
        worker.stop()


@pytest.fixture(autouse=True)
def reused_workers(monkeypatch, spare_workers):
    """A closed pool hands its processes on to the next. Starting one costs more than most tests."""
    start = pool._Worker.start

    def hand_on(closed):
        spare_workers.extend(closed._idle)
        closed._idle.clear()

    monkeypatch.setattr(pool.Pool, "close", hand_on)
    monkeypatch.setattr(
        pool._Worker, "start", lambda: spare_workers.pop() if spare_workers else start()
    )


@pytest.fixture(autouse=True)
def isolated_environment(monkeypatch, tmp_path_factory):
    """No test reads the developer's watches or sends a request through a proxy."""
    for name in list(os.environ):
        if name.startswith("ISLM_WATCH_") or name.lower().endswith("_proxy"):
            monkeypatch.delenv(name)
    home = tmp_path_factory.getbasetemp() / "home"
    for name in ("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(name, str(home / name.lower()))


@pytest.fixture
def make_site():
    sites = []

    def make():
        sites.append(Site())
        return sites[-1]

    yield make
    for site in sites:
        site.close()


@pytest.fixture
def site(make_site):
    return make_site()


@pytest.fixture(autouse=True)
def forget_secrets(monkeypatch):
    """A process remembers its secrets, so one test's would be hidden in another's messages."""
    monkeypatch.setattr("islm_watch.config.secrets._known", {})
