"""The published entity files: values by type, and SMD's places as records."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

EntityFile = Mapping[str, Sequence[Any]]


def typed_values(entities: EntityFile) -> Iterator[tuple[str, str]]:
    for kind, values in entities.items():
        for value in values:
            fields = value.values() if isinstance(value, Mapping) else [value]
            yield from ((kind, str(field).lower()) for field in fields)


def joined_values(entities: EntityFile) -> set[str]:
    """Untrimmed, as the published scorers leave them."""
    return {value.replace(" ", "_") for _, value in typed_values(entities)}
