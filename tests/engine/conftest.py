import os
import uuid

import pytest
import sqlalchemy as sa
import worlds

from kbdialog.engine.engine import Engine


@pytest.fixture
def postgres():
    """The URL of a new, empty database."""
    if not os.environ.get("KBDIALOG_POSTGRES"):
        pytest.skip("run the tests through tests/with_postgres.sh")
    url, name = sa.make_url(os.environ["KBDIALOG_POSTGRES"]), f"test_{uuid.uuid4().hex}"
    server = sa.create_engine(url, isolation_level="AUTOCOMMIT", poolclass=sa.NullPool)
    with server.connect() as connection:
        connection.exec_driver_sql(f"CREATE DATABASE {name}")
        yield url.set(database=name).render_as_string(hide_password=False)
        connection.exec_driver_sql(f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture(params=["files", "sqlite", "postgres"])
def open_world(request, tmp_path):
    """Puts a world into each back end in turn."""
    url = request.getfixturevalue("postgres") if request.param == "postgres" else None
    engines = []

    def open_(world, change=lambda settings: None):
        settings = worlds.settings(has_keys=request.param != "files")
        change(settings)
        if request.param == "files":
            engines.append(Engine(worlds.as_files(world, settings)))
        elif url:
            engines.append(Engine(worlds.as_postgres(world, url), settings))
        else:
            engines.append(
                Engine(worlds.as_sqlite(world, tmp_path / f"{len(engines)}.db"), settings)
            )
        return engines[-1]

    yield open_
    for engine in engines:
        engine.source.close()
