"""The SQL that scorers send to the events table, on the emulator."""

import asyncio
from pathlib import Path

from evalmart import Evaluation, add_feedback, get_call, get_calls, warehouses
from evalmart.runs.run_scoring import score_run
from evalmart.scorers import ExactMatch, load_feedback


def test_calls_scores_and_ratings_are_read_back_with_no_build(account):
    warehouses.connect("writer")
    rows = [{"input_id": text, "text": text, "expected": "A"} for text in "abc"]
    evaluation = Evaluation(rows, [ExactMatch()], max_concurrency=1)
    asyncio.run(evaluation.evaluate(lambda text: text.upper(), app_name="support", run_name="one"))

    wanted = {"is_error": False, "since": "2020-01-01", "op_names": "lambda"}
    calls = get_calls(filter=wanted, scored_by=ExactMatch().ref.uri(), include_feedback=True)
    assert [call.feedback[0].payload["output"] for call in calls] == [True, False, False]
    assert [call.output for call in get_calls(limit=1, offset=1)] == ["B"]

    summaries = score_run(
        evaluation.run.warehouse, evaluation.run.state(), [ExactMatch(), lambda output: len(output)]
    )
    assert (summaries["ExactMatch"]["true_count"], summaries["lambda"]) == (1, {"mean": 1})

    add_feedback(calls[0].id, "tone", 1)
    Path("ratings.csv").write_text("app,run,input_id,metric,score\nsupport,one,a,good,1\n")
    assert [load_feedback("ratings.csv").added_count for _ in range(2)] == [1, 0]
    names = [feedback.name for feedback in get_call(calls[0].id).feedback]
    assert names == ["ExactMatch", "lambda", "tone", "good"]
