"""Record a release for the tests in this folder. Run it once a release, from the top folder:

python -m tests.released.record PATH_OF_A_CHECKOUT_OF_THE_RELEASE
"""

import contextlib
import gzip
import json
import sys
import tempfile
from pathlib import Path

from tests.support.site import Site


def live_through(shop):
    """Changes, an outage and repairs; then a proposal, kept pages and alerts, all waiting."""
    from tests.released.story import LAMPS, LATER, new_design, old_design

    site = shop.site
    site.serve("/hook", status=503)
    for page in (old_design(LAMPS), old_design(LATER)):
        site.serve("/repaired", page)
        site.serve("/asking", page)
        shop.run("check")
    site.serve("/repaired", "Back soon", status=503)
    shop.run("check repaired")
    site.serve("/repaired", new_design(LATER))
    for name in ("repaired", "examples", "mined"):
        shop.run(f"check {name}")
    for price in ("27.00", "25.00"):
        site.serve("/asking", new_design(LATER | {"Cedar Lamp": price}))
        shop.run("check asking")
    shop.run("pause resting")


def record(target):
    from islm_watch import api
    from tests.released import story

    shop = story.Shop(Site(), Path.cwd())
    live_through(shop)
    print(shop.run("status").stdout, shop.run("repairs list").stdout)
    shop.run("backup copy.db")
    shop.show_last_pages()
    fields = {"title": {"example": "Harbour Lantern"}, "price": {"example": "£129.00"}}
    learned = api.learn(story.old_design(story.LAMPS), url="https://lamps.example/", fields=fields)
    repaired, _ = api.repair(story.new_design(story.LATER), learned)
    answers = {line: shop.ask(line) for line in story.READING + story.WORKING}
    assert all(answers.values()), [line for line in answers if not answers[line]]
    files = {
        "watches.db": Path("copy.db").read_bytes(),
        "extractor.json": repaired.to_json().encode(),
        "answers.json": json.dumps(answers).encode(),
        "commands.json": json.dumps(story.command_line()).encode(),
    }
    target.mkdir(exist_ok=True)
    for name, content in files.items():
        (target / f"{name}.gz").write_bytes(gzip.compress(content, mtime=0))


if __name__ == "__main__":
    release = Path(sys.argv[1]).resolve()
    sys.path.insert(0, str(release))
    import islm_watch

    assert Path(islm_watch.__file__).is_relative_to(release)
    target = Path(__file__).with_name(islm_watch.__version__).resolve()
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        record(target)
