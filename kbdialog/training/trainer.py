"""The stock Trainer, with batches of like length and a dev score from generated replies."""

from collections.abc import Callable
from typing import Any

from transformers import Trainer, TrainerControl

from .batching import LengthSampler


class DialogueTrainer(Trainer):
    control: TrainerControl

    def __init__(self, score: Callable[[], dict[str, float]] | None, **kwargs: Any) -> None:
        """`score` rates the model on dev. Without it, `evaluate` reports the dev loss."""
        super().__init__(**kwargs)
        self._score = score

    def _get_train_sampler(self, train_dataset: Any = None) -> LengthSampler:
        per_step = self.args.train_batch_size * self.args.gradient_accumulation_steps
        return LengthSampler(self.train_dataset, per_step * self.args.world_size)

    def evaluate(self, *args: Any, **kwargs: Any) -> dict[str, float]:
        if self._score is None:
            return super().evaluate(*args, **kwargs)
        metrics = {f"eval_{name}": value for name, value in self._score().items()}
        self.log(dict(metrics))
        self.control = self.callback_handler.on_evaluate(
            self.args, self.state, self.control, metrics
        )
        return metrics

    def floating_point_ops(self, inputs: Any) -> int:
        return 0  # the estimate walks every parameter at every step, which a small model notices
