"""An edited record stays itself, and strangers are never paired."""

import json
from collections import Counter

import pytest

from tests.support.designs import Watched, books, kinds, page

JOBS = [
    {"title": book.title, "link": f"/job/{100 + book.number}", "town": book.town, "pay": book.cost}
    for book in books(8)
]
FIELDS = {"title": "a", "link": {"css": "a", "attr": "href"}, "town": "i", "pay": "b"}


def board(jobs, mark="job"):
    row = '<li class="{mark}"><a href="{link}">{title}</a> <i>{town}</i> <b>{pay}</b></li>'
    return page(f"<ul>{''.join(row.format(mark=mark, **job) for job in jobs)}</ul>")


def watch(jobs=JOBS, **settings):
    return Watched(board(jobs), records="li.job", fields=FIELDS, **settings)


def edited(jobs, place, **values):
    return [job | values if index == place else job for index, job in enumerate(jobs)]


@pytest.mark.parametrize(
    "key", [{}, {"key": "link"}, {"key": "title"}], ids=["chosen", "link", "title"]
)
@pytest.mark.parametrize(
    "edit",
    [
        {"title": "Something else entirely"},
        {"link": "/job/977"},
        {"link": "/job/977", "pay": "£30.00"},
    ],
    ids=["reworded", "renumbered", "renumbered and repriced"],
)
def test_an_edited_record_stays_itself(key, edit):
    jobs = watch(**key)
    keys = jobs.keys
    (change,) = jobs.sees(board(edited(JOBS, 3, **edit))).changes
    assert (change.kind, set(change.old), jobs.keys) == ("changed", set(edit), keys)


def test_records_that_share_a_key_are_told_apart_by_the_rest():
    shared = [job | {"link": "/apply"} for job in JOBS]
    jobs = watch(shared, key="link")
    newcomer = {"title": "Night porter", "link": "/apply", "town": "Ely", "pay": "£21.00"}
    outcome = jobs.sees(board([*edited(shared, 1, pay="£30.00")[:-1][::-1], newcomer]))
    told = {change.values["title"]: change.kind for change in outcome.changes}
    assert told == {
        JOBS[1]["title"]: "changed",
        "Night porter": "added",
        JOBS[-1]["title"]: "removed",
    }


def test_links_that_number_the_rows_do_not_outweigh_the_rest():
    def numbered(jobs):
        return [job | {"link": f"/row/{place}"} for place, job in enumerate(jobs)]

    newcomer = {"title": "Night porter", "town": "Ely", "pay": "£21.00"}
    outcome = watch(numbered(JOBS)).sees(board(numbered([newcomer, *JOBS])))
    assert [c.values["title"] for c in outcome.changes if c.kind == "added"] == ["Night porter"]
    assert {name for change in outcome.changes for name in change.old} == {"link"}


def test_a_name_that_leaves_at_one_end_and_enters_at_the_other_is_a_new_record():
    again = JOBS[-1] | {"link": "/job/300"}
    assert kinds(watch().sees(board([again, *JOBS[:-1]]))) == ["added", "removed"]


def test_a_name_that_recurs_is_not_taken_for_a_return():
    jobs = watch()
    jobs.sees(board(JOBS[1:]))
    assert kinds(jobs.sees(board([JOBS[0] | {"link": "/job/300"}, *JOBS[1:]]))) == ["added"]


@pytest.mark.parametrize("mark", ["job", "post"], ids=["steady", "with a repair"])
@pytest.mark.parametrize("title", ["Night porter", JOBS[3]["title"] + "s"], ids=["unlike", "alike"])
def test_a_stranger_in_the_same_place_is_not_paired(mark, title):
    outcome = watch().sees(board(edited(JOBS, 3, title=title, link="/job/977"), mark))
    assert kinds(outcome) == ["added", "removed"]


@pytest.mark.parametrize("name", ["ref", "sid", "pos"])
def test_a_parameter_that_names_the_item_is_part_of_its_key(name):
    named = [job | {"link": f"/job?{name}={place}"} for place, job in enumerate(JOBS)]
    jobs = watch(named[:-1], key="link")
    assert kinds(jobs.sees(board(named[1:]))) == ["added", "removed"]


def test_a_parameter_that_tracks_the_visit_is_not():
    def visit(mark):
        return [
            job | {"link": f"{job['link']}?ref={mark}&pos={place}"}
            for place, job in enumerate(JOBS)
        ]

    jobs = watch(visit("home"), key="link")
    jobs.sees(board(visit("mail")[1:]))
    assert kinds(jobs.sees(board(visit("feed")[::-1]))) == ["returned"]


def test_new_ids_for_all_are_no_news():
    def answer(jobs, seed):
        return json.dumps({"items": [{"id": f"{seed}-{n}", **job} for n, job in enumerate(jobs)]})

    outcome = Watched(answer(JOBS[1:], "a")).sees(answer(edited(JOBS, 2, town="Ely"), "b"))
    assert Counter(kinds(outcome)) == {"added": 1, "changed": 1}
    assert [change.old for change in outcome.changes if change.old] == [{"town": JOBS[2]["town"]}]


def test_new_ids_are_news_where_they_are_all_there_is_to_tell():
    def builds(number):
        channels = enumerate(["stable", "beta", "nightly"], number)
        return json.dumps({"items": [{"name": name, "id": f"b{n}"} for n, name in channels]})

    assert kinds(Watched(builds(10)).sees(builds(20))) == ["changed"] * 3


def test_a_rank_may_be_the_key():
    def chart(jobs):
        rows = (
            f"<li><span>{n}.</span> <a href='{j['link']}'>{j['title']}</a></li>"
            for n, j in enumerate(jobs, 1)
        )
        return page(f"<ol>{''.join(rows)}</ol>")

    (rank,) = (rule.name for rule in Watched(chart(JOBS)).extractor.rules.fields if rule.volatile)
    outcome = Watched(chart(JOBS), key=rank).sees(chart([JOBS[1], JOBS[0], *JOBS[2:]]))
    assert kinds(outcome) == ["changed"] * 2
