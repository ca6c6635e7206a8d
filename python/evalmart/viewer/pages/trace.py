"""One record: its answer, its scores, and its spans."""

from datetime import timedelta
from typing import Any

import orjson

from evalmart.datasets.rows import Row
from evalmart.errors import NotFoundError
from evalmart.viewer.addresses import Address, Paging
from evalmart.viewer.formats import as_text
from evalmart.viewer.pages import verdicts
from evalmart.viewer.pages.records import column_order
from evalmart.viewer.spans.details import span_details
from evalmart.viewer.spans.tree import in_tree_order
from evalmart.viewer.tables import Sql, Tables

SPANS_PER_PAGE = 2500

_RECORD_TABS = ("answer", "scores")
_SPAN_TABS = ("span", "attributes", "logs", "json")
_JSON_COLUMNS = ("record", "record_attributes", "resource_attributes")


def find_record(tables: Tables, record_id: str | None) -> Row:
    record = tables.first(
        Sql("select * from evalmart__records where record_id = ?", record_id or "")
    )
    if record is None:
        raise NotFoundError(
            f"There is no trace {record_id!r}. A new one appears after the next build."
        )
    return record


def scores_of(tables: Tables, record: Row) -> list[Row]:
    query = Sql("select * from evalmart__scores where record_id = ?", record["record_id"])
    return sorted(tables.rows(query + "order by scored_at desc"), key=column_order)


def trace_page(tables: Tables, address: Address, record_id: str) -> dict[str, Any]:
    record = find_record(tables, record_id)
    scores = scores_of(tables, record)
    tabs = (*_SPAN_TABS, *_RECORD_TABS) if address.get("span") else (*_RECORD_TABS, *_SPAN_TABS)
    tab = address.choice("tab", tabs if record["span_count"] else _RECORD_TABS)
    span = _find_span(tables, record_id, address.get("span")) if record["span_count"] else None
    contexts = [] if record["retrieved_contexts"] is None else list(record["retrieved_contexts"])
    rated = verdicts.rated_contexts(contexts, scores)
    context: dict[str, Any] = {
        "record": record,
        "scores": scores,
        "tab": tab,
        "span": span,
        "unsupported": verdicts.unsupported_claims(scores),
        "contexts": rated,
        "relevance": dict(rated),
        "event": None,
    }
    if span and tab in _SPAN_TABS and (event := _event(tables, span)):
        context |= {"event": event, "details": span_details(event)}
    # The page's script asks for the panel alone, so that a long tree is drawn once.
    if address.get("part") == "panel":
        return {**context, "template": "trace_panel.html"}
    is_timed = record["started_at"] is not None and record["latency_ms"] is not None
    ended_at = (
        record["started_at"] + timedelta(milliseconds=record["latency_ms"]) if is_timed else None
    )
    return {**context, **_tree(tables, address, span), "ended_at": ended_at}


def span_json(tables: Tables, record_id: str | None, span_id: str | None) -> str:
    event = _event(tables, _find_span(tables, record_id or "", span_id))
    if event is None:
        raise NotFoundError("This span's event is no longer stored.")
    return as_text(event)


def _tree(tables: Tables, address: Address, selected: Row | None) -> dict[str, Any]:
    if selected is None:
        return {"tree": []}
    spans = tables.rows(
        """select event_id, span_id, parent_span_id, left(span_name, 200) as span_name, span_type,
            started_at, latency_ms, is_error, total_tokens
        from evalmart__spans"""
        + Sql("where record_id = ? order by started_at, ended_at desc", selected["record_id"])
    )
    tree, paging = in_tree_order(spans), address.paging(SPANS_PER_PAGE)
    if not address.get("page"):
        place = next((n for n, s in enumerate(tree) if s["span_id"] == selected["span_id"]), 0)
        paging = Paging(place // SPANS_PER_PAGE + 1, SPANS_PER_PAGE)
    return {"tree": tree[paging.offset :][: paging.size], "paging": paging}


def _find_span(tables: Tables, record_id: str, span_id: str | None) -> Row:
    chosen = Sql("span_id = ?", span_id) if span_id else Sql("is_root")
    span = tables.first(
        Sql("select * from evalmart__spans where record_id = ? and", record_id) + chosen
    )
    if span is None:
        raise NotFoundError(f"The trace {record_id!r} has no span {span_id!r}.")
    return span


def _event(tables: Tables, span: Row) -> Row | None:
    # The batch and the record let the warehouse skip nearly every file.
    event = tables.first(
        f"select trace_id, span_id, parent_span_id, record_id, {', '.join(_JSON_COLUMNS)}"
        + Sql(
            "from evalmart__events where batch_id = ? and record_id = ? and event_id = ?",
            *(span[name] for name in ("batch_id", "record_id", "event_id")),
        )
    )
    if event is None:
        return None
    times = {"start_timestamp": span["started_at"], "timestamp": span["ended_at"]}
    return {
        **{name: at.isoformat() + "Z" for name, at in times.items()},
        **event,
        **{name: orjson.loads(event[name] or "{}") for name in _JSON_COLUMNS},
    }
