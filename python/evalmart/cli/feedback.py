"""`evalmart feedback`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from evalmart.errors import InputError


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
) -> None:
    """Load people's ratings. Loading a file again adds nothing.

    The columns are record_id (or app_name, run_name and input_id), metric_name and score, and
    optionally comment and rater.
    """
    from evalmart.feedback.rating_files import load_feedback

    pairs = [mapping.partition("=") for mapping in mappings or ()]
    if wrong := [field for field, _, column in pairs if not column]:
        raise InputError(f"--map takes FIELD=COLUMN, such as score=stars, not {wrong[0]!r}.")
    loaded = load_feedback(
        file,
        column_map={field.strip(): column for field, _, column in pairs},
        app_name=app,
        run_name=run,
        metric_name=metric,
        rater=rater,
        scale=scale,
        encoding=encoding,
        sheet=sheet,
    )
    typer.echo(
        f"Ratings added: {loaded.added_count}. Already stored: {loaded.unchanged_count}. "
        f"Rows with no score: {loaded.unrated_count}."
    )
    if loaded.added_count:
        typer.echo("`evalmart build` puts them in evalmart__scores.")
