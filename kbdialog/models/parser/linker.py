"""From a message, its source and its state to the network's input."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from torch import Tensor

from ...engine.state import State
from .bert import Bert
from .features import Encoding, Featuriser
from .linking.catalog import Catalog
from .linking.chance import without_chance_links
from .linking.labels import as_called_in, spaced
from .linking.links import Link, link
from .linking.meanings import Meanings
from .pieces import Pieces

_MOST_CHARACTERS = 16  # for each token


class Linked(NamedTuple):
    message: str
    catalog: Catalog
    state: State
    links: Sequence[Link]
    encoding: Encoding


class Linker:
    """It holds the untrained base encoder, by which linking compares meanings."""

    def __init__(self, pieces: Pieces, config: Any, base: Bert) -> None:
        self.pieces, self.config, self.meanings = pieces, config, Meanings(base, pieces)
        self.featurise = Featuriser(pieces, self.meanings)

    def base_weights(self) -> dict[str, Tensor]:
        """By their names in the network."""
        return self.meanings.encoder.state_dict(prefix="encoder.")

    def fits(self, message: str) -> bool:
        """A word of any length can be one unknown token, so characters are counted too."""
        most = self.config.max_message_length
        return len(message) <= most * _MOST_CHARACTERS and len(self.pieces(message)) - 2 <= most

    def link(self, message: str, catalog: Catalog, state: State) -> Linked:
        catalog = as_called_in(message, spaced(catalog, self.pieces.is_word))
        links = without_chance_links(link(message, catalog), message, catalog.entries)
        encoding = self.featurise(message, catalog, links, state, self.config.max_header_length)
        return Linked(message, catalog, state, links, encoding)
