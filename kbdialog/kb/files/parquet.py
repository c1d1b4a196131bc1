"""Parquet files, with the index that pandas may have stored."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import InputError
from ..limits import check_size
from ..settings import Settings
from ..table import Table
from .cells import MACHINE_WRITTEN, cell_text
from .contents import Contents
from .records import ROW_LABELS


def read_parquet(path: Path, settings: Settings) -> Contents:
    from pyarrow import ArrowException, parquet, types

    try:
        with path.open("rb") as file:
            reader = parquet.ParquetFile(file)
            groups = map(reader.metadata.row_group, range(reader.num_row_groups))
            unpacked = sum(group.total_byte_size for group in groups)
            check_size("The table", reader.metadata.num_rows, len(reader.schema_arrow), unpacked)
            columns = list(_columns(reader.read()))
        rows = list(zip(*(_cells(values) for _, values in columns), strict=True))
        is_number = (types.is_floating, types.is_decimal)
        guesses = {n: MACHINE_WRITTEN for n, v in columns if any(f(v.type) for f in is_number)}
        given = settings.table(path.stem).with_guesses(guesses)
        return Contents([Table(path.stem, [name for name, _ in columns], rows, settings=given)])
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    except (ArrowException, ValueError, OverflowError, LookupError, TypeError) as error:
        raise InputError(f"{path} is damaged, or no Parquet file.") from error


def _columns(data: Any) -> Iterator[tuple[str, Any]]:
    """The index first, if it has a name or holds labels and not row numbers."""
    from pyarrow import chunked_array, types

    index = (data.schema.pandas_metadata or {}).get("index_columns", [])
    for level in index:
        if isinstance(level, dict):  # a range, which has no column
            numbers = range(level["start"], level["stop"], level["step"])
            if level["name"] is not None and len(numbers) == len(data):
                yield str(level["name"]), chunked_array([np.array(numbers)])
        elif not level.startswith("__index_level_"):
            yield level, data[level]
        elif not types.is_integer(data[level].type) and ROW_LABELS not in data.column_names:
            yield ROW_LABELS, data[level]
    named = zip(data.column_names, data.columns, strict=True)
    yield from ((name, values) for name, values in named if name not in index)


def _cells(values: Any) -> list[str]:
    """Each distinct value is spelt once."""
    from pyarrow import types

    if types.is_nested(values.type) or types.is_null(values.type):
        return list(map(cell_text, values.to_pylist()))
    encoded = values.dictionary_encode().unify_dictionaries().combine_chunks()
    distinct = encoded.dictionary
    # A float32 keeps its short spelling only as NumPy's own scalar.
    is_short = types.is_floating(distinct.type) and distinct.type.bit_width < 64
    spellings = [*map(cell_text, distinct.to_numpy() if is_short else distinct.to_pylist()), ""]
    codes = encoded.indices.cast("int64").fill_null(len(distinct)).to_pylist()
    return list(map(spellings.__getitem__, codes))
