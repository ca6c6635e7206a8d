"""`evalmart rejudge`"""

from typing import Annotated

import typer


def rejudge(
    app: Annotated[str, typer.Option(help="The application whose scores to judge again.")],
    run: Annotated[str | None, typer.Option(help="Only this run.")] = None,
    metric: Annotated[list[str] | None, typer.Option(help="Only this metric; repeatable.")] = None,
    status: Annotated[
        list[str] | None, typer.Option(help="Only scores with this status; repeatable.")
    ] = None,
    judge: Annotated[
        str | None, typer.Option(help="Ask this judge instead of the one in the settings.")
    ] = None,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Spend without asking.")] = False,
) -> None:
    """Ask again, with today's rubric, judge and text. Shows the count and the cost, then asks."""
    from evalmart import warehouses
    from evalmart.warehouses import rejudging

    warehouse = warehouses.connect()
    selection = rejudging.Selection(app, run, metric, status, judge)
    estimate = rejudging.estimate(warehouse, selection)
    typer.echo(estimate.text)
    if not estimate.score_count:
        return
    if not yes:
        typer.confirm("Go on?", abort=True)
    rejudging.rejudge(warehouse, selection)
    typer.echo("Done. The earlier calls stay in evalmart__judge_calls.")
