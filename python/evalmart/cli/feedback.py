"""`evalmart feedback`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from evalmart.cli.mappings import column_map


def feedback(
    file: Annotated[Path, Argument(help="CSV, TSV, JSON, JSON Lines, Parquet or xlsx.")],
    app: Annotated[str | None, Option(help="For rows that name no app.")] = None,
    run: Annotated[str | None, Option(help="For rows that name no run.")] = None,
    metric: Annotated[str | None, Option(help="For rows that name no metric.")] = None,
    rater: Annotated[str | None, Option(help="For rows that name no rater.")] = None,
    scale: Annotated[
        tuple[float, float], Option(metavar="LOWEST HIGHEST", help="The scale of the scores.")
    ] = (0, 1),
    mappings: Annotated[
        list[str] | None,
        Option("--map", metavar="FIELD=COLUMN", help="A column that has another name."),
    ] = None,
    encoding: Annotated[str, Option(help="Of a text file.")] = "utf-8",
    sheet: Annotated[str | None, Option(help="Of a workbook.")] = None,
    sampled: Annotated[
        bool, Option("--sampled", help="The rated records were drawn at random.")
    ] = False,
) -> None:
    """Load people's ratings. Loading a file again adds nothing.

    The columns are record_id (or app_name, run_name and input_id), metric_name, and score or label,
    and optionally comment and rater.
    """
    from evalmart.feedback.rating_files import load_feedback

    loaded = load_feedback(
        file,
        column_map=column_map(mappings or (), "score=stars"),
        app_name=app,
        run_name=run,
        metric_name=metric,
        rater=rater,
        scale=scale,
        encoding=encoding,
        sheet=sheet,
        is_sampled=sampled,
    )
    typer.echo(
        f"Ratings added: {loaded.added_count}. Already stored: {loaded.unchanged_count}. "
        f"Rows with no score: {loaded.unrated_count}."
    )
    if loaded.added_count:
        typer.echo("`evalmart build` puts them in evalmart__scores.")
