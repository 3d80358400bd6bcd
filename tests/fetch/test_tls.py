import asyncio
import shutil
import ssl
import subprocess
from contextlib import asynccontextmanager

import h2.config
import h2.connection
import h2.events
import pytest

pytestmark = pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl for a test CA")


@pytest.fixture(scope="module")
def authority(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tls")
    command = (
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 "
        "-keyout key.pem -out ca.pem -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    )
    subprocess.run(command.split(), cwd=folder, check=True, capture_output=True)
    return folder / "ca.pem"


async def answer_plainly(reader, writer):
    await reader.readuntil(b"\r\n\r\n")
    writer.write(b"HTTP/1.0 200 OK\r\n\r\n" + b"secure" * 100_000)
    writer.close()


@asynccontextmanager
async def served(certificate, answer, protocol="http/1.1"):
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(certificate, certificate.with_name("key.pem"))
    context.set_alpn_protocols([protocol])
    async with await asyncio.start_server(answer, "127.0.0.1", 0, ssl=context) as server:
        yield f"https://127.0.0.1:{server.sockets[0].getsockname()[1]}/"


@pytest.fixture
async def secure_url(authority):
    async with served(authority, answer_plainly) as url:
        yield url


async def test_a_private_authority_is_trusted_only_when_named(secure_url, authority, get):
    assert (await get(secure_url, verify=str(authority))).documents[0].body == b"secure" * 100_000
    assert "certificate is not trusted" in (await get(secure_url)).reason
    assert (await get(secure_url, verify=False)).documents


async def test_the_certificate_must_name_the_host(secure_url, authority, get):
    result = await get(secure_url.replace("127.0.0.1", "localhost"), verify=str(authority))
    assert "mismatch" in result.reason


async def test_a_wrong_ca_file_is_named(secure_url, authority, get):
    for name, cause in (("missing.pem", "No such file"), ("key.pem", "no PEM certificate")):
        result = await get(secure_url, verify=str(authority.with_name(name)))
        assert name in result.reason and cause in result.reason


async def test_https_goes_through_a_proxys_tunnel(secure_url, authority, get):
    tunnels = []

    async def pipe(reader, writer):
        while data := await reader.read(65536):
            writer.write(data)
        writer.close()

    async def tunnel(reader, writer):
        tunnels.append((await reader.readuntil(b"\r\n\r\n")).split()[1].decode())
        far_reader, far_writer = await asyncio.open_connection(*tunnels[-1].split(":"))
        writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
        await asyncio.gather(pipe(reader, far_writer), pipe(far_reader, writer))

    async with await asyncio.start_server(tunnel, "127.0.0.1", 0) as server:
        proxy = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        result = await get(secure_url, verify=str(authority), proxy=proxy, robots=False)
    assert result.documents[0].body.startswith(b"secure")
    assert [f"https://{peer}/" for peer in tunnels] == [secure_url]


async def test_a_plain_openssl_authority_may_sign_the_certificate(tmp_path, get):
    """Such a CA has no key usage, which the strict checks of Python 3.13 demand."""
    new_key = "-newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes"
    (tmp_path / "names").write_text("subjectAltName=IP:127.0.0.1")
    for command in (
        f"req -x509 {new_key} -keyout ca.key -out ca.pem -subj /CN=authority",
        f"req {new_key} -keyout key.pem -out site.csr -subj /CN=site",
        "x509 -req -in site.csr -CA ca.pem -CAkey ca.key -set_serial 1 -extfile names "
        "-out site.pem",
    ):
        subprocess.run(["openssl", *command.split()], cwd=tmp_path, check=True, capture_output=True)
    async with served(tmp_path / "site.pem", answer_plainly) as url:
        assert (await get(url, verify=str(tmp_path / "ca.pem"))).documents


async def answer_in_http2(reader, writer):
    connection = h2.connection.H2Connection(h2.config.H2Configuration(client_side=False))
    connection.initiate_connection()
    while data := await reader.read(65536):
        for event in connection.receive_data(data):
            if isinstance(event, h2.events.RequestReceived):
                is_whole = dict(event.headers)[b":path"] != b"/cut"
                connection.send_headers(event.stream_id, [(":status", "200")])
                connection.send_data(event.stream_id, b"stream %d" % event.stream_id, is_whole)
                if not is_whole:
                    connection.reset_stream(event.stream_id, 2)
        writer.write(connection.data_to_send())
    writer.close()


async def test_http2_is_spoken_on_one_connection_and_a_reset_stream_is_no_page(authority, get):
    async with served(authority, answer_in_http2, "h2") as url:
        for body in (b"stream 1", b"stream 3"):
            assert (await get(url, verify=False, robots=False)).documents[0].body == body
        assert "cut off" in (await get(url + "cut", verify=False, robots=False)).reason
