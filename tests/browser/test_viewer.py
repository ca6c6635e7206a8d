"""The main paths, in Chromium against `evalmart serve`."""

import re

import pytest
from playwright.sync_api import expect

import evalmart
from evalmart import App, RunConfig
from evalmart.runs import links, requests
from evalmart.viewer.addresses import link
from evalmart.warehouses import connect
from tests.judge_server import JudgeServer
from tests.shop import INVENTED, MARKUP, ODD_ID, Shop

SPAN = {
    "traceId": "5b8efff798038103d269b633813fc60c",
    "spanId": "eee19b7ec3c1b174",
    "name": "answer",
    "startTimeUnixNano": "1767268800000000000",
    "endTimeUnixNano": "1767268801000000000",
    "attributes": [{"key": "input.value", "value": {"stringValue": "Sent by OTLP"}}],
}


def test_from_the_runs_to_why_an_answer_failed(page, shop_url):
    page.goto(shop_url)
    page.get_by_role("link", name="second", exact=True).click()
    page.get_by_role("link", name="Worst first").click()
    expect(page.locator(".records a.clamp").first).to_have_text("Do you ship abroad?")

    page.wait_for_load_state()
    page.keyboard.press("/")
    page.keyboard.type("valet\n")
    expect(page).to_have_url(re.compile(r"\?sort=worst&q=valet#records$"))
    page.get_by_role("link", name="Is there parking?").click()
    expect(page.locator("mark")).to_have_text(INVENTED)


def test_two_ticked_runs_are_compared(page, shop_url):
    page.goto(shop_url)
    page.get_by_label("Choose first").check()
    page.get_by_label("Choose second").check()
    page.get_by_role("button", name="Compare").click()
    expect(page.get_by_role("group", name="Differences from the baseline")).to_be_visible()

    page.wait_for_load_state()
    page.get_by_label("Metric").select_option("groundedness")
    expect(page.locator("article")).to_have_count(1)
    expect(page.locator("article")).to_contain_text(INVENTED)


def test_a_trace_is_walked_by_keyboard_and_shared(page, shop_url):
    page.goto(shop_url + link("/traces", ODD_ID))
    page.get_by_role("treeitem").first.focus()
    page.keyboard.press("ArrowDown")
    page.keyboard.press("ArrowDown")
    roles = ["System", "User", "Assistant", "Tool find_order", "Assistant"]
    expect(page.locator(".conversation .role")).to_have_text(roles)
    expect(page.locator(".conversation")).to_contain_text(MARKUP)
    expect(page.locator("#injected")).to_have_count(0)

    page.get_by_role("link", name="Logs").click()
    expect(page.locator("#panel")).to_contain_text("logged no events")
    for key in ("ArrowLeft", "ArrowLeft", "ArrowDown"):
        page.locator("[aria-selected]").press(key)
    expect(page.get_by_role("treeitem")).to_have_count(3)
    expect(page.locator("#panel")).to_contain_text("cache miss")

    page.get_by_role("button", name="Copy link").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    page.goto(page.evaluate("navigator.clipboard.readText()"))
    expect(page.get_by_role("treeitem", selected=True)).to_contain_text("find_order")
    expect(page.locator("#panel")).to_contain_text("cache miss")


def test_pages_follow_the_theme_and_fit_a_phone(page, shop_url):
    def lightness(selector, style):
        colour = page.eval_on_selector(selector, f"found => getComputedStyle(found).{style}")
        return int(re.search(r"\d+", colour)[0])

    page.set_viewport_size({"width": 390, "height": 800})
    page.emulate_media(color_scheme="dark")
    for path in ("/", "/compare", "/traces", link("/traces", ODD_ID), "/monitoring?app=shop"):
        page.goto(shop_url + path)
        assert page.evaluate("document.documentElement.scrollWidth") <= 390, path
    assert lightness("body", "backgroundColor") < 40 < 140 < lightness(".chart text", "fill")

    page.get_by_role("button", name="light and dark").click()
    page.reload()
    assert lightness(".chart text", "fill") < 110 < 230 < lightness("body", "backgroundColor")


@pytest.fixture
def judge(monkeypatch):
    with JudgeServer() as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        yield server


def test_an_empty_viewer_follows_traces_and_ratings_and_never_judges(judge, page, empty_url):
    page.goto(f"{empty_url}/traces")
    expect(page.get_by_text("Nothing has been recorded yet")).to_be_visible()

    config = RunConfig(
        run_name="new", dataset_spec={"RECORD_ROOT.INPUT": "q"}, llm_judge_name="openai/gpt-4o"
    )
    run = App(Shop(), app_name="shop", app_version="v1").add_run(run_config=config)
    run.start([{"q": "When do you open?"}])
    # As a process leaves it that asks for a metric and exits.
    connect().append(requests.request_events(connect(), run.state(), ["coherence"]))
    export = {"resourceSpans": [{"scopeSpans": [{"spans": [SPAN]}]}]}
    assert page.request.post(f"{empty_url}/v1/traces", data=export).ok
    page.get_by_role("link", name="Sent by OTLP").click(timeout=180_000)

    page.get_by_label("Metric").fill("helpfulness")
    page.get_by_label("2 Mostly").check()
    page.get_by_label("Comment").fill("Too short.")
    page.get_by_label("Your name").fill("Ana")
    page.get_by_role("button", name="Save rating").click()
    rated = re.compile(r"0.67\s+helpfulness\s+Rated by Ana.*Too short", re.S)
    expect(page.locator(".scores")).to_contain_text(rated)

    page.goto(links.run_link("shop", run.run_id))
    expect(page.get_by_text("Pending: coherence (1)")).to_be_visible()
    assert judge.requests == []
    assert evalmart.query("select * from evalmart__judge_calls").empty
