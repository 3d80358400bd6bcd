import asyncio
import shutil
import ssl
import subprocess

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


@pytest.fixture
async def secure_url(authority):
    async def answer(reader, writer):
        await reader.readuntil(b"\r\n\r\n")
        writer.write(b"HTTP/1.0 200 OK\r\n\r\n" + b"secure" * 100_000)
        writer.close()

    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(authority, authority.with_name("key.pem"))
    async with await asyncio.start_server(answer, "127.0.0.1", 0, ssl=context) as server:
        yield f"https://127.0.0.1:{server.sockets[0].getsockname()[1]}/"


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
