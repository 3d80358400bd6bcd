"""A fixed database for the dashboard, written directly, so that no tuning of the core moves it."""

from datetime import UTC, datetime, timedelta
from decimal import Decimal

from islm_watch.page.document import Document
from islm_watch.repair.model import BlockMatch, ColumnChoice, FieldEvidence, Repair
from islm_watch.rules.tree import FieldRule, RuleTree
from islm_watch.serial import to_json
from islm_watch.store.database import open_database, stamp
from islm_watch.store.pages import digest_of, save_page
from islm_watch.verify.model import FieldProfile, Finding, Profile, Verdict

NOW = datetime(2026, 3, 2, 12, 0, tzinfo=UTC)
HOSTILE = "[/b] [@click=app.quit]sale[/] \x1b[2J\x1b]0;owned\x07 [sold out]"

GOODS = {
    "Cedar Lamp": "39.00",
    "Enamel Kettle": "42.50",
    "Linen Apron": "28.00",
    "Merino Throw": "169.00",
    "Oak Stool": "95.00",
    "Beech Bread Bin": "63.00",
}
NOTICES = ["关于本周六延长开放的通知", "Reading room 二楼 closed", "新书通报（三月）"]


def shop_rules(records, title, price):
    link = FieldRule("link", ".//a/@href", "url")
    fields = (FieldRule("title", title, "text"), FieldRule("price", price, "price"), link)
    return RuleTree(records, fields, ("link",))


TABLE_RULES = shop_rules("//table/tbody/tr", "./td[1]/a", "./td[2]")
CARD_RULES = shop_rules("//div[@class='card']", "./h3/a", "./p/b")
TITLE_RULES = RuleTree("//li", (FieldRule("title", ".", "text"),), ("title",))

REPAIR = Repair(
    state="applied",
    cause="the records selector matches nothing; it matched 6 before",
    summary="the list moved from a table to cards",
    from_version=1,
    old_rules=TABLE_RULES,
    new_rules=CARD_RULES,
    source="wave",
    record_count=6,
    fields=[
        FieldEvidence(
            "title",
            "moved",
            [*GOODS][:2],
            [*GOODS][:2],
            0.97,
            0.61,
            ["5 of 5 known values are here"],
        ),
        FieldEvidence(
            "price",
            "moved",
            ["$59.00", "$42.50"],
            ["$39.00", "$42.50"],
            0.84,
            0.33,
            ["4 of 5 known values are here", "they are prices, as before"],
            [ColumnChoice("./p/i", None, ["$3.25", "$3.54"], 0.11)],
        ),
    ],
    blocks=[
        BlockMatch("partial", {"title": "Cedar Lamp", "price": "$39.00"}, True),
        BlockMatch("partial", {"title": "Beech Bread Bin", "price": "$63.00"}, False),
    ],
    confidence=0.82,
)
PROPOSAL = Repair(
    state="pending",
    cause="title: the values were links, and now none is",
    summary="title may have moved to the heading",
    from_version=1,
    old_rules=TITLE_RULES,
    new_rules=RuleTree("//li", (FieldRule("title", "./h2", "text"),), ("title",)),
    source="semantic blocks",
    record_count=1,
    fields=[
        FieldEvidence(
            "title",
            "unsure",
            [HOSTILE],
            ["Archivist"],
            0.52,
            0.03,
            [HOSTILE],
            [
                ColumnChoice("./p", None, ["Town library"], 0.41),
                ColumnChoice("./i", None, [HOSTILE], 0.004),
            ],
        )
    ],
    blocks=[BlockMatch("full", {"title": HOSTILE}, False)],
    doubts=["two columns fit title almost equally well"],
    confidence=0.52,
)
PRICES = FieldProfile(
    annotation="Price",
    kinds={"price": 1.0},
    fill=1.0,
    unique=1.0,
    length=6,
    characters={"digits": 0.68, "punctuation": 0.32},
    patterns={"$9.9": 1.0},
    low=28,
    high=189,
)
INSTALMENTS = FieldProfile(
    annotation="Monthly",
    kinds={"price": 0.5, "text": 0.5},
    fill=1.0,
    unique=0.83,
    length=9,
    characters={"digits": 0.4, "punctuation": 0.3, "letters": 0.3},
    patterns={"$9.9": 0.5, "$9.9/a": 0.5},
    low=2.33,
    high=14.08,
)
TITLES = FieldProfile(hyperlink=1.0, kinds={"text": 1.0}, fill=1.0, unique=1.0, length=12)
PROFILE = Profile(40, 6, {"title": TITLES, "price": PRICES})
VERDICT = Verdict(
    [Finding("price", "annotation", "the label of price was “Price” and is now “Monthly”")],
    Profile(1, 6, {"title": TITLES, "price": INSTALMENTS}),
)


def page(main):
    menu = "".join(f"<li><a href='/{word}'>{word}</a></li>" for word in ("Home", "Sale", "Help"))
    return (
        f"<html><body><header><nav><ul>{menu}</ul></nav></header><main><h1>Goods</h1>{main}</main>"
        "<footer><p>Open daily</p></footer></body></html>"
    )


def table_page(goods=GOODS):
    rows = "".join(
        f"<tr><td><a href='/{slug(name)}'>{name}</a></td><td>${price}</td></tr>"
        for name, price in goods.items()
    )
    return page(f"<table><tbody>{rows}</tbody></table>")


def cards_page(goods=GOODS):
    cards = "".join(
        f"<div class='card'>{'<span><img></span>' * (number == 2)}"
        f"<h3><a href='/{slug(name)}'>{name}</a></h3>"
        f"<p><b>${price}</b> <i>${Decimal(price) / 12:.2f}</i></p></div>"
        for number, (name, price) in enumerate(goods.items())
    )
    return page(f"<section>{cards}</section>")


def slug(name):
    return name.lower().replace(" ", "-")


def ago(**span):
    return stamp(NOW - timedelta(**span))


def insert(db, table, **columns):
    marks = ", ".join("?" * len(columns))
    query = f"INSERT INTO {table} ({', '.join(columns)}) VALUES ({marks})"
    return db.execute(query, list(columns.values())).lastrowid


def add_watch(db, name, rules=None, version=1, **columns):
    if rules:
        columns = {"checked_at": ago(minutes=2), "trusted_at": ago(minutes=2), **columns}
        columns["rule_version"] = version
    watch = insert(db, "watches", name=name, url=f"http://127.0.0.1:9/{name}", **columns)
    if rules:
        add_rules(db, watch, version, rules)
    return watch


def add_rules(db, watch, number, rules):
    origin = {"origin": "selectors", "spec_digest": "", "created_at": ago(days=9)}
    insert(db, "rule_versions", watch_id=watch, number=number, rules=to_json(rules), **origin)


def add_record(db, watch, position, raw, values=None, **columns):
    data = {"data": to_json(values or raw), "raw": to_json(raw), "first_run": 1}
    columns = {"first_seen": ago(days=9), "position": position, **data, **columns}
    insert(db, "records", watch_id=watch, key=raw["title"], **columns)


def add_change(db, watch, at, kind, raw, values=None, old=None, old_raw=None):
    texts = {"data": values or raw, "raw": raw, "old": old or {}, "old_raw": old_raw or {}}
    columns = {name: to_json(value) for name, value in texts.items()}
    insert(db, "changes", watch_id=watch, run=1, at=at, kind=kind, key=raw["title"], **columns)
    db.execute("UPDATE watches SET changed_at = ? WHERE id = ?", [at, watch])


def add_repair(db, watch, at, repair, **columns):
    columns |= {"state": repair.state, "summary": repair.summary, "repair": to_json(repair)}
    return insert(db, "repairs", watch_id=watch, at=at, from_version=1, fingerprint="", **columns)


def add_page(db, watch, html):
    documents = [Document("http://127.0.0.1:9/shop", html.encode(), "text/html")]
    return save_page(db, watch, documents, digest_of(documents), ago(hours=3))


def product(name, price):
    raw = {"title": name, "price": f"${price}", "link": f"http://127.0.0.1:9/{slug(name)}"}
    return raw, raw | {"price": Decimal(price), "price_currency": "USD"}


def write_scene(path):
    with open_database(path) as db, db.transaction():
        _shop(db)
        _notices(db)
        _jobs(db)
        add_watch(db, "tides", TITLE_RULES, status="ok", paused=1, recent="ooooo")
        add_watch(db, "zines")


def _shop(db):
    columns = {"reason": REPAIR.summary, "record_count": 6, "recent": "oocooocoooouuocr"}
    shop = add_watch(db, "shop", CARD_RULES, 2, status="repaired", tags='["home"]', **columns)
    add_rules(db, shop, 1, TABLE_RULES)
    for position, (name, price) in enumerate(GOODS.items(), 1):
        first = to_json(product(name, "89.00")[1]) if name == "Cedar Lamp" else None
        add_record(db, shop, position, *product(name, price), first_data=first)
    add_record(db, shop, None, *product("Tin Mug", "9.00"), gone_at=ago(days=2))
    _reprice(db, shop, ago(days=6), "89.00", "74.00")
    _reprice(db, shop, ago(days=4), "74.00", "79.00")
    add_change(db, shop, ago(days=2), "removed", *product("Tin Mug", "9.00"))
    _reprice(db, shop, ago(days=2), "79.00", "59.00")
    add_change(db, shop, ago(hours=3), "added", *product("Beech Bread Bin", "63.00"))
    _reprice(db, shop, ago(hours=3), "59.00", "39.00")
    before, after = add_page(db, shop, table_page()), add_page(db, shop, cards_page())
    insert(db, "sightings", watch_id=shop, good_page=after)
    evidence = {"page_before": before, "page_after": after, "verdict": to_json(VERDICT)}
    add_repair(db, shop, ago(hours=3), REPAIR, to_version=2, **evidence)
    insert(db, "profiles", watch_id=shop, version=1, profile=to_json(PROFILE))
    insert(db, "verdicts", watch_id=shop, verdict=to_json(VERDICT))


def _reprice(db, shop, at, old, new):
    before = {"price": Decimal(old)}, {"price": f"${old}"}
    add_change(db, shop, at, "changed", *product("Cedar Lamp", new), *before)


def _notices(db):
    rules = RuleTree("//li", (*TITLE_RULES.fields, FieldRule("日期", "./time", "date")), ("title",))
    notices = add_watch(db, "notices", rules, status="ok", record_count=3, recent="o" * 25 + "c")
    for position, title in enumerate(NOTICES, 1):
        add_record(db, notices, position, {"title": title, "日期": f"2026-03-0{position}"})
    add_change(db, notices, ago(minutes=40), "added", {"title": NOTICES[0], "日期": "2026-03-01"})


def _jobs(db):
    columns = {"reason": PROPOSAL.cause, "record_count": 1, "recent": "oocobb", "failures": 2}
    jobs = add_watch(db, "jobs", TITLE_RULES, status="broken", **columns)
    add_record(db, jobs, 1, {"title": HOSTILE})
    add_change(db, jobs, ago(minutes=30), "added", {"title": HOSTILE})
    after = add_page(db, jobs, "<ul><li><h2>Archivist</h2><p>Town library</p></li></ul>")
    insert(db, "backlog", watch_id=jobs, page_id=after, fetched_at=ago(minutes=5))
    pending = add_repair(db, jobs, ago(minutes=5), PROPOSAL, page_after=after)
    db.execute("UPDATE watches SET pending_repair = ? WHERE id = ?", [pending, jobs])
