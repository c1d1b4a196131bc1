"""The stock Trainer, with batches of like length, our dev score, and saves that fail clearly."""

from collections.abc import Callable, Mapping
from typing import Any

from transformers import Trainer, TrainerControl

from .averaging import WeightAverage
from .batching import LengthSampler
from .muon import Muon
from .run_folder import saving_to


class DialogueTrainer(Trainer):
    control: TrainerControl
    optimizer: Any

    def __init__(
        self, score: Callable[[], dict[str, float]], optimizer: Mapping[str, Any], **kwargs: Any
    ) -> None:
        """`score` rates the model on dev, and gives the same answer on every rank. `optimizer` is
        that section of a recipe."""
        super().__init__(eval_dataset=(), **kwargs)
        self._score, self._settings = score, optimizer
        self._average = WeightAverage(self.model) if optimizer.get("average_weights") else None
        if self._average:
            self.add_callback(self._average)

    def create_optimizer(self, *args: Any, **kwargs: Any) -> Any:
        if self._settings.get("muon"):
            rate, decay = self.args.learning_rate, self.args.weight_decay
            embedding_rate = self._settings.get("embedding_learning_rate", rate)
            self.optimizer = Muon(self.model, rate, decay, embedding_rate)
        return super().create_optimizer(*args, **kwargs)

    def _get_train_sampler(self, train_dataset: Any = None) -> LengthSampler:
        per_step = self.args.train_batch_size * self.args.gradient_accumulation_steps
        return LengthSampler(self.train_dataset, per_step * self.args.world_size)

    def evaluate(self, *args: Any, **kwargs: Any) -> dict[str, float]:
        metrics = {f"eval_{name}": value for name, value in self._score().items()}
        self.log(dict(metrics))
        self.control = self.callback_handler.on_evaluate(
            self.args, self.state, self.control, metrics
        )
        return metrics

    def _run_epoch(self, *args: Any, **kwargs: Any) -> None:
        # Resumed from its last step, the stock loop would take one more.
        if self.state.global_step < self.state.max_steps:
            super()._run_epoch(*args, **kwargs)

    def _issue_warnings_after_load(self, load_result: Any) -> None:
        # Tied weights are stored once, so their other names are not missing.
        tied = self.accelerator.unwrap_model(self.model).all_tied_weights_keys
        missing = [key for key in load_result.missing_keys if key not in tied]
        super()._issue_warnings_after_load(load_result._replace(missing_keys=missing))

    def _save_checkpoint(self, *args: Any, **kwargs: Any) -> None:
        with saving_to(self.args.output_dir):
            super()._save_checkpoint(*args, **kwargs)

    def _save_optimizer_and_scheduler(self, output_dir: str) -> None:
        super()._save_optimizer_and_scheduler(output_dir)
        if self._average and self.args.should_save:
            self._average.save(output_dir)

    def _load_optimizer_and_scheduler(self, checkpoint: str | None) -> None:
        super()._load_optimizer_and_scheduler(checkpoint)
        if self._average and checkpoint:
            self._average.load(checkpoint)

    def _save_rng_state(self, output_dir: str) -> None:
        super()._save_rng_state(output_dir)
        self.accelerator.wait_for_everyone()  # the state file, written next, marks a whole save

    def floating_point_ops(self, inputs: Any) -> int:
        return 0  # the estimate walks every parameter at every step, which a small model notices
