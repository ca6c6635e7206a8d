"""The viewer's routes."""

from collections.abc import Callable
from typing import Any
from urllib.parse import quote

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from evalmart import settings
from evalmart.errors import EvalmartError, InputError, NotFoundError
from evalmart.importers import receiver
from evalmart.viewer import forms, guards
from evalmart.viewer.addresses import Address
from evalmart.viewer.freshness import Freshness
from evalmart.viewer.pages import comparison, listings, metrics, monitoring, runs, trace
from evalmart.viewer.rebuilds import Rebuilder
from evalmart.viewer.rendering import STATIC_FOLDER, render
from evalmart.viewer.tables import Tables
from evalmart.warehouses.protocol import Warehouse

Page = Callable[..., dict[str, Any]]

# Path, section of the menu, template, and the function that reads what it shows.
_PAGES: tuple[tuple[str, str, str, Page], ...] = (
    ("/", "runs", "runs.html", runs.runs_page),
    ("/runs/{run_id:path}", "runs", "run.html", runs.run_page),
    ("/compare", "compare", "compare.html", comparison.comparison_page),
    ("/traces", "traces", "traces.html", listings.traces_page),
    ("/traces/{record_id:path}", "traces", "trace.html", trace.trace_page),
    ("/collections", "collections", "collections.html", listings.collections_page),
    ("/metrics", "metrics", "metrics.html", metrics.metrics_page),
    ("/metrics/{name:path}", "metrics", "metric.html", metrics.metric_page),
    ("/monitoring", "monitoring", "monitoring.html", monitoring.monitoring_page),
)


def create_app(
    warehouse: Warehouse, *, rebuilder: Rebuilder | None = None, token: str | None = None
) -> Starlette:
    """The viewer and the OTLP receiver. The caller starts and stops `rebuilder`."""
    tables = Tables(warehouse)
    routes = [
        *(Route(path, _endpoint(*page)) for path, *page in _PAGES),  # type: ignore[arg-type]
        Route("/span.json", _span_json),
        Route("/status", _status),
        Route("/build", _build, methods=["POST"]),
        Route("/feedback", forms.rate, methods=["POST"], max_body_size=forms.MAX_BYTES),
        Route(guards.SIGN_IN_PATH, forms.sign_in, methods=["POST"], max_body_size=forms.MAX_BYTES),
        Mount("/static", StaticFiles(directory=STATIC_FOLDER)),
        receiver.route,
    ]
    app = Starlette(
        routes=routes,
        middleware=[Middleware(guards.Guard, token, forms.sign_in_page)],
        exception_handlers={EvalmartError: _problem, 404: _problem},
    )
    app.state.tables, app.state.token = tables, token
    app.state.freshness = Freshness(tables, rebuilder)
    return app


def _frame(request: Request, section: str | None) -> dict[str, Any]:
    """What every page's header and notices need."""
    freshness: Freshness = request.app.state.freshness
    return {
        "section": section,
        "address": Address(quote(request.scope["path"]), request.query_params.multi_items()),
        "status": freshness.status(),
        "is_local": freshness.is_local,
        "can_build": freshness.rebuilder is not None,
        "home": settings.home(),
        "origin": str(request.base_url).rstrip("/"),
    }


def _endpoint(section: str, template: str, read: Page) -> Callable[[Request], Response]:
    def show(request: Request) -> Response:
        frame, state = _frame(request, section), request.app.state
        if not state.freshness.is_built():
            return HTMLResponse(render("start.html", **frame))
        context = frame | read(state.tables, frame["address"], **request.path_params)
        return HTMLResponse(render(context.get("template", template), **context))

    return show


def _span_json(request: Request) -> Response:
    asked = Address(params=request.query_params.multi_items())
    text = trace.span_json(request.app.state.tables, asked.get("record"), asked.get("span"))
    return Response(text, media_type="application/json")


def _status(request: Request) -> Response:
    status = request.app.state.freshness.status()
    return JSONResponse({"state": status.state, "version": status.version})


def _build(request: Request) -> Response:
    rebuilder = request.app.state.freshness.rebuilder
    if rebuilder is None:
        raise InputError("This viewer only reads. Run `evalmart build`.")
    rebuilder.ask()
    return RedirectResponse(forms.own_path(request.query_params.get("next")), 303)


def _problem(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        error = NotFoundError("There is no page at this address.")
    code = (
        404 if isinstance(error, NotFoundError) else 400 if isinstance(error, InputError) else 503
    )
    page = render("problem.html", **_frame(request, None), code=code, message=str(error))
    return HTMLResponse(page, code)
