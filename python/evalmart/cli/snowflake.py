"""`evalmart snowflake setup`, `grants` and `check`"""

from typing import TYPE_CHECKING, Annotated

import typer

from evalmart.errors import InputError

if TYPE_CHECKING:
    from evalmart.warehouses.snowflake.warehouse import Snowflake

app = typer.Typer(help="Set up, protect and check a Snowflake account.", no_args_is_help=True)

Connection = Annotated[
    str | None, typer.Option(envvar="EVALMART_CONNECTION", help="A connections.toml name.")
]


@app.command()
def setup(connection: Connection = None) -> None:
    """Create the stages, the events table and the UDFs. Repeat it after an upgrade."""
    warehouse = _open(connection)
    from evalmart.warehouses.snowflake.setup import set_up

    typer.echo("\n".join(set_up(warehouse)))


@app.command()
def grants(
    database: Annotated[str | None, typer.Option(help="Default: the connection's.")] = None,
    schema: Annotated[str | None, typer.Option(help="Where dbt builds.")] = None,
    warehouse: Annotated[str | None, typer.Option(help="Default: the connection's.")] = None,
    role: Annotated[str | None, typer.Option(help="Default: evalmart_user.")] = None,
    apps: Annotated[
        list[str] | None, typer.Option("--app", help="An application that the role may use.")
    ] = None,
    owner: Annotated[bool, typer.Option("--owner", help="Also make it their owner.")] = False,
    users: Annotated[list[str] | None, typer.Option("--user", help="Who gets the role.")] = None,
    models: Annotated[
        list[str] | None, typer.Option("--model", help="A Cortex model. Default: the judge.")
    ] = None,
    admin: Annotated[str | None, typer.Option(help="A role that may purge.")] = None,
    native_roles: Annotated[
        bool, typer.Option("--native-roles", help="Add Snowflake's own, account-wide roles.")
    ] = False,
    builder: Annotated[
        bool, typer.Option("--builder", help="Instead, the role that runs setup and dbt.")
    ] = False,
    revoke: Annotated[bool, typer.Option("--revoke", help="Take the grants back.")] = False,
    apply: Annotated[bool, typer.Option("--apply", help="Run the script.")] = False,
    audit: Annotated[
        bool, typer.Option("--audit", help="List where the account differs from the model.")
    ] = False,
    connection: Connection = None,
) -> None:
    """Print the script for the whole role model. Printing needs no connection."""
    from evalmart.warehouses.macros import Macros

    if builder and (apps or owner or admin or native_roles or audit):
        raise InputError("--builder goes only with --role, --user, --model, --revoke and --apply.")
    if audit and (apps or owner or admin or native_roles or users or revoke or apply):
        raise InputError("--audit changes nothing, and goes only with --role and --model.")
    if owner and (revoke or not apps):
        raise InputError("--owner needs --app. To take ownership back, give it to another role.")
    places = {"database": database, "schema": schema, "warehouse": warehouse}
    missing = [f"--{name}" for name, value in places.items() if value is None]
    if apply or audit or (missing and connection):
        macros = _open(connection).macros
    elif missing:
        raise InputError(f"Give {', '.join(missing)}, or a --connection that has them.")
    else:
        macros = Macros("snowflake", {})

    shared = {"models": models, **places}
    if audit:
        raise typer.Exit(1 if macros.audit_grants(role, apply=True, **shared) else 0)
    if builder:
        operation = macros.revoke_builder if revoke else macros.grant_builder
        operation("evalmart_builder" if role is None else role, users, apply=apply, **shared)
        return
    options = {"admin": admin, "native_roles": native_roles, **({"owner": True} if owner else {})}
    operation = macros.revoke_all if revoke else macros.grant_all
    role = "evalmart_user" if role is None else role
    operation(role, apps, users, apply=apply, **options, **shared)


@app.command()
def check(
    connection: Connection = None,
    judge: Annotated[
        str | None, typer.Option(help="An openai/<model> judge to try through external access.")
    ] = None,
    slow: Annotated[
        bool, typer.Option("--slow", help="Also try the UDF time limit, which takes 3 minutes.")
    ] = False,
    free: Annotated[
        bool, typer.Option("--free", help="Only compile the SQL, and call no judge.")
    ] = False,
) -> None:
    """Compile every model, then try what the emulator cannot show, with a few Cortex calls."""
    if free and (judge or slow):
        raise InputError("--free only compiles, so it goes with neither --judge nor --slow.")
    warehouse = _open(connection)
    from evalmart.warehouses.snowflake.checks import run_checks

    has_failed = False
    for outcome in run_checks(warehouse, judge, slow, free):
        typer.echo(f"{outcome.verdict:<8}{outcome.name}: {outcome.detail}")
        has_failed |= outcome.verdict == "FAILED"
    raise typer.Exit(int(has_failed))


def _open(connection: str | None) -> "Snowflake":
    from evalmart.warehouses.snowflake import open_snowflake

    if not connection:
        raise InputError("Name an entry of connections.toml: --connection or EVALMART_CONNECTION.")
    return open_snowflake(connection, ships=False)
