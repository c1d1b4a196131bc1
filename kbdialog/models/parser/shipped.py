"""Open the shipped checkpoint without Transformers, whose import is most of a command's start."""

import json
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from huggingface_hub import hf_hub_download, try_to_load_from_cache
from safetensors.torch import load_file

from .bert import Bert
from .delta import DELTA_NAME, add_delta, check_base, downloading
from .linker import Linker
from .network import Network
from .pieces import Pieces

SHIPPED = Path(__file__).parent / "checkpoints" / "v1"


def open_shipped() -> Any:
    """As much of `TableParserForDialogue.from_pretrained()` as an `Assistant` needs."""
    config = SimpleNamespace(**json.loads((SHIPPED / "config.json").read_bytes()))
    with downloading(config.pretrained):
        tokenizer, weights = (
            _fetch(config.pretrained, name) for name in ("tokenizer.json", "model.safetensors")
        )
    pieces = Pieces(Path(tokenizer).read_text(encoding="utf-8"))
    linker = Linker(pieces, config, Bert.holding(config.encoder, load_file(weights)))
    check_base(config, linker.base_weights(), SHIPPED)
    network: Any = Network()
    network.add_layers(config.encoder)
    network.load_state_dict(add_delta(SHIPPED / DELTA_NAME, linker.base_weights()), assign=True)
    network.config, network.processor = config, linker
    return network.eval()


def _fetch(repository: str, name: str) -> str:
    """The weights have a fingerprint, so the Hub need not be asked whether they have changed."""
    cached = try_to_load_from_cache(repository, name)
    return cached if isinstance(cached, str) else hf_hub_download(repository, name)
