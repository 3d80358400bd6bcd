import gzip
from pathlib import Path

import pytest

from tests.released.story import Shop

RELEASES = sorted(path.parent for path in Path(__file__).parent.glob("*/watches.db.gz"))


@pytest.fixture(params=RELEASES, ids=lambda folder: folder.name)
def release(request):
    return request.param


@pytest.fixture
def recorded(release):
    """Reads a file that the release wrote."""
    return lambda name: gzip.decompress((release / f"{name}.gz").read_bytes())


@pytest.fixture
def shop(recorded, site, tmp_path, monkeypatch):
    """As the release left it."""
    monkeypatch.chdir(tmp_path)
    shop = Shop(site, tmp_path)
    shop.db.write_bytes(recorded("watches.db"))
    return shop
