import pytest

from islm_watch.service.checks import Checker
from islm_watch.service.pool import Pool
from islm_watch.service.watches import sync
from islm_watch.store.database import open_database
from tests.support.lamp_shop import LampShop
from tests.support.timeline import Timeline


@pytest.fixture(scope="session")
def shared_pool():
    """Starting a worker takes longer than most of these tests."""
    pool = Pool(1)
    yield pool
    pool.close()


@pytest.fixture
def shop(site, tmp_path):
    return LampShop(site, tmp_path)


@pytest.fixture
def db(shop):
    with open_database(shop.db_file) as db:
        sync(db, shop.config)
        yield db


@pytest.fixture
async def checker(db, shared_pool):
    async with Checker(db, pool=shared_pool) as checker:
        yield checker


@pytest.fixture
def check(shop, checker):
    async def check(page=None, **how):
        if page is not None:
            shop.show(page, **how)
        return await checker.check(shop.config.watch("lamps"))

    return check


@pytest.fixture
def line(site, tmp_path):
    return Timeline(site, tmp_path)
