"""Any database that SQLAlchemy reaches. Queries run in it, so replies show its present rows."""

import copy
from collections.abc import Hashable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from urllib.parse import quote

import sqlalchemy as sa

from ...errors import InputError
from ...kb.settings import Settings
from . import sqlite
from .backend import Fetch, SourceError, TimeLimitError, time_limit
from .reflection import reflect

_CANCELLED = "57014"  # SQL's code for a statement that was stopped


class DatabaseBackend:
    is_in_memory = False

    def __init__(self, url: sa.URL, settings: Settings) -> None:
        self._url, self._timeout = url, settings.timeout_seconds
        self._file = Path(url.database or "") if url.get_backend_name() == "sqlite" else None
        self.name = str(self._file or url.set(query={}).render_as_string(hide_password=True))
        self._engine = self._create_engine()
        with self._connection() as connection:
            fetch = self._fetcher(connection)
            self.schema, self.sample = reflect(sa.inspect(connection), fetch, settings)
        self.dialect = _for_reading(self._engine.dialect)

    def _create_engine(self) -> sa.Engine:
        options: dict[str, Any] = {"pool_pre_ping": True, "hide_parameters": True}
        if file := self._file:
            if not file.is_file():
                raise InputError(f"Cannot read {file}: there is no such file.")
            # A pooled connection would keep reading a file that has been replaced.
            options = {"creator": lambda: sqlite.connect(file), "poolclass": sa.NullPool}
        elif self._url.get_backend_name() == "postgresql":
            wait = max(2, round(self._timeout))
            limits = {"connect_timeout": wait, "tcp_user_timeout": 1000 * wait}
            options["connect_args"] = {k: v for k, v in limits.items() if k not in self._url.query}
            options["isolation_level"] = "REPEATABLE READ"
            options["execution_options"] = {"postgresql_readonly": True}
        try:
            return sa.create_engine(self._url, **options)
        except (ImportError, sa.exc.ArgumentError, ValueError, TypeError):
            is_ours = self._url.get_backend_name() == "postgresql"
            remedy = "In kbdialog's folder, run: pip install '.[postgres]'" if is_ours else ""
            message = f"No installed driver opens {self.name}. {remedy}"
            raise InputError(message.strip()) from None

    @contextmanager
    def _connection(self) -> Iterator[sa.Connection]:
        """Nothing is ever committed."""
        try:
            connection = self._engine.connect()
        except (sa.exc.SQLAlchemyError, ValueError) as error:
            raise SourceError(f"Cannot connect to {self.name}: {self._cause(error)}") from None
        try:
            with connection:
                if self._file:
                    connection.exec_driver_sql("BEGIN")  # so that a turn sees one version
                elif self._engine.dialect.name == "postgresql":
                    limit = str(max(1, round(1000 * self._timeout)))
                    connection.scalar(sa.func.set_config("statement_timeout", limit, True).select())
                yield connection
        except sa.exc.SQLAlchemyError as error:
            raise self._failure(error) from None

    def _failure(self, error: sa.exc.SQLAlchemyError) -> SourceError:
        """A driver's own words may quote a cell outside the scope, so only its kind is given."""
        cause = getattr(error, "orig", None) or error
        if getattr(cause, "sqlstate", None) == _CANCELLED:
            return TimeLimitError(self._timeout)
        if getattr(error, "connection_invalidated", False):
            return SourceError(f"The connection to {self.name} was lost. Ask again to reconnect.")
        kind = getattr(cause, "sqlite_errorname", type(cause).__name__)
        if kind == "SQLITE_NOTADB":
            return SourceError(f"{self.name} is damaged, or no SQLite file.")
        return SourceError(f"{self.name} could not run the query ({kind}).")

    def _cause(self, error: Exception) -> str:
        text = str(getattr(error, "orig", None) or error)
        given = [self._url.password, *self._url.normalized_query.get("password", ())]
        for secret in filter(None, given):
            text = text.replace(secret, "***").replace(quote(secret, safe=""), "***")
        return " ".join(text.partition("\n")[0].split())

    def _fetcher(self, connection: sa.Connection) -> Fetch:
        driver = connection.connection.driver_connection
        stop = getattr(driver, "interrupt", None) or getattr(driver, "cancel", lambda: None)

        def fetch(statement: sa.Select[Any]) -> Sequence[Sequence[Any]]:
            with time_limit(self._timeout, stop):
                return connection.execute(statement).all()

        return fetch

    @contextmanager
    def connect(self) -> Iterator[Fetch]:
        with self._connection() as connection:
            yield self._fetcher(connection)

    def stamp(self) -> Hashable | None:
        if self._file:
            return sqlite.stamp(self._file)
        if self._engine.dialect.name != "postgresql":
            return None
        with self._connection() as connection:  # any write to the server moves it
            return connection.scalar(sa.select(sa.cast(sa.func.txid_current_snapshot(), sa.String)))

    def close(self) -> None:
        self._engine.dispose()


def parse_url(text: str) -> sa.URL:
    """An error never repeats the text, which may hold a password."""
    try:
        url = sa.make_url(text)
    except (sa.exc.ArgumentError, ValueError):
        url = None
    if url is None or "@" in f"{url.host}{url.database if url.password else ''}":
        raise InputError(
            "The database's URL is malformed. Write it as postgresql://user:password@host/name, "
            "with %40 for an @ in the password."
        )
    return url.set(drivername="postgresql") if url.drivername == "postgres" else url


def _for_reading(dialect: sa.Dialect) -> sa.Dialect:
    """A driver that takes `%s` parameters has every other % doubled."""
    plain = copy.copy(dialect)
    plain.paramstyle, plain.positional = "named", False
    plain.identifier_preparer = plain.preparer(plain)
    return plain
