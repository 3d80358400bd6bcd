import shutil
import socket
import subprocess

import pytest

from tests.daemon.running import until


class Broker:
    """A real Redis on a free loopback port, which keeps nothing over a restart."""

    def __init__(self, redis, folder):
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.url = f"redis://:open-sesame@127.0.0.1:{self.port}/0"
        self.client = redis.Redis.from_url(self.url)
        self._down, self._folder = redis.ConnectionError, folder
        self.start()

    def start(self):
        options = ["--bind", "127.0.0.1", "--port", str(self.port), "--save", ""]
        command = ["redis-server", *options, "--requirepass", "open-sesame"]
        self._process = subprocess.Popen(command, cwd=self._folder, stdout=subprocess.DEVNULL)
        until(self._answers)

    def kill(self):
        self.client.close()
        self._process.kill()
        self._process.wait()

    def orders(self):
        return self.client.keys("islm-watch:order:*")

    def _answers(self):
        try:
            return self.client.ping()
        except self._down:
            return False


@pytest.fixture
def broker(tmp_path):
    pytest.importorskip("celery", reason="the cluster extra is not installed")
    redis = pytest.importorskip("redis", reason="the cluster extra is not installed")
    if not shutil.which("redis-server"):
        pytest.skip("redis-server is not on PATH")
    broker = Broker(redis, tmp_path)
    yield broker
    broker.kill()


@pytest.fixture
def start_worker(home, broker):
    def start(**variables):
        return home.start("worker", "--broker", broker.url, "--concurrency", "1", **variables)

    return start
