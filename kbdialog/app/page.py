"""The page's routes. They serve its own script alone, and are no public interface."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Body, Depends, FastAPI, Header, Query, Response, UploadFile
from fastapi.staticfiles import StaticFiles

from ..pipeline import KbDialoguePipeline
from ..server.hosting import LOOPBACK, AsciiResponse, new_app
from ..server.worker import Worker
from .actions import Actions
from .downloads import csv_file, excel_file
from .edits import RowEdit
from .uploads import MOST_BYTES
from .visits import Visit, Visits

Format = Literal["csv", "xlsx"]
_STATIC = Path(__file__).with_name("static")
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "Cache-Control": "no-cache",
}


class _Files(StaticFiles):
    def file_response(self, *args: Any, **kwargs: Any) -> Response:
        response = super().file_response(*args, **kwargs)
        response.headers.update(_HEADERS)
        return response


class Page:
    def __init__(self, bot: KbDialoguePipeline) -> None:
        self.actions, self.visits = Actions(bot), Visits()
        self.worker = Worker(max_wait=3600)  # behind a large upload

    def app(self) -> FastAPI:
        app = new_app(MOST_BYTES, LOOPBACK, openapi_url=None)
        app.include_router(self._routes())
        app.mount("/", _Files(directory=_STATIC, html=True))
        return app

    async def _runner(
        self, x_visit: Annotated[str, Header(min_length=32)], x_change: str = Header("")
    ) -> Any:
        """The secret comes in a header, which no other site can make a browser send."""
        visit = self.visits[x_visit]

        async def run(action: Callable[..., Any], *arguments: Any) -> Response:
            found = await self.worker.run(lambda: _once(visit, x_change, action, arguments))
            response = Response(found) if isinstance(found, bytes) else AsciiResponse(found)
            response.headers["Cache-Control"] = "no-store"
            return response

        return run

    def _routes(self) -> APIRouter:
        router, actions, runner = APIRouter(prefix="/api"), self.actions, Depends(self._runner)

        @router.get("/view")
        async def view(run: Any = runner) -> Response:
            return await run(actions.view)

        @router.get("/rows")
        async def rows(
            table: str, start: Annotated[int, Query(ge=0, le=10**9)], run: Any = runner
        ) -> Response:
            return await run(actions.rows, table, start)

        @router.get("/table")
        async def table(name: str, format: Format, run: Any = runner) -> Response:
            return await run(self._table_file, name, format)

        @router.get("/result")
        async def result(number: int, format: Format, run: Any = runner) -> Response:
            write = csv_file if format == "csv" else excel_file
            return await run(lambda visit: write(*actions.result(visit, number)))

        @router.post("/ask")
        async def ask(
            message: Annotated[str, Body(pattern=r"\S")],
            choice: Annotated[int | None, Body(ge=1)] = None,
            run: Any = runner,
        ) -> Response:
            return await run(actions.ask, message, choice)

        @router.post("/save")
        async def save(
            table: Annotated[str, Body()],
            edits: list[RowEdit],
            is_sure: Annotated[bool, Body()],
            run: Any = runner,
        ) -> Response:
            return await run(actions.save, table, edits, is_sure)

        @router.post("/upload")
        async def upload(files: list[UploadFile], run: Any = runner) -> Response:
            return await run(actions.upload, files)

        @router.post("/restart")
        async def restart(run: Any = runner) -> Response:
            return await run(actions.restart)

        @router.post("/restore")
        async def restore(run: Any = runner) -> Response:
            return await run(actions.restore)

        return router

    def _table_file(self, visit: Visit, name: str, format: Format) -> bytes:
        table = self.actions.table(visit, name)
        if format == "csv":
            return csv_file(table.columns, table.rows)
        formats = {header: table.column(header).format for header in table.columns}
        amounts = [h for h, form in formats.items() if (form.type, form.decimal) == ("number", ".")]
        return excel_file(table.columns, table.rows, amounts)


def _once(visit: Visit, change: str, action: Callable[..., Any], arguments: Any) -> Any:
    """A browser that lost the reply to a change asks again, under the same name."""
    if not change:
        return action(visit, *arguments)
    if visit.last_change[0] != change:
        visit.last_change = (change, action(visit, *arguments))
    return visit.last_change[1]
