"""`evalmart sql`."""

import sys
from enum import StrEnum
from typing import Annotated

import typer

from evalmart.cli.output import Format, print_frame


class Dialect(StrEnum):
    DUCKDB = "duckdb"
    SNOWFLAKE = "snowflake"


FormatOption = Annotated[Format, typer.Option("--format", case_sensitive=False)]


def sql(
    query: Annotated[str, typer.Argument(help="The query, or - to read it from standard input.")],
    output_format: FormatOption = Format.TABLE,
    dialect: Annotated[
        Dialect | None, typer.Option(help="The query's dialect, if it is not the warehouse's.")
    ] = None,
) -> None:
    """Query the tables as the last build left them."""
    import evalmart
    from evalmart import warehouses
    from evalmart.warehouses.translation import translate

    text = sys.stdin.read() if query == "-" else query
    if dialect:
        text = translate(text, dialect, warehouses.connect().dialect)
    print_frame(evalmart.query(text), output_format)
    warn_if_behind()


def warn_if_behind() -> None:
    from evalmart import warehouses
    from evalmart.warehouses import builds

    if builds.is_behind(warehouses.connect()):
        print("Events have arrived since the last build. Run `evalmart build`.", file=sys.stderr)
