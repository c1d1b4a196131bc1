"""What the service and the page share: errors as JSON, limits on requests, and a server."""

import json
import signal
import socket
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import uvicorn
from fastapi import FastAPI
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.exceptions import HTTPException
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.middleware.trustedhost import TrustedHostMiddleware

from ..errors import InputError

LOOPBACK = "127.0.0.1"
_LAST_SECONDS = 60  # for the requests under way, after SIGTERM


class AsciiResponse(JSONResponse):
    """A request may hold a lone surrogate, which only an escape can carry back."""

    def render(self, content: Any) -> bytes:
        return json.dumps(content, separators=(",", ":")).encode()


def error_response(
    status: int, message: str, headers: Mapping[str, str] | None = None
) -> AsciiResponse:
    """In the shape that OpenAI's clients read."""
    kind = "server_error" if status >= 500 else "invalid_request_error"
    return AsciiResponse({"error": {"message": message, "type": kind}}, status, headers)


def new_app(max_body_bytes: int, local_host: str | None, **options: Any) -> FastAPI:
    """With `local_host`, a web site cannot reach it by pointing its own name at this machine."""
    app = FastAPI(default_response_class=AsciiResponse, redoc_url=None, **options)
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=max_body_bytes)
    if local_host:
        names = [LOOPBACK, "localhost", "[::1]", local_host]
        app.add_middleware(TrustedHostMiddleware, allowed_hosts=names)

    @app.exception_handler(HTTPException)
    async def refused(_: Any, error: HTTPException) -> AsciiResponse:
        return error_response(error.status_code, error.detail, error.headers)

    @app.exception_handler(InputError)
    async def unusable(_: Any, error: InputError) -> AsciiResponse:
        return error_response(400, str(error))

    @app.exception_handler(RequestValidationError)
    async def malformed(_: Any, error: RequestValidationError) -> AsciiResponse:
        fault = max(error.errors(), key=lambda each: len(each["loc"]))  # of a union's, the nearest
        place = ".".join(str(part)[:40] for part in fault["loc"] if "[" not in str(part))
        return error_response(400, f"`{place}` is wrong. {fault['msg']}.")

    return app


class Host:
    """It takes its port at once, so that one in use is reported before the model loads."""

    def __init__(self, host: str = LOOPBACK, port: int = 0) -> None:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        try:
            self._socket = socket.create_server((host, port), family=family)
        except OSError as error:
            raise InputError(f"Cannot listen on {host}, port {port}: {error.strerror}") from error
        # Or a reply's body would wait 40 ms for its headers to be acknowledged.
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        name = f"[{host}]" if ":" in host else host
        self.address = f"http://{name}:{self._socket.getsockname()[1]}"

    def run(self, app: FastAPI) -> None:
        """Until SIGTERM or Ctrl-C, and then until the requests under way are answered."""
        signal.signal(signal.SIGTERM, lambda *_: None)  # uvicorn raises it again once it is done
        print(f"Listening on {self.address}", flush=True)
        _server(app).run([self._socket])

    @contextmanager
    def running(self, app: FastAPI) -> Iterator[str]:
        """In another thread. Gives its address."""
        server = _server(app)
        thread = threading.Thread(target=server.run, args=([self._socket],))
        thread.start()
        try:
            yield self.address
        finally:
            server.should_exit = True
            thread.join()


def _server(app: FastAPI) -> uvicorn.Server:
    options: dict[str, Any] = {"log_config": None, "server_header": False, "ws": "none"}
    return uvicorn.Server(uvicorn.Config(app, timeout_graceful_shutdown=_LAST_SECONDS, **options))
