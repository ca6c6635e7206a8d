"""What a person can submit: a rating, and the token."""

import re
from urllib.parse import quote

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from evalmart import tracing
from evalmart.errors import InputError, WarehouseError
from evalmart.feedback.ratings import add_feedback
from evalmart.viewer import guards
from evalmart.viewer.addresses import Address, link
from evalmart.viewer.pages import trace
from evalmart.viewer.rendering import render
from evalmart.viewer.tables import Tables

MAX_BYTES = 256 * 1024
# The scale on which judges rate, so that the two can agree exactly.
RATING_SCALE = (0, 3)

_STORE_SECONDS = 15
_OWN_PATH = re.compile(r"/(?![/\\])[!-~]*")


def own_path(path: str | None) -> str:
    """Where to go after a form, which is never another site."""
    return path if path and _OWN_PATH.fullmatch(path) else "/"


async def rate(request: Request) -> Response:
    target = await run_in_threadpool(
        _store_rating, request.app.state.tables, await _fields(request)
    )
    return RedirectResponse(target, 303)


def _store_rating(tables: Tables, form: Address) -> str:
    metric, rating = (form.get("metric") or "").strip(), form.number("rating")
    if not metric or rating is None:
        raise InputError("A rating needs a metric and a number from 0 to 3.")
    # Read through the tables, so that a role can rate only what it can see.
    record = trace.find_record(tables, form.get("record"))
    directions = {s["metric_name"]: s["higher_is_better"] for s in trace.scores_of(tables, record)}
    add_feedback(
        record["record_id"],
        metric,
        rating,
        comment=form.get("comment"),
        rater=form.get("rater"),
        scale=RATING_SCALE,
        higher_is_better=directions.get(metric),
        app_name=record["app_name"],
    )
    if not (tracing.flush(_STORE_SECONDS) and tables.warehouse.sync(_STORE_SECONDS)):
        raise WarehouseError(
            "The rating has not reached the warehouse yet. The viewer keeps trying while it runs, "
            "and its log says what is in the way."
        )
    return link("/traces", record["record_id"], tab="scores", rated=metric)


def sign_in_page(request: Request) -> Response:
    return _sign_in_form(f"{quote(request.scope['path'])}?{request.url.query}".rstrip("?"), False)


async def sign_in(request: Request) -> Response:
    form, token = await _fields(request), request.app.state.token
    response = RedirectResponse(own_path(form.get("next")), 303)
    if token is None:
        return response
    if not guards.is_same((form.get("token") or "").strip(), token):
        return _sign_in_form(form.get("next"), True)
    is_secure = request.url.scheme == "https"
    response.set_cookie(guards.COOKIE, guards.cookie_for(token), httponly=True, secure=is_secure)
    return response


def _sign_in_form(target: str | None, is_wrong: bool) -> Response:
    return HTMLResponse(render("sign_in.html", target=own_path(target), is_wrong=is_wrong), 401)


async def _fields(request: Request) -> Address:
    async with request.form(max_files=0) as form:
        return Address(params=[(key, str(value)) for key, value in form.multi_items()])
