"""What happens to the sample sites, scene by scene."""

from collections.abc import Callable
from typing import NamedTuple

from islm_watch.check.model import Status
from islm_watch.demo.sites import Flat, Job, Notice, Product, SampleSites


class Scene(NamedTuple):
    watch: str  # the one whose site changes
    narration: str  # what the site does; what islm-watch makes of it is read from the database
    change: Callable[[SampleSites], None]
    status: Status = "ok"  # what the story needs in order to go on

    def play(self, sites: SampleSites) -> None:
        with sites.changing():
            self.change(sites)


def _product(sites: SampleSites, name: str) -> Product:
    return next(product for product in sites.shop.items if product.name == name)


def _prices_move(sites: SampleSites) -> None:
    _product(sites, "Cedar Lamp").price = "74.00"
    _product(sites, "Merino Wool Throw").price = "169.00"
    _product(sites, "Cast Iron Skillet").in_stock = True
    sites.shop.items.sort(key=lambda product: product.name)


def _jobs_appear(sites: SampleSites) -> None:
    for job in sites.jobs.items:
        job.days_old += 1
    sites.jobs.items[:0] = [
        Job(4189, "Senior Python Developer", "Gannet Analytics", "Remote", 88_000, 0),
        Job(4185, "Machine Room Technician", "Coldwater Hosting", "Helsinki", 49_500, 0),
    ]


def _notice_appears(sites: SampleSites) -> None:
    sites.notices.items.insert(0, Notice(2324, "关于本周六延长开放至二十二时的通知", 0))


def _sale_begins(sites: SampleSites) -> None:
    _product(sites, "Cedar Lamp").price = "59.00"
    _product(sites, "Enamel Kettle").in_stock = False
    sites.shop.items.append(Product("Beech Bread Bin", "63.00"))


def _shop_closes(sites: SampleSites) -> None:
    sites.shop.design = "shop-maintenance"


def _shop_is_redesigned(sites: SampleSites) -> None:
    sites.shop.design = "shop-redesigned"


def _lamp_is_cheaper_still(sites: SampleSites) -> None:
    _product(sites, "Cedar Lamp").price = "39.00"


def _board_is_redesigned(sites: SampleSites) -> None:
    sites.jobs.design = "jobs-redesigned"


def _flat_appears(sites: SampleSites) -> None:
    sites.flats.items.insert(0, Flat(74, "Corner flat over the bakery", 980, 1_960, "cats only"))


def _flats_pages_are_redesigned(sites: SampleSites) -> None:
    sites.flats.item_design = "flat-redesigned"
    sites.flats.items.insert(0, Flat(77, "Boathouse with a mooring", 1_650, 3_300, "dogs welcome"))


WATCHES = ("shop", "jobs", "notices", "flats")
OPENING = "Four watches begin: by selectors, by one example, by a URL alone, and following links."
SCENES = (
    Scene(
        "shop", "The shop changes two prices, restocks a pan and sorts its rows anew.", _prices_move
    ),
    Scene("jobs", "Two jobs are posted, and every “1 day ago” becomes “2 days ago”.", _jobs_appear),
    Scene("notices", "The library's page, in the GBK encoding, gains a notice.", _notice_appears),
    Scene(
        "shop", "A sale begins: a lamp is reduced, a kettle sells out, a bin is new.", _sale_begins
    ),
    Scene(
        "shop", "The shop shows a maintenance page, with status 200.", _shop_closes, "unavailable"
    ),
    Scene(
        "shop",
        "It is back, redesigned: cards, and .price is now a monthly instalment.",
        _shop_is_redesigned,
        "repaired",
    ),
    Scene("shop", "In the new design, the lamp gets cheaper still.", _lamp_is_cheaper_still),
    Scene(
        "jobs",
        "The job board is redesigned too, and no longer shows salaries.",
        _board_is_redesigned,
        "degraded",
    ),
    Scene("flats", "A flat is to let. Its deposit is only on its own page.", _flat_appears),
    Scene(
        "flats",
        "Another comes, and the flats' own pages have a new layout and new labels.",
        _flats_pages_are_redesigned,
        "repaired",
    ),
)
