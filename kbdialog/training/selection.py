"""The dev score by which a checkpoint is chosen. Ranks share the turns, and count each once."""

from collections.abc import Sequence

import torch
from accelerate import PartialState
from accelerate.utils import gather_object, send_to_device

from ..models.common.modeling import DialogueModel
from ..models.common.processing import IGNORED, Example
from .batching import TurnDataset
from .evaluation import Evaluation

SELECTED_ON = ("bleu", "entity_f1", "inform", "success")
_BATCH_SIZE = 16


def benchmark_scores(model: DialogueModel, evaluation: Evaluation) -> dict[str, float]:
    share = _my_share(len(evaluation.references))
    lines = zip(share, evaluation.predict(model, share), strict=True)
    scores = evaluation.score([line for _, line in sorted(gather_object(list(lines)))])
    chosen = {name: scores[name] for name in SELECTED_ON if name in scores}
    return chosen | {"mean": sum(chosen.values()) / len(chosen)}


@torch.no_grad()
def loss_per_token(model: DialogueModel, examples: Sequence[Example]) -> dict[str, float]:
    """The Trainer's own loop would pad the ranks' last batches with repeats."""
    turns, share, parts = TurnDataset(examples), _my_share(len(examples)), []
    model.eval()
    for start in range(0, len(share), _BATCH_SIZE):
        batch = model.processor.collate([turns[i] for i in share[start : start + _BATCH_SIZE]])
        loss = model(**send_to_device(batch, model.device), num_items_in_batch=1).loss
        parts.append((loss.item(), int((batch["labels"] != IGNORED).sum())))
    parts = gather_object(parts)
    return {"loss": sum(loss for loss, _ in parts) / max(sum(tokens for _, tokens in parts), 1)}


def _my_share(count: int) -> range:
    state = PartialState()
    return range(state.process_index, count, state.num_processes)
