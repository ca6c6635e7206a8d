"""The viewer's pages, ratings and freshness on the emulator, read through a writer's own role."""

import re

import pytest

from evalmart import Dataset, warehouses
from evalmart.viewer import freshness
from evalmart.viewer.addresses import link
from tests.browsing import client, crawl, each, fields, inputs, text_of
from tests.snowflake.accounts import new_account
from tests.warehouse.scored_runs import label, run
from tests.workspace import build, enter, root, workspace

SPOKEN = [{"language": "de"}] * 3 + [{"language": "en"}] * 3
CONTEXT = {"session.id": "s1", "~span_type": "record_root"}
EVENTS = [
    *run("support", "old", [[1, 1]] * 6, columns=SPOKEN),
    *run("support", "new", [[0, 1], [1, 1], [1, 0], [1, 1], [0, 0], [None, None]], columns=SPOKEN),
    *(label(f"support/new/{number}/0", "billing") for number in range(5)),
    *(root(f"turn{n}", attributes=CONTEXT, app_name="support", start_ms=n) for n in (1, 2)),
    *run("payroll", "secret", [1]),
]
SETTINGS = {
    "carry": ["language"],
    "segments": ["language"],
    "gates": [{"app_name": "support", "metric": "quality", "min_score": 0.9}],
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    with workspace(tmp_path_factory.mktemp("viewer"), **SETTINGS) as used, new_account(used):
        warehouses.connect("builder").append(EVENTS)
        build()
        yield used


@pytest.fixture
def viewer(folder, monkeypatch):
    enter(monkeypatch, folder)
    return client(warehouses.connect("writer"))


def test_every_page_opens_and_shows_only_what_the_role_may_see(viewer):
    starts = [
        *("/", "/compare?baseline=support/new&candidate=support/old", "/sessions/s1"),
        *("/runs/support/new?q=boom&sort=worst", "/monitoring?traffic=runs", "/traces/turn1"),
    ]
    pages = crawl(viewer, starts, per_kind=1, most=70)
    failed = [text_of(page.text) for page in pages.values() if page.status_code != 200]
    assert not failed, failed[0]
    assert not [url for url, page in pages.items() if "payroll" in page.text]
    assert (
        "Gate failed" in pages["/"].text and len(each(pages["/sessions/s1"].text, "article")) == 2
    )
    assert inputs(pages[starts[3]]) == ["Q5", "Q5"]
    assert "1 input now ends in an error" in text_of(viewer.get("/compare").text)
    typed = {"record": "payroll/secret/0/0", "metric": "quality", "rating": 0, "rater": "Ana"}
    assert viewer.post("/feedback", data=typed).status_code == 404


def test_a_review_resumes_with_no_build_and_ends_after_the_next(viewer, monkeypatch):
    monkeypatch.setattr(freshness, "_REMOTE_SECONDS", 0)
    before = viewer.get("/status").json()
    typed = {"back": "/review/support/new", "metric": "quality", "size": 3, "rater": "Ana"}
    page = viewer.post("/review", data=typed)
    start = str(page.url)
    for _ in range(3):
        page = viewer.post("/feedback", data=fields(page.text, "/feedback") | {"rating": 3})
    assert re.search("3 ratings of yours are not .* after the next build", text_of(page.text))
    assert viewer.get("/status").json()["version"] == before["version"]
    assert viewer.post("/build").status_code == 400

    warehouses.connect("builder")
    build()
    viewer.app.state.tables.warehouse = warehouses.connect("writer")
    assert viewer.get("/status").json()["version"] > before["version"]
    assert "people 1.00 over the 3 that they rated" in text_of(viewer.get(start).text)


def test_a_trace_goes_into_a_dataset(viewer):
    form = fields(viewer.get(link("/add-to-dataset", record="turn1")).text, "/add-to-dataset")
    page = viewer.post("/add-to-dataset", data=form | {"dataset": "cases", "expected:turn1": "So."})
    assert "This is version 1" in page.text
    assert [row["ground_truth_output"] for row in Dataset("cases").rows()] == ["So."]
