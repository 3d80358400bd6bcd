"""Write this release's database for `test_released.py`. Run it once a release, from the top folder:

python -m tests.store.released.make
"""

import gzip
import tempfile
from pathlib import Path

from islm_watch import __version__
from islm_watch.store.backup import back_up
from islm_watch.store.database import open_database
from tests.support.lamp_shop import LAMPS, MAINTENANCE, LampShop, new_design, old_design, without
from tests.support.site import Site

CHEAPER = without(LAMPS, "Linen Shade") | {"Cedar Lamp": "29.90", "竹の灯": "44.00"}


def placed(page):
    """So that links do not depend on the port that the shop happens to have."""
    return page.replace("<title>", '<base href="https://lamps.example/"><title>')


def awaiting_approval(price):
    return placed(new_design(CHEAPER | {"Cedar Lamp": price})).replace("article", "div")


def live_through(shop):
    """Changes, an outage and a repair; then a proposal, kept pages and alerts, all waiting."""
    notify = f"notify: [{{webhook: '{shop.site.origin}/hook'}}]"
    repaired = [old_design(), old_design(CHEAPER), MAINTENANCE, new_design(CHEAPER)]
    waiting = [awaiting_approval(price) for price in ("27.00", "25.00")]
    for mode, pages in (("auto", map(placed, repaired)), ("ask", waiting)):
        shop.configure(notify, f"repair: {mode}")
        for page in pages:
            shop.show(page)
            print(shop.check_here().status)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        shop, copy = LampShop(Site(), Path(folder)), Path(folder, "copy.db")
        live_through(shop)
        with open_database(shop.db_file) as db:
            back_up(db, copy)
        target = Path(__file__).with_name(f"{__version__}.db.gz")
        target.write_bytes(gzip.compress(copy.read_bytes(), mtime=0))
