"""`evalmart datasets`."""

from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from evalmart.cli.mappings import column_map
from evalmart.cli.output import Format, print_frame
from evalmart.errors import InputError

app = typer.Typer(no_args_is_help=True, help="Saved datasets: list, add to, remove from, export.")

Name = Annotated[str, Argument(help="The dataset's name.")]
App = Annotated[str | None, Option("--app", help="The application that it belongs to.")]


@app.command("list")
def list_datasets(
    app_name: App = None, output_format: Annotated[Format, Option("--format")] = Format.TABLE
) -> None:
    """Each dataset with its latest version and its number of rows."""
    import pandas as pd

    from evalmart.datasets.dataset_log import read_logs
    from evalmart.warehouses import connect

    logs = [log for log in read_logs(connect()) if app_name in (None, log.app_name)]
    rows = [(log.name, log.app_name, log.version, len(log.rows())) for log in logs]
    columns = ["dataset_name", "app_name", "version", "row_count"]
    print_frame(pd.DataFrame(rows, columns=columns), output_format)


@app.command()
def add(
    name: Name,
    file: Annotated[
        Path | None, Argument(help="CSV, TSV, JSON, JSON Lines, Parquet or xlsx.")
    ] = None,
    record: Annotated[list[str] | None, Option(help="A record's id. Repeat it for more.")] = None,
    expected: Annotated[str | None, Option(help="The right answer to those records.")] = None,
    mappings: Annotated[
        list[str] | None,
        Option("--map", metavar="FIELD=COLUMN", help="Such as input=question."),
    ] = None,
    app_name: App = None,
    encoding: Annotated[str, Option(help="Of a text file, such as cp1252.")] = "utf-8",
    sheet: Annotated[str | None, Option(help="Of an xlsx file.")] = None,
) -> None:
    """Add the rows of a file, or what records were asked. Rows with the same id are replaced."""
    from evalmart.datasets.dataset_spec import FIELDS
    from evalmart.datasets.files import read_file
    from evalmart.records.curation import Dataset

    if bool(file) == bool(record) or (file and expected is not None):
        raise InputError("Give either a file, or --record with an optional --expected.")
    dataset = Dataset(name, app_name=app_name)
    before = dataset.version
    if file:
        spec = column_map(mappings or [])
        wanted = list(spec.values() or FIELDS)
        version = dataset.add(read_file(file, columns=wanted, encoding=encoding, sheet=sheet), spec)
    else:
        version = dataset.add_records(record or [], expected)
    outcome = "is unchanged at" if version == before else "is now at"
    typer.echo(f"{dataset.name} {outcome} version {version}. Rows: {len(dataset.rows(version))}.")


@app.command()
def remove(name: Name, input_ids: list[str], app_name: App = None) -> None:
    """Take rows out by their input ids. Earlier versions keep them."""
    from evalmart.records.curation import Dataset

    typer.echo(f"{name} is now at version {Dataset(name, app_name=app_name).remove(input_ids)}.")


@app.command()
def export(
    name: Annotated[str, Argument(help="The dataset's name, or name@3 for a version.")],
    app_name: App = None,
    output_format: Annotated[Format, Option("--format")] = Format.JSON,
) -> None:
    """Print the rows. Only JSON keeps every value as it is."""
    import pandas as pd

    from evalmart.datasets.saved import is_saved, version_of

    version = version_of(name if is_saved(name) else f"{name}@latest", app_name=app_name)
    print_frame(pd.DataFrame(version.rows, dtype=object), output_format)
