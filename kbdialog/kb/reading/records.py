"""Files of records: JSON, JSON Lines and Parquet."""

from pathlib import Path
from typing import Any

from ...errors import InputError
from ..table import Table
from .text_files import json_lines, parse_json, read_text


def read_json(path: Path) -> list[Table]:
    """A list of records, or an object with such a list for each table."""
    content = parse_json(read_text(path), path)
    tables = content if isinstance(content, dict) else {path.stem: content}
    if not all(isinstance(records, list) for records in tables.values()):
        raise InputError(f"{path} must hold a list of records, or an object of such lists.")
    return [_table(path, name, records) for name, records in tables.items()]


def read_json_lines(path: Path) -> list[Table]:
    return [_table(path, path.stem, [record for _, record in json_lines(path)])]


def read_parquet(path: Path) -> list[Table]:
    from pyarrow import ArrowException, parquet

    try:
        with path.open("rb") as file:
            return [_table(path, path.stem, parquet.ParquetFile(file).read().to_pylist())]
    except ArrowException as error:
        raise InputError(f"{path} is damaged, or no Parquet file.") from error


def _table(path: Path, name: str, records: list[Any]) -> Table:
    try:
        return Table.from_records(name, records)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
