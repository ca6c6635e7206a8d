"""What each page shows of the shop."""

import re

import pytest
import sqlglot

from evalmart import settings
from evalmart.viewer.addresses import link
from evalmart.viewer.pages import trace
from evalmart.warehouses import connect
from tests.browsing import bars, client, crawl, each, inputs, links, text_of
from tests.shop import GROUNDED, INVENTED, MARKUP, ODD_ID, record_id, stored_intervals

PARKING, ABROAD = "Is there parking?", "Do you ship abroad?"


def test_every_link_works_keeps_text_as_text_and_writes_nothing(viewer, runs, monkeypatch):
    warehouse, queries = connect(), set()
    ask = warehouse.query
    monkeypatch.setattr(
        warehouse, "query", lambda sql, params: queries.add(sql) or ask(sql, params)
    )
    files = {path: path.stat().st_mtime_ns for path in settings.home().rglob("*")}
    starts = [
        "/",
        link("/runs", runs[MARKUP]),
        link("/traces", q=MARKUP, app=MARKUP, collection=MARKUP),
        link("/traces", ODD_ID, span="chat"),
        link("/traces", ODD_ID, span="chat", tab="attributes"),
        link("/traces", "live-00", tab="scores", rated=MARKUP),
        link("/metrics", MARKUP),
        link("/monitoring", app=MARKUP),
    ]

    pages = crawl(client(warehouse), starts, per_kind=1)

    assert len(pages) > 50
    assert {url: page.status_code for url, page in pages.items() if page.status_code != 200} == {}
    for url, page in pages.items():
        if "html" in page.headers["content-type"]:
            assert "<img src=x" not in page.text, url
            assert not re.search(r"\b(None|nan|NaT)\b", text_of(page.text)), url
            assert not re.search(r'(src|href)="(https?:)?//', page.text), url
    assert all(MARKUP in text_of(pages[url].text) for url in starts)
    assert not [sql for sql in queries if "injected" in sql]
    assert all(sqlglot.parse_one(sql, read="snowflake") for sql in queries)
    assert files == {path: path.stat().st_mtime_ns for path in settings.home().rglob("*")}


def test_runs_show_each_mean_with_its_interval_and_coverage(viewer):
    (second,) = [row for row in each(viewer.get("/").text, "tr") if row.startswith("second")]
    (interval,) = stored_intervals("evalmart__run_metrics", GROUNDED)
    assert "Partly completed 5 1 error" in second
    assert f"0.88 80% {interval} 1 of 5 failed" in second


def test_runs_are_filtered_by_label(viewer):
    assert each(viewer.get("/?label=faq").text, "a", ' class="strong"') == ["second", "first"]
    assert "No run matches" in viewer.get("/?label=other").text


def test_a_run_explains_missing_scores_and_never_shows_them_as_numbers(viewer, runs):
    page = viewer.get(link("/runs", runs["second"]))
    assert "About second" in page.text
    assert "App error: answer_relevance (1), context_relevance (1)" in text_of(page.text)
    (failed,) = [row for row in each(page.text, "tr") if row.startswith(ABROAD)]
    assert "the model did not answer app error app error app error" in failed


@pytest.mark.parametrize(
    ("params", "expected"),
    [
        ({"q": "VALET"}, [PARKING]),
        ({"q": "%_"}, [MARKUP]),
        ({"q": "_e"}, []),
        ({"q": "did not answer"}, [ABROAD]),
        ({"only": "errors"}, [ABROAD]),
        ({"only": "unscored"}, [ABROAD]),
        ({"only": "unscored", "score": "human:groundedness"}, []),
        ({"score": "judge:groundedness", "max": 0.5}, [PARKING]),
        ({"score": "scorer:length", "min": 40, "sort": "scorer:length"}, [MARKUP, PARKING]),
    ],
)
def test_records_are_searched_and_filtered(viewer, runs, params, expected):
    assert inputs(viewer.get(link("/runs", runs["second"], **params))) == expected


def test_worst_first_puts_errors_first_and_ignores_numbers_on_other_scales(viewer, runs):
    assert inputs(viewer.get(link("/runs", runs["second"], sort="worst")))[:2] == [ABROAD, PARKING]


def test_each_bar_of_a_distribution_leads_to_the_records_it_counts(viewer, runs):
    page = viewer.get(link("/runs", runs["second"])).text
    assert sum(count for _, count in bars(page)) == 4 * 4 + 5
    for href, count in bars(page):
        assert len(inputs(viewer.get(href))) == count


def test_pages_of_traces_hold_each_once(viewer):
    first, second, third = (
        viewer.get(link("/traces", app=MARKUP, sort="latency", order="asc", page=number))
        for number in (1, 2, 3)
    )
    assert inputs(first) + inputs(second) == [f"Question {number}" for number in range(60)]
    assert "51 to 60 of 60" in second.text
    assert inputs(third) == inputs(second)


def test_a_comparison_shows_regressed_inputs_side_by_side(viewer, runs):
    page = viewer.get("/compare", params={"run": [runs["second"], runs["first"]]}).text
    assert each(page, "h1") == ["second against first"]
    (interval,) = stored_intervals("evalmart__run_comparisons", GROUNDED, "+")
    assert f"groundedness Inconclusive 1.00 0.88 1 failed −0.12 {interval} 4 0 1" in each(
        page, "tr"
    )
    assert 'aria-label="Differences from the baseline"' in page
    worst = each(page, "article")[0]
    assert worst.startswith(f"{PARKING} answer_relevance −0.67 1.00 Baseline first")
    assert f"There is no car park. {INVENTED} Scripted." in worst


def test_a_pair_that_no_build_compared_mirrors_the_one_that_it_did(viewer, runs):
    def changes(baseline, candidate, outcome):
        url = link("/compare", baseline=runs[baseline], candidate=runs[candidate], outcome=outcome)
        return [text.partition(" Baseline")[0] for text in each(viewer.get(url).text, "article")]

    assert changes("first", "second", "regressed") == [
        f"{PARKING} answer_relevance −0.67 1.00",
        f"{PARKING} groundedness −0.50 1.00",
    ]
    assert changes("second", "first", "improved") == [
        f"{PARKING} answer_relevance +0.67 0.33",
        f"{PARKING} groundedness +0.50 0.50",
    ]


def test_a_comparison_says_why_a_metric_was_not_compared(viewer, runs):
    page = viewer.get(link("/compare", baseline=runs[MARKUP], candidate=runs["first"]))
    (row,) = [row for row in each(page.text, "tr") if row.startswith("groundedness")]
    assert re.fullmatch(r"groundedness The baseline \D+", row)


def test_a_trace_marks_unsupported_claims_and_rates_its_contexts(viewer):
    page = viewer.get(link("/traces", record_id("second", PARKING))).text
    assert each(page, "mark") == [INVENTED]
    assert "1.00 There is no car park. Scripted. 0.00 Our logo is green." in text_of(page)


def test_a_trace_shows_its_totals_tree_and_a_failed_span(viewer):
    def span_page(span, tab):
        return viewer.get(link("/traces", ODD_ID, span=span, tab=tab)).text

    page = span_page("tool", "span")
    assert "Duration 1.00 s Started 2026-01-01 12:00:00.000 UTC Ended" in text_of(page)
    assert "Tokens 1,234 (1,200 prompt, 34 completion)" in text_of(page)
    assert re.findall(r'span=(\w+)" aria-level="(\d)"', page) == [
        *(("root", "1"), ("plan", "2"), ("chat", "3"), ("tool", "2"))
    ]
    assert "--left:70.0%;--width:20.0%" in page
    assert "in find_order, line 7" in page
    assert "cache miss 2026-01-01 12:00:00.900 UTC" in text_of(span_page("tool", "logs"))
    raw = viewer.get(link("/span.json", record=ODD_ID, span="chat")).json()
    assert raw["record_attributes"][MARKUP] == MARKUP


def test_a_long_tree_opens_on_the_page_of_the_chosen_span(viewer, monkeypatch):
    monkeypatch.setattr(trace, "SPANS_PER_PAGE", 3)
    page = viewer.get(link("/traces", ODD_ID, span="tool")).text
    assert each(page, "a", ' role="treeitem"') == ["find_order failed 200 ms"]


@pytest.mark.parametrize("convention", ["genai", "openinference", "promptflow"])
def test_an_imported_model_call_is_a_conversation(viewer, convention):
    query = "select record_id, span_id from evalmart__spans where app_name = ? and total_tokens > 0"
    record, span = connect().query(query, [convention]).iloc[0]
    messages = each(viewer.get(link("/traces", record, span=span)).text, "li", " data-role")
    assert [message.split()[0] for message in messages] == ["System", "User", "Assistant"]
    assert messages[2].startswith("Assistant Refund requests are answered")


def test_collections_come_newest_first_and_lead_to_their_traces(viewer):
    page = viewer.get("/collections").text
    rows = each(page, "tr")
    assert rows[-2] == "orders agent web-1 1 0 2026-01-01 12:00 UTC 2026-01-01 12:00 UTC"
    assert rows[-1].endswith("60 0 2025-12-28 12:00 UTC 2025-12-31 12:00 UTC")
    (target,) = [href for href in links(page) if "orders" in href]
    assert inputs(viewer.get(target)) == ["Where is order 1042?"]


def test_a_metric_shows_its_rubric_agreement_and_calls(viewer):
    page = viewer.get("/metrics/groundedness")
    assert "{claims}" in page.text
    assert re.search(r"openai/gpt-4o shop · \w+ 4 75%", text_of(page.text))
    (of_version,) = {href for href in links(page.text) if "version=" in href}
    assert len(inputs(viewer.get(of_version))) == 10


def test_monitoring_leaves_gaps_for_days_and_prices_that_are_not_known(viewer):
    page = viewer.get(link("/monitoring", app=MARKUP, days=7)).text
    assert "2025-12-25 to 2025-12-31" in page
    intervals = stored_intervals("evalmart__daily_quality", "metric_name like '%injected%'")
    assert [tip for tip in each(page, "title") if "scored" in tip] == [
        f"2025-12-{day}, {MARKUP}: {mean} ({interval}), 20 scored"
        for day, mean, interval in zip(
            (28, 29, 31), ("0.29", "0.30", "0.31"), intervals, strict=True
        )
    ]
    assert "Calls 60 in all" in text_of(page)
    assert "Application spend ($) Not known" in text_of(page)


def test_the_start_pages_command_names_the_columns_of_its_file():
    assert "--map input=question --map output=answer" in client().get("/").text


def test_failures_stand_beside_a_mean_on_every_page(viewer, runs):
    for url, count in [
        ("/", "1 of 5 failed"),
        (link("/runs", runs["second"]), "1 of 5 failed"),
        (link("/compare", candidate=runs["second"]), "1 failed"),
        ("/metrics/groundedness", "1 of 10 failed"),
        ("/monitoring?app=shop", "1 of 10 failed. The means leave them out."),
    ]:
        assert count in each(viewer.get(url).text, "strong", ' class="failures"'), url


@pytest.mark.parametrize(
    ("url", "status", "cause"),
    [
        ("/nowhere", 404, "no page at this address"),
        ("/runs/gone", 404, "no run 'gone'"),
        ("/traces/gone", 404, "no trace 'gone'"),
        ("/traces/live-00?span=gone", 404, "no span 'gone'"),
        ("/metrics/gone", 404, "Nothing has been scored for 'gone'"),
        ("/traces?sort=1;drop", 400, "Unknown sort '1;drop'"),
        ("/traces?min=nan", 400, "`min` must be a number"),
        ("/traces?page=1e300", 200, "Previous"),
        ("/monitoring?days=100000", 400, "Unknown days"),
        ("/monitoring?app=gone", 404, "no application 'gone'"),
        ("/monitoring?app=shop&traffic=live", 200, "No live traffic"),
        ("/monitoring?until=soon", 400, "`until` must be a date"),
        ("/traces?day=9999-12-31", 200, "Nothing matches"),
        ("/feedback", 404, "no page at this address"),
        ("/compare?run=a&run=b&run=c", 400, "Tick two runs"),
        ("/compare?app=agent", 200, "needs two runs"),
    ],
)
def test_a_wrong_address_names_the_cause(viewer, url, status, cause):
    page = viewer.get(url)
    assert page.status_code == status
    assert cause in text_of(page.text)
