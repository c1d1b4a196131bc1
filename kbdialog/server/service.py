"""The service's routes. It keeps no conversation: each request brings its own."""

import logging
from collections.abc import Sequence
from typing import Annotated, Any

from fastapi import APIRouter, Depends, FastAPI, HTTPException, Response
from fastapi.middleware.cors import CORSMiddleware
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from .. import __version__
from ..engine.backends.backend import SourceError, TimeLimitError
from ..engine.engine import MAX_ROWS
from ..engine.schema import TableSchema
from ..engine.scope import Scope
from ..engine.wording.names import column_noun, row_noun
from ..errors import InputError
from ..pipeline import KbDialoguePipeline, ParserPipeline, source_of
from . import bodies, completions
from .access import Keys
from .hosting import LOOPBACK, AsciiResponse, error_response, new_app
from .question_log import QuestionLog
from .worker import Worker

logger = logging.getLogger(__name__)
_ERRORS: Any = {
    "4XX": {"model": bodies.Error, "description": "The request or its key is at fault."},
    413: {"content": {"text/plain": {}}, "description": "The body is over 1 MiB."},
    503: {"model": bodies.Error, "description": "It is overloaded, or cannot read its tables."},
}


class Service:
    def __init__(
        self,
        bot: KbDialoguePipeline,
        keys: Keys | None = None,
        log: QuestionLog | None = None,
        worker: Worker | None = None,
    ) -> None:
        self.bot, self.source, self.is_parser = bot, source_of(bot), isinstance(bot, ParserPipeline)
        self.keys, self.log, self.worker = keys or Keys(), log, worker or Worker()
        if log and not self.is_parser:
            raise InputError(
                "Only the parser declines or gives a confidence, so only it has --log."
            )
        for scope in self.keys.scopes():  # a fault in one is reported now
            self.source.view(scope)
        bot("hello")  # indexes the tables

    def app(self, host: str = LOOPBACK, origins: Sequence[str] = ()) -> FastAPI:
        local_host = None if self.keys else host
        app = new_app(bodies.MAX_BODY_BYTES, local_host, title="kbdialog", version=__version__)
        if origins:
            allowed = {"allow_methods": ["GET", "POST"], "allow_headers": ["*"]}
            app.add_middleware(CORSMiddleware, allow_origins=origins, **allowed)  # type: ignore[arg-type]
        app.exception_handler(SourceError)(_unavailable)
        app.get("/health", responses={503: _ERRORS[503]})(self.health)
        app.include_router(self._routes())
        return app

    def health(self) -> dict[str, str]:
        """Whether the tables can be read. It needs no key, and does not queue."""
        with self.source.view().connect():
            return {"status": "ok"}

    def _routes(self) -> APIRouter:
        router = APIRouter(prefix="/v1", responses=_ERRORS)
        given = Depends(HTTPBearer(auto_error=False))

        async def scope_of(bearer: Annotated[HTTPAuthorizationCredentials | None, given]) -> Scope:
            if not (key := bearer and self.keys.find(bearer.credentials)) and self.keys:
                fault = "Send a valid API key, as `Authorization: Bearer KEY`."
                raise HTTPException(401, fault, {"WWW-Authenticate": "Bearer"})
            return key.scope if key else None

        scoped = Depends(scope_of)

        @router.post("/answer", response_model=bodies.Reply)
        async def answer(body: bodies.AnswerRequest, scope: Annotated[Any, scoped]) -> Response:
            """The whole reply to a conversation."""
            return AsciiResponse(await self._reply(body, scope, body.max_rows))

        streamed: Any = {200: {"content": {"text/event-stream": {}}}}

        @router.post("/chat/completions", response_model=bodies.Completion, responses=streamed)
        async def chat(body: bodies.CompletionRequest, scope: Annotated[Any, scoped]) -> Response:
            """As OpenAI's. The whole reply, with its citations, is in the field `kbdialog`."""
            reply = await self._reply(body, scope)
            if body.stream:
                events = completions.completion_events(reply)
                return Response(events, media_type="text/event-stream")
            return AsciiResponse(completions.completion(reply))

        @router.get("/models", dependencies=[scoped])
        async def models() -> dict[str, Any]:
            """As OpenAI's. There is one."""
            return completions.model_list()

        @router.get("/tables", response_model=bodies.Tables)
        def tables(scope: Annotated[Any, scoped]) -> Any:
            """The tables and columns that this key can ask about."""
            return {"tables": list(map(_described, self.source.view(scope).schema.tables.values()))}

        return router

    async def _reply(self, body: Any, scope: Scope, max_rows: int = MAX_ROWS) -> Any:
        messages = body.model_dump()["messages"]

        def job() -> Any:
            reply = self.bot(
                messages, scope=scope, **{"max_rows": max_rows} if self.is_parser else {}
            )
            if self.log:
                self.log.record(messages, scope, reply)
            return reply

        return await self.worker.run(job)


async def _unavailable(_: Any, error: SourceError) -> Response:
    """The cause names files and hosts, so only the owner is told."""
    logger.error("%s", error)
    if isinstance(error, TimeLimitError):
        return error_response(503, "The query took too long. Ask for less.")
    return error_response(503, "The tables cannot be read just now.", {"Retry-After": "1"})


def _described(table: TableSchema) -> dict[str, Any]:
    columns = [
        {"name": c.name, "label": column_noun(c).strip("“”"), "type": c.type, "unit": c.unit}
        | {"description": c.taught.description}
        for c in table.columns.values()
    ]
    named = {"name": table.name, "row_name": row_noun(table)}
    return named | {"naming_columns": table.naming, "columns": columns}
