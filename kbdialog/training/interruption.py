"""Ctrl-C stops training at the end of a step, with a checkpoint. A second one stops it at once."""

import signal
import threading
from typing import Any, Self

from accelerate import Accelerator
from transformers import TrainerCallback, TrainerControl


class Interruption(TrainerCallback):
    def __init__(self, accelerator: Accelerator) -> None:
        self.accelerator = accelerator
        self.has_stopped = False
        self._handler: Any = None

    def __enter__(self) -> Self:
        if threading.current_thread() is threading.main_thread():
            self._handler = signal.signal(signal.SIGINT, self._on_signal)
        return self

    def __exit__(self, *_: object) -> None:
        if self._handler is not None:
            signal.signal(signal.SIGINT, self._handler)

    def _on_signal(self, *_: object) -> None:
        self.__exit__()
        self.accelerator.set_trigger()

    def on_step_end(self, args: Any, state: Any, control: TrainerControl, **_: Any) -> None:
        # The trigger is shared, so all ranks stop at the same step.
        if self.accelerator.check_trigger() and not control.should_training_stop:
            self.has_stopped = control.should_save = control.should_training_stop = True
