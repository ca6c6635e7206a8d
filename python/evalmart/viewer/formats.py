"""How numbers, times and statuses are written. A missing value is a dash, never a zero."""

from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

import orjson

from evalmart.runs import leaderboard

MISSING = "–"
# A page stays usable whatever was traced. The span's JSON download has the rest.
LONGEST_TEXT = 50_000

_STATUSES = {
    "CREATED": ("Created", "plain"),
    "INVOCATION_IN_PROGRESS": ("Running", "busy"),
    "INVOCATION_COMPLETED": ("Not scored", "plain"),
    "INVOCATION_PARTIALLY_COMPLETED": ("Partly run", "fair"),
    "COMPUTATION_IN_PROGRESS": ("Scoring", "busy"),
    "COMPLETED": ("Completed", "good"),
    "PARTIALLY_COMPLETED": ("Partly completed", "fair"),
    "CANCELLED": ("Cancelled", "plain"),
}


def count(value: float | None) -> str:
    return MISSING if value is None else f"{value:,.0f}"


def counted(value: int, noun: str) -> str:
    return f"{value:,} {noun}{'' if value == 1 else 's'}"


def score(value: float | None, sign: str = "") -> str:
    if value is None:
        return MISSING
    if abs(value) >= 1e9:
        return f"{value:{sign}.2e}"
    return format(value, f"{sign}z,.{0 if abs(value) >= 100 else 2}f").replace("-", "−")


def difference(value: float | None) -> str:
    return score(value, "+")


def interval(row: Mapping[str, Any]) -> str:
    return "" if row["ci_low"] is None else f"{score(row['ci_low'])} to {score(row['ci_high'])}"


def failures(row: Mapping[str, Any]) -> str:
    return leaderboard.failures(row)


def percent(share: float | None) -> str:
    """Only all is 100%, and only none is 0%."""
    if share is None:
        return MISSING
    return f"{min(max(share, 0.01), 0.99) if 0 < share < 1 else share:.0%}"


def duration(ms: float | None) -> str:
    if ms is None:
        return MISSING
    if 0 < ms < 0.05:
        return "<0.1 ms"
    if ms < 999.5:
        return f"{ms:.{1 if 0 < ms < 10 else 0}f} ms"
    if ms < 60_000:
        return f"{ms / 1000:.2f} s"
    minutes, seconds = divmod(round(ms / 1000), 60)
    return f"{minutes:,} min {seconds} s"


def dollars(usd: float | None) -> str:
    if usd is None:
        return MISSING
    if 0 < usd < 0.0001:
        return "<$0.0001"
    return f"${usd:,.{4 if 0 < usd < 1 else 2}f}"


def moment(at: datetime | None, precise: bool = False) -> str:
    if at is None:
        return MISSING
    return f"{at:%Y-%m-%d %H:%M:%S.%f}"[: 23 if precise else 16] + " UTC"


def ago(at: datetime | None) -> str:
    if at is None:
        return MISSING
    minutes = (datetime.now(UTC) - at.replace(tzinfo=UTC)).total_seconds() / 60
    if not -1 < minutes < 7 * 24 * 60:
        return f"{at:%Y-%m-%d}"
    for size, unit in ((24 * 60, "d"), (60, "h"), (1, "min")):
        if minutes >= size:
            return f"{minutes // size:.0f} {unit} ago"
    return "just now"


def run_status(status: str) -> tuple[str, str]:
    """Its words and its tone."""
    return _STATUSES.get(status, (status, "plain"))


def tone(value: float | None, higher_is_better: bool | None = True) -> str:
    """For a score from 0 to 1. The steps fall between those of a rating from 0 to 3."""
    if value is None or not 0 <= value <= 1:
        return "plain"
    merit = round(1 - value if higher_is_better is False else value, 2)
    return "bad" if merit < 0.5 else "fair" if merit < 0.75 else "good"


def words(name: str) -> str:
    return name.replace("_", " ")


def parsed(value: Any) -> Any:
    """Tracers store objects and arrays as JSON text."""
    if isinstance(value, str) and value.lstrip()[:1] in ("{", "["):
        try:
            return orjson.loads(value)
        except orjson.JSONDecodeError:
            return value
    return value


def as_text(value: Any) -> str:
    """Text as it is, and anything else as indented JSON."""
    if isinstance(value, str):
        return value
    try:
        return orjson.dumps(value, option=orjson.OPT_INDENT_2).decode()
    except orjson.JSONEncodeError:
        return "(nested too deeply to show)"


def clipped(text: str, longest: int = LONGEST_TEXT) -> str:
    if len(text) <= longest:
        return text
    return f"{text[:longest]}… ({len(text) - longest:,} more characters)"
