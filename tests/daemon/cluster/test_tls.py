"""Both clients of a `rediss://` broker check its certificate."""

import shutil
import socket
import subprocess
from contextlib import suppress

import pytest

from islm_watch.daemon.cluster.broker import broker_url
from tests.daemon.running import until

pytest.importorskip("celery", reason="the cluster extra is not installed")
pytestmark = pytest.mark.skipif(
    not (shutil.which("openssl") and shutil.which("redis-server")), reason="needs openssl and Redis"
)


def is_listening(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return True


@pytest.fixture
def serve(tmp_path):
    """Starts a Redis whose self-signed certificate is for that address."""
    started = []

    def serve(address):
        make = (
            "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 "
            f"-subj /CN=broker -addext subjectAltName=IP:{address} -keyout key.pem -out cert.pem"
        )
        subprocess.run(make.split(), cwd=tmp_path, check=True, capture_output=True)
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        command = (
            f"redis-server --bind 127.0.0.1 --port 0 --tls-port {port} --tls-auth-clients no "
            "--tls-cert-file cert.pem --tls-key-file key.pem"
        )
        started.append(subprocess.Popen(command.split(), cwd=tmp_path, stdout=subprocess.DEVNULL))
        until(lambda: is_listening(port))
        return f"rediss://127.0.0.1:{port}/0"

    yield serve
    for process in started:
        process.kill()
        process.wait()


def through_celery(url):
    from islm_watch.daemon.cluster.wire import celery_app

    with celery_app(url) as app, app.connection_for_write() as connection:
        connection.connect()


def through_redis(url):
    from islm_watch.daemon.cluster.wire import connect

    with connect(url) as client:
        client.ping()


@pytest.mark.parametrize("reach", [through_celery, through_redis])
def test_only_a_trusted_certificate_is_taken(serve, tmp_path, reach):
    url = serve("127.0.0.1")
    with pytest.raises(Exception, match="CERTIFICATE_VERIFY_FAILED"):
        reach(broker_url(url))
    reach(broker_url(f"{url}?ssl_ca_certs={tmp_path / 'cert.pem'}"))


@pytest.mark.parametrize("reach", [through_celery, through_redis])
def test_it_must_be_for_that_host(serve, tmp_path, reach):
    with pytest.raises(Exception, match="mismatch"):
        reach(broker_url(f"{serve('127.0.0.2')}?ssl_ca_certs={tmp_path / 'cert.pem'}"))
