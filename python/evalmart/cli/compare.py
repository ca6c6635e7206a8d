"""`evalmart compare`."""

from typing import Annotated, Any

import typer

from evalmart.cli.output import Format, print_frame, print_table, printable
from evalmart.cli.sql import FormatOption, warn_if_behind

_HEADINGS = ["metric", "pairs", "baseline", "candidate", "change", "95% interval"]
_HEADINGS += ["improved", "regressed", "verdict"]
_INPUT_COLUMNS = ["metric_name", "input", "baseline_score", "score", "baseline_output", "output"]


def compare(
    baseline: Annotated[str, typer.Argument(help="The run to compare with.")],
    candidate: Annotated[str, typer.Argument(help="The run in question.")],
    app: Annotated[
        str | None, typer.Option(help="The application, if several have runs of these names.")
    ] = None,
    regressions: Annotated[
        bool, typer.Option("--regressions", help="List the inputs that got worse instead.")
    ] = False,
    output_format: FormatOption = Format.TABLE,
) -> None:
    """Compare two runs input by input, with a 95% interval and a verdict for each metric."""
    from evalmart import warehouses
    from evalmart.datasets.rows import rows_of
    from evalmart.runs import comparison
    from evalmart.warehouses import builds

    warehouse = warehouses.connect()
    builds.ensure_built(warehouse)
    warn_if_behind()
    run_id, baseline_id = comparison.find_runs(warehouse, app, [candidate, baseline])
    if regressions:
        frame = comparison.compare_inputs(warehouse, run_id, baseline_id, outcome="regressed")
    else:
        frame = comparison.compare_runs(warehouse, run_id, baseline_id)
    if output_format != Format.TABLE:
        print_frame(frame, output_format)
    elif frame.empty:
        print("No input regressed." if regressions else "The candidate has nothing to compare.")
    elif regressions:
        print_frame(frame[[*_INPUT_COLUMNS, "explanation"]])
    else:
        print_comparison(rows_of(frame))


def print_comparison(rows: list[dict[str, Any]]) -> None:
    """Rows of `evalmart__run_comparisons` for one pair of runs."""
    from evalmart.runs.leaderboard import without_single_raters

    rows = without_single_raters(rows)
    names = [row["metric_name"] for row in rows]
    labelled = [(_label(row, names.count(row["metric_name"]) > 1), row) for row in rows]
    print_table(_HEADINGS, [[label, *_cells(row)] for label, row in labelled])
    for label, row in labelled:
        if row["note"]:
            print(printable(f"{label}: {row['note']}"))
        if row["pair_count"] and row["unpaired_count"]:
            count = f"{row['unpaired_count']} of {row['unpaired_count'] + row['pair_count']}"
            print(printable(f"{label}: {count} inputs have no value in one of the runs."))


def _label(row: dict[str, Any], is_ambiguous: bool) -> str:
    scorer = (row["source"], row["judge_name"], row["metric_version"])
    if is_ambiguous or row["source"] == "human":
        return f"{row['metric_name']} ({' '.join(filter(None, scorer))})"
    return str(row["metric_name"])


def _cells(row: dict[str, Any]) -> list[Any]:
    ends = [_number(row[end], "+") for end in ("ci_low", "ci_high")]
    return [
        row["pair_count"],
        _mean(row["baseline_mean_score"], row["baseline_failed_count"]),
        _mean(row["mean_score"], row["failed_count"]),
        _number(row["mean_delta"], "+"),
        " to ".join(filter(None, ends)),
        row["improved_count"],
        row["regressed_count"],
        row["verdict"],
    ]


def _mean(value: float | None, failed_count: int | None) -> str:
    return (
        f"{_number(value)} ({failed_count:,.0f} failed)".strip() if failed_count else _number(value)
    )


def _number(value: float | None, sign: str = "") -> str:
    if value is None:
        return ""
    # A cost of a ten-thousandth of a dollar must not read as zero.
    decimals = 0 if abs(value) >= 100 else 6 if 0 < abs(value) < 0.001 else 3
    return f"{value:{sign},.{decimals}f}"
