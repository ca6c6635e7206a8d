"""Give, change and remove a rating, and begin a review."""

from evalmart import tracing
from evalmart.datasets.rows import Row
from evalmart.errors import InputError, WarehouseError
from evalmart.feedback.ratings import add_feedback, known_metric, remove_feedback
from evalmart.viewer.addresses import Address, link
from evalmart.viewer.forms import way_back
from evalmart.viewer.pages import ratings, trace
from evalmart.viewer.tables import Tables, matching

_STORE_SECONDS = 15


def rate(tables: Tables, form: Address) -> str:
    # Read through the tables, so that a role can rate only what it can see.
    record, rater = trace.find_record(tables, form.get("record")), _rater(form)
    score, label = form.number("rating"), form.get("label")
    if not (form.get("metric") or "").strip() or (score is None and label is None):
        raise InputError("A rating needs a metric, and one of its choices.")
    name, direction = _as_used(tables, record, form.params["metric"])
    standing = ratings.ratings_now(tables, [record["record_id"]])
    own = next(iter(ratings.own_ratings(standing, rater, name)), {})
    # A form that did not show the earlier comment cannot have been meant to erase it.
    was_shown = form.get("editing") and own in ratings.own_ratings(standing, form.get("editing"))
    add_feedback(
        record["record_id"],
        own.get("metric_name", name),
        score,
        comment=form.get("comment") or (None if was_shown else own.get("explanation")),
        rater=own.get("judge_name") or rater,
        scale=(0, form.whole("top", 3, 100)),
        higher_is_better=direction,
        app_name=record["app_name"],
        label=label,
        # Changing a rating does not take its record out of the sample.
        is_sampled=bool(form.get("sampled") or own.get("is_sampled")),
    )
    _store(tables)
    if form.get("sampled"):
        return way_back(form, "/", rated_record=record["record_id"])
    return link("/traces", record["record_id"], tab="scores", rate=name, rated=name)


def remove(tables: Tables, form: Address) -> str:
    record, name = trace.find_record(tables, form.get("record")), form.get("metric") or ""
    remove_feedback(record["record_id"], name, _rater(form), app_name=record["app_name"])
    _store(tables)
    return link("/traces", record["record_id"], tab="scores", removed=name)


def begin_review(tables: Tables, form: Address) -> str:
    _rater(form)
    return way_back(form, "/", **{name: form.get(name) for name in ("metric", "size", "seed")})


def _rater(form: Address) -> str:
    if form.rater is None:
        raise InputError("Give your name, so that your ratings never replace someone else's.")
    return form.rater


def _as_used(tables: Tables, record: Row, given: str) -> tuple[str, bool | None]:
    """The name as the application's scores spell it, and the direction of its latest version."""
    name = known_metric(given).name
    used = tables.first(
        "select metric_name, higher_is_better from evalmart__metrics where"
        + matching({"app_name": record["app_name"], "lower(metric_name)": name.lower()})
        + "order by source = 'human', first_scored_at desc nulls first"
    )
    return (used["metric_name"], used["higher_is_better"]) if used else (name, None)


def _store(tables: Tables) -> None:
    if not (tracing.flush(_STORE_SECONDS) and tables.warehouse.sync(_STORE_SECONDS)):
        raise WarehouseError(
            "The rating has not reached the warehouse yet. The viewer keeps trying while it runs, "
            "and its log says what is in the way."
        )
