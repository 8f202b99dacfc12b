"""The viewer's application: its pages, its files, and what an error looks like."""

import mimetypes
from collections.abc import Callable
from datetime import datetime
from importlib.resources import files

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from schemas.errors import SihwangError, UsageError, cause_of, korean_cause_of
from schemas.home import Home
from sihwang.web.cached_reader import CachedReader
from sihwang.web.guard import Guard
from sihwang.web.pages import (
    arena,
    funds,
    limit_ups,
    positions,
    reports,
    runs,
    stock,
    stocks,
    theme,
    themes,
    track_record,
)
from sihwang.web.preparing import Preparer
from sihwang.web.rendering import FOLDER, compile_templates, problem
from sihwang.web.reruns import Reruns
from tasks.report.html import style_sheet
from warehouse.queries.revisions import NotFoundError

_PAGES = (reports, stocks, stock, positions, themes, theme, limit_ups, track_record, funds, arena, runs)
_STOCK_ANSWERS = {"Not Found": "없는 화면입니다.", "Method Not Allowed": "이 주소는 화면의 버튼으로만 쓸 수 있습니다."}


def _explain(_: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return problem(error.status_code, _STOCK_ANSWERS.get(error.detail, error.detail))
    if isinstance(error, RequestValidationError):
        return problem(400, f"주소의 {error.errors()[0]['loc'][-1]} 값이 올바르지 않습니다.")
    if isinstance(error, NotFoundError):
        return problem(404, "저장된 기록에 없습니다.", str(error))
    if isinstance(error, UsageError):
        return problem(400, vars(error).get("korean", "주소나 설정에 잘못된 값이 있습니다."), str(error))
    return problem(500, f"{korean_cause_of(error)} 터미널에서 sihwang doctor로 점검할 수 있습니다.", cause_of(error))


def build_app(home: Home, clock: Callable[[], datetime], *, token: str = "", prepares: bool = False) -> FastAPI:
    """With `prepares`, it works out pages before they are asked for."""
    compile_templates()
    reader = CachedReader(home, clock)
    preparer = Preparer(reader, token)
    app = FastAPI(openapi_url=None, lifespan=preparer.lifespan if prepares else None)
    app.state.reader, app.state.reruns = reader, Reruns(home)
    app.middleware("http")(preparer.note_reader)
    app.middleware("http")(Guard(token))
    for kind in (HTTPException, RequestValidationError, SihwangError, Exception):
        app.add_exception_handler(kind, _explain)
    for page in _PAGES:
        app.include_router(page.router)

    @app.get("/static/report.css")
    def report_style() -> Response:
        return Response(style_sheet(), media_type="text/css")

    @app.get("/static/plotly.js")
    def plotly() -> Response:
        # Its address holds the version, so a browser may keep it.
        path, headers = files("plotly") / "package_data" / "plotly.min.js", {"Cache-Control": "max-age=31536000"}
        return FileResponse(str(path), media_type="text/javascript", headers=headers)

    # Windows' registry may call .js plain text, which `nosniff` then refuses.
    mimetypes.add_type("text/javascript", ".js")
    app.mount("/static", StaticFiles(directory=FOLDER / "static"))
    return app
