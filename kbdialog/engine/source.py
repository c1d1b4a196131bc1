"""Open files or a database, and keep up with their changes."""

import time
from collections.abc import Hashable
from pathlib import Path
from threading import Lock
from typing import Any

import sqlalchemy as sa

from ..errors import InputError
from ..kb.files import file_stamp
from ..kb.knowledge_base import KnowledgeBase
from ..kb.references import Reference
from ..kb.settings import SettingsSource, load_settings
from .backends.backend import Backend, SourceError
from .backends.database import DatabaseBackend, parse_url
from .backends.files import FileBackend
from .places import database_place, is_url, places
from .scope import Scope, ScopeKey, scope_key
from .teaching import check_wording, taught
from .view import View

_MOST_VIEWS = 64


class Source:
    """From a file, several, a SQLite file, a SQLAlchemy URL, records or a `KnowledgeBase`."""

    def __init__(self, kb: Any, settings: SettingsSource = None) -> None:
        is_loaded = isinstance(kb, KnowledgeBase)
        self.settings = kb.settings if is_loaded and settings is None else load_settings(settings)
        self._given, self._url = kb, database_url(kb)
        self._paths = [] if self._url else list(map(Path, places(kb)))
        self._lock = Lock()
        self._views: dict[ScopeKey, View] = {}
        self._open()
        if self.settings.templates:
            check_wording(self.view(), self.settings.templates)

    def view(self, scope: Scope = None) -> View:
        key = scope_key(scope)
        with self._lock:
            if time.monotonic() - self._checked >= self.settings.refresh_seconds:
                try:
                    self._refresh()
                except InputError as error:  # the source is at fault, and not whoever is asking
                    raise SourceError(str(error)) from None
            view = self._views.pop(key, None) or View(self.backend, key)
            self._views[key] = view  # last, as the most recent
            if len(self._views) > _MOST_VIEWS:
                del self._views[next(iter(self._views))]
            return view

    def overview(self) -> tuple[KnowledgeBase, list[Reference]]:
        """For the owner: the tables as they were read, or their first rows, and how they relate."""
        return self.backend.sample, [join.reference for join in self.backend.schema.joins]

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self._given, self.settings)

    def close(self) -> None:
        self.backend.close()

    def _open(self) -> None:
        stamp = self._file_stamps()
        backend = self._read()
        backend.schema = taught(backend.schema, self.settings)
        self.backend: Backend = backend
        self._views = {}
        self._stamp = stamp if self._paths else self.backend.stamp()
        self._checked = time.monotonic()

    def _read(self) -> Backend:
        if self._url:
            return DatabaseBackend(self._url, self.settings)
        if self._paths:
            return FileBackend(KnowledgeBase.from_file(*self._paths, settings=self.settings))
        if isinstance(self._given, KnowledgeBase):
            return FileBackend(self._given)
        return FileBackend(KnowledgeBase.from_records(self._given, settings=self.settings))

    def _refresh(self) -> None:
        """A file that can no longer be read is an error on every turn, and never a stale answer."""
        stamp = self._file_stamps() if self._paths else self.backend.stamp()
        if stamp is None or stamp != self._stamp:
            if self._paths:
                return self._open()
            for view in self._views.values():
                view.forget()
        self._stamp, self._checked = stamp, time.monotonic()
        return None

    def _file_stamps(self) -> Hashable:
        return tuple(path.exists() and file_stamp(path) for path in self._paths)


def database_url(kb: Any) -> sa.URL | None:
    if isinstance(kb, sa.URL):
        return kb
    if (place := database_place(kb)) is None:
        return None
    return parse_url(place) if is_url(place) else sa.URL.create("sqlite", database=place)
