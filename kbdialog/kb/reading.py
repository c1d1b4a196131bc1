"""Read tables from files."""

import csv
import json
import os
from pathlib import Path

from ..errors import InputError
from .table import Table


def read_tables(path: str | os.PathLike[str]) -> list[Table]:
    path = Path(path)
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            if path.suffix.lower() == ".json":
                table = Table.from_records(path.stem, json.load(file, parse_float=str))
            else:
                header, *rows = [row for row in csv.reader(file) if any(row)] or [[]]
                table = Table(path.stem, header, rows)
    except (OSError, ValueError, TypeError, csv.Error) as error:
        raise InputError(f"Cannot read {path}: {error}") from error
    if not table.rows:
        raise InputError(f"{path} is empty: a table needs a header and at least one row.")
    return [table]
