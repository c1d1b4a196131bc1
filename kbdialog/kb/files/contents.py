"""What a reader finds in a file."""

from collections.abc import Mapping
from typing import NamedTuple

from ..table import Table


class Contents(NamedTuple):
    tables: list[Table]
    skipped: Mapping[str, str] = {}  # each sheet left out, with its notice; "" if by request
