import json
from html import escape

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from islm_watch.check.record_pages import read_page
from islm_watch.learn.across_pages import by_example, columns_of, find_fields, rule_for
from islm_watch.page.document import Document
from islm_watch.page.parse import parse
from islm_watch.rules.spec import FieldSpec

JOBS = [
    {"Location": "Leeds", "Salary": "£41,000", "Contract": "Permanent"},
    {"Salary": "£38,500", "Location": "Zürich"},
    {"Contract": "Six months", "Location": "Cardiff", "Salary": "£52,250"},
    {"Location": "Remote", "Contract": "Permanent", "Salary": "£47,000"},
]
PAIRS = {
    "definitions": ("<dl>{}</dl>", "<dt>{}</dt><dd>{}</dd>"),
    "wrapped definitions": ("<dl>{}</dl>", "<div><dt>\n {} </dt><dd><span>{}</span></dd></div>"),
    "header cells": ("<table>{}</table>", "<tr><th>{}</th><td>{}</td></tr>"),
    "plain cells": ("<table>{}</table>", "<tr><td>{}</td><td>{}</td></tr>"),
    "four cells a row": ("<table><tr>{}</table>", "<td>{}:</td><td>{}</td>"),
    "bold": ("<ul>{}</ul>", "<li><strong>{}:</strong> {}</li>"),
    "colon outside": ("<ul>{}</ul>", "<li><b>{}</b>: {}</li>"),
    "line breaks": ("<p>{}</p>", "<b>{}:</b> {}<br>"),
    "plain lines": ("<p>{}</p>", "{}: {}<br>"),
    "inline": ("<div>{}</div>", "<p>{}: {}</p>"),
    "text then element": ("<div>{}</div>", "<p>{}: <a href='/x'>{}</a></p>"),
    "after an icon": ("<ul>{}</ul>", "<li><i class='icon'></i> {}: {}</li>"),
    "spans": ("<div>{}</div>", "<div class='a b'><span class='c'>{}</span><span>{}</span></div>"),
    "headings": ("<aside>{}</aside>", "<h4>{}</h4><p>{}</p>"),
    "no-break space": ("<dl>{}</dl>", "<dt>{}&nbsp;:</dt><dd>{}</dd>"),
}


def page_of(number, content):
    similar = "".join(
        f"<li><a href='/job/{n}'>Job {n}</a><span>Posted {n + 2} days ago</span></li>"
        for n in range(number + 1, number + 4)
    )
    markup = f"""<html lang="en"><nav><a href="/">Jobs</a><span>Job {number}</span></nav>
    <main><h1>Job {number}</h1>{content}<p>Employer: Tern Ltd</p>
    <section><h2>Similar jobs</h2><ul>{similar}</ul></section></main>
    <footer><p>Served in: {number + 11} ms</p></footer>"""
    return parse(Document(f"https://example.org/job/{number}", markup.encode()))


def pages_in(design, jobs=JOBS):
    outer, pair = PAIRS[design]
    facts = ("".join(pair.format(k, escape(v)) for k, v in job.items()) for job in jobs)
    return [page_of(number, outer.format(text)) for number, text in enumerate(facts)]


def rows(pages, rules):
    return [read_page(page, rules).rows[0] for page in pages]


def found_on(pages, listed=None):
    listed = listed or [{} for _ in pages]
    return find_fields(pages, listed, list(listed[0]), None)


def shown_by(example, pages):
    column = by_example(example, list(map(columns_of, pages)))
    return [row["it"] for row in rows(pages, [rule_for(column, FieldSpec("it"), pages, None)])]


@pytest.mark.parametrize("design", PAIRS)
def test_what_varies_under_a_label_is_a_field_wherever_it_stands(design):
    pages = pages_in(design)
    names = ("Location", "Salary", "Contract")
    assert rows(pages, found_on(pages)) == [{n.lower(): job.get(n) for n in names} for job in JOBS]
    assert shown_by("Six months", pages) == [job.get("Contract") for job in JOBS]


def test_what_the_list_says_is_not_taken_again_and_no_name_is_taken_twice():
    listed = [{"pay": job["Salary"], "location": "somewhere"} for job in JOBS]
    assert {rule.name for rule in found_on(pages_in("bold"), listed)} == {
        "page_location",
        "contract",
    }


def test_structured_data_gives_fields_with_its_escapes_read():
    def stated(number, job):
        place = {"@type": "Place", "address": {"addressLocality": job["Location"]}}
        pay = {"currency": "GBP", "value": {"value": 40_000 + number, "unitText": "YEAR"}}
        thing = {"@type": "JobPosting", "title": f"Job {number}", "jobLocation": place}
        return (
            f"<script type='application/ld+json'>{json.dumps(thing | {'baseSalary': pay})}</script>"
        )

    pages = [page_of(number, stated(number, job)) for number, job in enumerate(JOBS)]
    rules = found_on(pages, [{"title": f"Job {number}"} for number in range(4)])
    assert rows(pages, rules)[1] == {"address_locality": "Zürich", "base_salary": "40001"}


def test_an_example_may_stand_in_a_sentence_or_begin_a_long_text():
    def text(number, job):
        return f"""<p>We pay {job["Salary"]} a year, and more.</p><div class="about">
        <p>Team {number} builds tide tables for harbours, and needs a hand with the numbers.</p>
        <p>You will work in {job["Location"]}.</p></div>"""

    pages = [page_of(number, text(number, job)) for number, job in enumerate(JOBS)]
    assert shown_by("£38,500", pages) == [job["Salary"] for job in JOBS]
    assert shown_by("Team 1 builds tide tables…", pages)[2].endswith("work in Cardiff.")
    [description] = found_on(pages)
    assert rows(pages, [description])[0]["description"].endswith("work in Leeds.")


def test_a_records_page_may_be_json():
    bodies = (json.dumps({"job": job | {"kind": "job"}}).encode() for job in JOBS)
    pages = [parse(Document("", body, "application/json")) for body in bodies]
    assert [row["salary"] for row in rows(pages, found_on(pages))] == [j["Salary"] for j in JOBS]


@settings(max_examples=40)
@given(st.sampled_from(list(PAIRS)), st.text("ab'\"<&[(: é", min_size=1, max_size=8))
def test_any_label_gives_rules_that_read_only_its_own_values(design, odd):
    jobs = [{escape(f"Pay{odd}"): job["Salary"]} for job in JOBS]
    pages = pages_in(design, jobs)
    for row, job in zip(rows(pages, found_on(pages)), JOBS, strict=True):
        assert all(value.endswith(job["Salary"]) for value in row.values())
