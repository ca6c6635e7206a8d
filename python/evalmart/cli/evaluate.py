"""`evalmart eval`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from evalmart.cli.output import print_table, printable
from evalmart.errors import InputError

if TYPE_CHECKING:
    from evalmart.runs.run import Run

_MAP_HELP = (
    "FIELD=COLUMN, where FIELD is input_id, input, output, ground_truth_output, query_text or "
    "retrieved_contexts. With none, columns of those names are used."
)


def evaluate(
    context: typer.Context,
    file: Annotated[Path, typer.Argument(help="CSV, TSV, JSON, JSON Lines, Parquet or xlsx.")],
    app: Annotated[str, typer.Option(help="The application's name.")],
    run: Annotated[str, typer.Option(help="A new name for the run.")],
    metric: Annotated[list[str], typer.Option(help="A metric to compute. Repeat it for more.")],
    mapping: Annotated[list[str] | None, typer.Option("--map", help=_MAP_HELP)] = None,
    app_version: str = "base",
    judge: Annotated[
        str | None, typer.Option(help="local, openai/MODEL or a Cortex model.")
    ] = None,
    label: Annotated[str | None, typer.Option(help="Groups comparable runs.")] = None,
    dataset: Annotated[str | None, typer.Option(help="Its name; by default the file's.")] = None,
    baseline: Annotated[str | None, typer.Option(help="The run to compare with.")] = None,
    encoding: Annotated[str, typer.Option(help="Of a text file, such as cp1252.")] = "utf-8",
    sheet: Annotated[str | None, typer.Option(help="Of an xlsx file.")] = None,
) -> None:
    """Judge answers that are already in a file, wait, and print the summary."""
    from evalmart import App, RunConfig, warehouses
    from evalmart.datasets import files
    from evalmart.datasets.dataset_spec import FIELDS
    from evalmart.datasets.rows import rows_of
    from evalmart.runs import requests
    from evalmart.runs.config import examples_of

    # `--map a=b c=d --metric m n` is read as if each had its own flag.
    spec = _dataset_spec([*(mapping or []), *(arg for arg in context.args if "=" in arg)])
    metrics = [name.strip() for names in metric for name in names.split(",")]
    metrics += [arg for arg in context.args if "=" not in arg]

    wanted = list(spec.values() or FIELDS)
    frame = files.read_file(file, columns=wanted, encoding=encoding, sheet=sheet)
    if not spec:
        spec = {name: name for name in FIELDS if name in frame.columns.str.strip().str.lower()}
    config = RunConfig(
        run_name=run,
        dataset_name=dataset or file.name,
        dataset_spec=spec,
        mode="LOG_INGESTION",
        llm_judge_name=judge,
        label=label,
        baseline=baseline,
    )
    # Everything is checked before the run is added, so a mistake does not use up its name.
    examples = examples_of(rows_of(frame), config)
    warehouse = warehouses.connect()
    judge_name = requests.choose_judge(warehouse, judge)
    requests.define_metrics(warehouse, metrics, judge_name, lambda: examples[0].row)
    requests.check_endpoint(warehouse, judge_name)

    added = App(app_name=app, app_version=app_version).add_run(config)
    added.start(frame)
    added.compute_metrics(metrics)
    try:
        added.wait()
    except KeyboardInterrupt:
        print("Stopped. The replies so far are kept; `evalmart build` goes on.", file=sys.stderr)
        raise
    _print_summary(added)


def _dataset_spec(pairs: list[str]) -> dict[str, str]:
    spec: dict[str, str] = {}
    for pair in pairs:
        field, is_pair, column = pair.partition("=")
        if not is_pair or not column.strip():
            raise InputError(f"--map takes FIELD=COLUMN, such as input=question, not {pair!r}.")
        if spec.setdefault(field, column) != column:
            raise InputError(f"--map gives {field} two columns: {spec[field]!r} and {column!r}.")
    return spec


def _print_summary(run: "Run") -> None:
    from evalmart.runs.leaderboard import failures, read_leaderboard

    (row,) = read_leaderboard(run.warehouse, run_id=run.run_id)
    print(printable(f"{run.run_name}: {row['status']}, {row['record_count']} records\n"))
    print_table(
        ["metric", "mean", "95% interval", "scored", "unscored", "failures"],
        [
            [
                name,
                None if m["mean_score"] is None else f"{m['mean_score']:.3f}",
                "" if m.get("ci_low") is None else f"{m['ci_low']:.3f} to {m['ci_high']:.3f}",
                m["scored_count"],
                m["unscored_count"],
                failures(m) or "none",
            ]
            for name, m in row["metrics"].items()
        ],
    )
    unscored = run.warehouse.query(
        "select metric_name, status, count(*), min(explanation) from evalmart__scores "
        "where run_id = ? and status != 'scored' group by all order by metric_name, status",
        [run.run_id],
    )
    for name, status, count, example in unscored.itertuples(index=False):
        print(printable(f"\n{name}: {count} {status}. {str(example)[:200]}"))
