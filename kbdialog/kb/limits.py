"""The largest table that is read."""

from ..errors import InputError

MAX_ROWS, MAX_COLUMNS, MAX_CELLS, MAX_CELL_LENGTH = 5_000_000, 1_000, 100_000_000, 40_000
MAX_BYTES = 4 * 2**30  # of a file, once unpacked


def check_size(what: str, rows: int, columns: int = 1, unpacked: int = 0) -> None:
    if rows > MAX_ROWS or columns > MAX_COLUMNS or rows * columns > MAX_CELLS:
        raise InputError(
            f"{what} is past the limit of {MAX_ROWS:,} rows, {MAX_COLUMNS:,} columns and "
            f"{MAX_CELLS:,} cells. Put it in a database."
        )
    if unpacked > MAX_BYTES:
        raise InputError(f"{what} is past the limit of {MAX_BYTES // 2**30} GB, once unpacked.")
