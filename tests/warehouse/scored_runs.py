"""Events for runs whose scores are known, so that no judge is needed."""

import itertools

from evalmart.attributes import DATASET_ROW, ScoreAttributes
from evalmart.events import EventType, new_event
from evalmart.runs.log import Action, run_event
from tests.workspace import NOON, root

_ticks = itertools.count(NOON, 1000)


def run(
    app,
    name,
    scores,
    *,
    metric="quality",
    latencies=None,
    expected=None,
    columns=None,
    ending=None,
    by=(),
    **settings,
):
    """A finished run. Each item of `scores` is a score, a status, None for a crash, or a list of
    such trials.

    Input `n` has the records `<app>/<name>/<n>/<trial>`. `columns` has each input's dataset row,
    and `by` goes to `score`.
    """
    run_id = f"{app}/{name}"
    events = []
    for number, trials in enumerate(scores):
        for trial, value in enumerate(trials if isinstance(trials, list) else [trials]):
            record_id = f"{run_id}/{number}/{trial}"
            attributes = {"~run.name": name, "~input_id": str(number), "~app_version": name}
            attributes |= {"~cost.cost": 0.01, "~cost.num_tokens": 10}
            if expected:
                attributes["~record_root.ground_truth_output"] = expected[number]
            if columns:
                attributes[DATASET_ROW] = columns[number]
            options = {
                "ms": latencies[number] if latencies else 100,
                "error": "boom" if value is None else None,
            }
            events += [
                root(
                    record_id,
                    f"Q{number}",
                    record_id,
                    attributes,
                    app_name=app,
                    run_id=run_id,
                    **options,
                ),
                score(record_id, metric, value, **dict(by)),
            ]
    count = len(events) // 2
    created = {"run_name": name, "app_version": name, "dataset_name": "faq", "judge_name": "local"}
    ended = {"input_count": count, "record_count": count, "is_complete": True}
    steps = {Action.CREATED: created | settings, Action.INVOCATION_ENDED: ended} | (ending or {})
    return events + [_next(run_event(app, run_id, *step)) for step in steps.items()]


def score(
    record_id, metric, value, source="scorer", name="check", version="v1", higher=True, extra=()
):
    attributes = dict(extra) | {
        ScoreAttributes.METRIC_NAME: metric,
        ScoreAttributes.STATUS if isinstance(value, str) else ScoreAttributes.SCORE: value,
        ScoreAttributes.SOURCE: source,
        ScoreAttributes.JUDGE_NAME: name,
        ScoreAttributes.METRIC_VERSION: version,
        ScoreAttributes.HIGHER_IS_BETTER: higher,
        ScoreAttributes.EXPLANATION: f"About {record_id}",
    }
    app = record_id.split("/")[0]
    return _next(new_event(EventType.SCORE, metric, attributes, app_name=app, record_id=record_id))


def rating(record_id, value, rater="a", metric="quality", is_sampled=False):
    extra = {ScoreAttributes.IS_SAMPLED: is_sampled}
    return score(record_id, metric, value, source="human", name=rater, version=None, extra=extra)


def label(record_id, text, rater=None, metric="intent"):
    """A scorer's label, or a person's if there is a `rater`."""
    by = {"source": "human", "name": rater, "version": None} if rater else {}
    return score(record_id, metric, "scored", extra={ScoreAttributes.LABEL: text}, **by)


def _next(event):
    at = next(_ticks)
    return event._replace(start_timestamp=at, timestamp=at)
