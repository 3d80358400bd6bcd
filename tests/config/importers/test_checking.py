"""An imported watch works as it is."""

import json
import subprocess
import sys

ITEMS = ["Cedar Lamp", "Enamel Kettle", "Linen Apron", "Brass Clock", "Oak Table"]
STOCK = "".join(f"<li><a href=/{item[0]}>{item}</a> <b>${len(item)}.50</b>" for item in ITEMS)
OTHER = "".join(f"<li><a href=/{n}>Another story, number {n} of many</a>" for n in range(20))
PAGE = f"""<html><body><ul id=other>{OTHER}</ul><ul id=stock>{STOCK}</ul>
<div id=hours><p>Open from nine to five.</p><span class=clock>12:03</span></div>
</body></html>"""


def test_a_region_gives_its_list_or_else_its_text(site, write, run_import, config_file):
    url = site.serve("/", PAGE)
    jobs = [
        {"name": "stock", "url": url, "filter": "element-by-id:stock,html2text"},
        {
            "name": "hours",
            "url": url,
            "headers": {"X-Team": "a"},
            "filter": [{"css": {"selector": "#hours", "exclude": ".clock"}}],
        },
    ]
    run_import(write("\n---\n".join(map(json.dumps, jobs)), "urls.yaml"))
    command = [sys.executable, "-m", "islm_watch", "check", "--json", "--config", config_file]
    stock, hours = map(json.loads, subprocess.check_output(command).splitlines())
    assert [record["raw"]["title"] for record in stock["records"]] == ITEMS
    assert [record["raw"] for record in hours["records"]] == [{"text": "Open from nine to five."}]
    assert {request.headers.get("x-team") for request in site.requests_to("/")} == {None, "a"}
