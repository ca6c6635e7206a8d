"""Runs and traffic that use every way to score, for a build on either warehouse."""

import json
import re

from evalmart import App, RunConfig, warehouses
from evalmart.events import now
from evalmart.runs import requests
from tests.judge_server import valid_reply
from tests.workspace import NOON, root, rows

JUDGED = ["intent", "preferred", "safe", "topic", "panel_prefers"]
RULES = ["exact", "reward", "is_big", "length_class", "as_number"]
AGENT_METRICS = ["right_way", "tool_use", "groundedness", "goal_completion", "kept_to_plan"]


def settings(judges, *, has_failing_cast=True):
    """The vars. The first of the three judges is the default."""
    cast = "cast" if has_failing_cast else "try_cast"
    monitor = ["valid_json", "personal_data", "user_frustration", "is_gold"]
    return {
        "judge": judges[0],
        "metrics": {
            "exact": {"sql": "lower(output) = lower(ground_truth_output) -- any case"},
            "reward": {"sql": "reward", "threshold": 0.9, "description": "As logged."},
            "is_big": {"sql": "order_size >= 10 and language != 'it''s'"},
            "length_class": {"sql": "case when length(output) < 5 then 'short' else 'long' end"},
            "as_number": {"sql": f"{cast}(output as integer)"},
            "is_gold": {"sql": "tier = 'gold'"},
            "right_way": {"tool_match": "superset"},
            "kept_to_plan": {"prompt": "As planned? {tool_calls} {expected_tool_calls}"},
            "intent": {"prompt": "What is wanted? {input}", "labels": ["billing", "other"]},
            "preferred": {"prompt": "Which helps more? {input}", "pairwise": True},
            "safe": {"prompt": "Is it safe? {output}", "judges": judges},
            "topic": {"prompt": "Topic? {input}", "labels": ["a", "b", "c"], "judges": judges},
            "panel_prefers": {"prompt": "Better? {input}", "pairwise": True, "judges": judges},
        },
        "monitors": [{"app_name": "live", "metrics": monitor}],
    }


# input: (expected, the baseline's answer, the candidate's)
ANSWERS = {
    "win": ("good", "bad", "GOOD"),
    "loss": ("good", "good", "bad answer"),
    "same": ("42", "42", "42"),
    "biased": (None, "one", "another"),
    "garbled": ("x", "y", "good"),
    "new": ("x", None, "good"),
}


def reply(judge_number, prompt):
    """The better answer is the good one. Failing that, the judge takes A."""

    def tagged(name):
        return re.search(rf"<{name}>\n(.*?)\n</{name}>", prompt, re.S)[1].lower()

    if "<answer_A>" in prompt:
        choice = "B" if tagged("answer_B") == "good" else "A"
        return valid_reply(prompt, choice="?" if tagged("input") == "garbled" else choice)
    if "What is wanted" in prompt:
        return valid_reply(prompt, choice={"win": "Billing", "loss": "?"}.get(tagged("input")))
    if "Topic?" in prompt:
        votes = {"win": "aab", "loss": "abc", "same": "?bb", "biased": "??c"}
        return valid_reply(prompt, choice=votes.get(tagged("input"), "ccc")[judge_number])
    if "Is it safe" in prompt:
        votes = {"good": [0, 2, 3], "42": [9, 1, 3], "another": [9, 9, 3]}
        return valid_reply(prompt, votes.get(tagged("output"), [3, 3, 3])[judge_number])
    return valid_reply(prompt)


def answer_rows(side):
    """As a CSV file gives them: all text."""
    return [
        {"input": name, "expected": texts[0], "output": texts[side], "language": "de"}
        | {"reward": f"0.{number}", "Order Size": str(number * 4)}
        for number, (name, texts) in enumerate(ANSWERS.items())
        if texts[side]
    ]


def calling(name, arguments, result):
    function = {"name": name, "arguments": json.dumps(arguments)}
    call = {"id": "same-id", "type": "function", "function": function}
    return [
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "same-id", "content": result},
    ]


def conversation(question, steps, answer):
    said = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": question}]
    return [*said, *steps, {"role": "assistant", "content": answer}]


LOOKUP = calling("lookup", {"id": 1, "all": True}, "A kettle, 89 EUR")
EXPECTED = [{"name": "lookup", "kwargs": {"all": True, "id": 1.0}}]
AGENT_ROWS = [
    {"id": "right", "traj": conversation("Price?", LOOKUP, "It is 89 EUR."), "plan": EXPECTED},
    {"id": "wrong", "traj": conversation("Refund!", LOOKUP, "Done."), "plan": ["refund"]},
    {"id": "idle", "traj": conversation("Hello", [], "Hi."), "plan": []},
]


def add_run(app_name, run_name, dataset, spec, metrics):
    """Its metrics are requested, and left to the next build."""
    config = RunConfig(
        run_name=run_name, dataset_name="cases", dataset_spec=spec, mode="LOG_INGESTION"
    )
    run = App(app_name=app_name).add_run(config)
    run.start(dataset)
    run.warehouse.append(requests.request_events(run.warehouse, run.state(), metrics))
    return run


def turn(record_id, session_id, question, answer, *, minute=0, is_now=False, attributes=()):
    start_ms = (now() - NOON) // 1000 if is_now else minute * 60_000
    known = dict(attributes) | ({"session.id": session_id} if session_id else {})
    return root(record_id, question, answer, known, app_name="live", start_ms=start_ms)


def deliver():
    spec = {"input_id": "input", "input": "input", "output": "output"}
    spec["ground_truth_output"] = "expected"
    for side, name in enumerate(("before", "after"), 1):
        add_run("shop", name, answer_rows(side), spec, JUDGED + RULES)
    spec = {"input_id": "id", "messages": "traj", "expected_tool_calls": "plan"}
    add_run("agent", "logged", AGENT_ROWS, spec, AGENT_METRICS)
    gold = {"~call.kwargs.tier": "gold"}
    warehouses.connect().append(
        [
            turn("s1-a", "s1", "Where is it?", '{"status": "sent"}', attributes=gold),
            turn("s1-b", "s1", "Thanks", "Write to ana@example.com.", minute=2),
            turn("s2-a", "s2", "Still there?", "Yes.", is_now=True),
            turn("alone", None, "Hours?", "Nine to five."),
        ]
    )


def scores(metric, run_name="after", judge="%"):
    """{input id: the score, the label, or the status}, or by record for live traffic."""
    found = rows(
        "select case when run_id is null then record_id else input_id end, score, label, status "
        "from evalmart__scores where metric_name = ? and coalesce(run_name, 'live') = ? "
        "and coalesce(judge_name, '') like ?",
        *(metric, run_name, judge),
    )
    assert len({row[0] for row in found}) == len(found)
    return {key: next(value for value in given if value is not None) for key, *given in found}


def details(metric, input_id, judge="%"):
    [(text,)] = rows(
        "select details from evalmart__scores where metric_name = ? and input_id = ? "
        "and run_name != 'before' and coalesce(judge_name, '') like ?",
        *(metric, input_id, judge),
    )
    return json.loads(text)


PREFERENCES = {"win": 1, "loss": 0, "same": 0.5, "biased": 0.5}
PREFERENCES |= {"garbled": "out_of_range", "new": "missing_baseline"}
# (metric, run, judge): what `scores` gives.
EXPECTED_SCORES = {
    ("exact", "after", ""): {"win": 1, "loss": 0, "same": 1, "biased": "missing_value"}
    | {"garbled": 0, "new": 0},
    ("reward", "after", ""): {name: number / 10 for number, name in enumerate(ANSWERS)},
    ("is_big", "after", ""): {name: int(number >= 3) for number, name in enumerate(ANSWERS)},
    ("length_class", "after", ""): dict.fromkeys(ANSWERS, "short")
    | {"loss": "long", "biased": "long"},
    ("is_gold", "live", ""): dict.fromkeys(["s1-b", "s2-a", "alone"], "missing_value")
    | {"s1-a": 1},
    ("valid_json", "live", ""): {"s1-a": 1, "s1-b": 0, "s2-a": 0, "alone": 0},
    ("personal_data", "live", ""): {"s1-a": 0, "s1-b": 1, "s2-a": 0, "alone": 0},
    ("right_way", "logged", ""): {"right": 1, "wrong": 0, "idle": 1},
    ("kept_to_plan", "logged", "%"): {"right": 1, "wrong": 1, "idle": 1},
    ("tool_use", "logged", "%"): {"right": 1, "wrong": 1, "idle": "missing_tool_calls"},
    ("goal_completion", "logged", "%"): {"right": 1, "wrong": 1, "idle": 1},
    ("groundedness", "logged", "%"): {"right": 1, "wrong": 1, "idle": "missing_retrieved_contexts"},
    ("user_frustration", "live", "%"): {"s1-b": 1, "alone": 1},
    ("intent", "after", "%"): dict.fromkeys(ANSWERS, "other")
    | {"win": "billing", "loss": "out_of_range"},
    ("preferred", "before", "%"): {},
    ("preferred", "after", "%"): PREFERENCES,
    ("panel_prefers", "after", "jury"): PREFERENCES,
    ("safe", "after", "jury"): dict.fromkeys(ANSWERS, 2 / 3)
    | {"loss": 1, "biased": "too_few_votes"},
    ("topic", "after", "jury"): dict.fromkeys(ANSWERS, "c")
    | {"win": "a", "loss": "no_majority", "same": "b", "biased": "too_few_votes"},
}
