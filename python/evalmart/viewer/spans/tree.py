"""A record's spans in the order of their tree, each with its place on the timeline."""

from collections import defaultdict

from evalmart.datasets.rows import Row


def in_tree_order(spans: list[Row]) -> list[Row]:
    """`spans` come oldest first. Each gains `depth`, `has_children`, `left` and `width` (percent).

    A span whose parent never arrived, or is in a cycle, starts a tree of its own.
    """
    known = {span["span_id"] for span in spans}
    children = defaultdict(list)
    for span in spans:
        children[span["parent_span_id"]].append(span)
    tops = [span for span in spans if span["parent_span_id"] not in known]
    ordered: list[Row] = []
    seen: set[str] = set()
    for top in (*tops, *spans):
        waiting = [(top, 0)]
        while waiting:
            span, depth = waiting.pop()
            if span["event_id"] in seen:
                continue
            seen.add(span["event_id"])
            below = [c for c in children.pop(span["span_id"], []) if c["event_id"] not in seen]
            ordered.append({**span, "depth": depth, "has_children": bool(below)})
            waiting += [(child, depth + 1) for child in reversed(below)]
    _place_on_timeline(ordered)
    return ordered


def _place_on_timeline(spans: list[Row]) -> None:
    if not spans:
        return
    starts = [span["started_at"].timestamp() * 1000 for span in spans]
    first = min(starts)
    extent = max(s + span["latency_ms"] for s, span in zip(starts, spans, strict=True)) - first
    scale = 100 / extent if extent > 0 else 0
    for start, span in zip(starts, spans, strict=True):
        span["left"] = round((start - first) * scale, 2)
        span["width"] = round(max(span["latency_ms"], 0) * scale, 2)
