"""Score the parser on held-out tables, and fit its confidence there."""

import random
from collections.abc import Sequence
from typing import Any, NamedTuple

import torch

from ...metrics.answers import Verdict
from ...models.parser.assistant import parse
from ...models.parser.features import phrases_to_embed
from ...models.parser.readings import REFUSED, Interpreter, confidence_from
from .turns import NOW, LabelledTurn

_BATCH_SIZE = 16


class Trial(NamedTuple):
    evidence: list[float]
    is_right: bool
    is_refused: bool

    def verdict(self, calibration: Sequence[float], min_confidence: float) -> Verdict:
        if self.is_refused:
            return "right" if self.is_right else "declined"
        if confidence_from(self.evidence, calibration) < min_confidence:
            return "declined"
        return "right" if self.is_right else "wrong"


def run_trials(model: Any, turns: Sequence[LabelledTurn]) -> list[Trial]:
    """A reading is right if it gives the same query as the label does."""
    processor, rng, was_training = model.processor, random.Random(0), model.training
    model.eval()
    trials = []
    for start in range(0, len(turns), _BATCH_SIZE):
        batch = turns[start : start + _BATCH_SIZE]
        said = [(turn.frame.message, turn.setting.catalog, turn.state(rng)) for turn in batch]
        processor.meanings([phrase for each in said for phrase in phrases_to_embed(*each[:2])])
        linked = [processor.link(*each) for each in said]
        for turn, each, frames in zip(batch, linked, parse(model, linked), strict=True):
            interpreter = Interpreter(each.catalog, each.state, None, NOW)
            best = interpreter.readings(frames)[0]
            is_right = best.outcome == interpreter.read(turn.frame).outcome
            trials.append(Trial(best.evidence(each.links), is_right, best.outcome == REFUSED))
    model.train(was_training)
    return trials


def share_right(trials: Sequence[Trial]) -> float:
    return 100 * sum(trial.is_right for trial in trials) / len(trials)


def fit_calibration(trials: Sequence[Trial]) -> list[float]:
    """Logistic regression, drawn a little toward the network's own odds.

    The signs of trouble, between the odds and the constant, may only lower a confidence.
    """
    evidence = torch.tensor([trial.evidence for trial in trials], dtype=torch.float64)
    right = torch.tensor([trial.is_right for trial in trials], dtype=torch.float64)
    unit = torch.eye(evidence.shape[1], dtype=torch.float64)
    weights = torch.zeros_like(unit[0])
    for _ in range(25):  # Newton's method
        p = (evidence @ weights).sigmoid()
        slope = evidence.T @ (p - right) + weights - unit[0]
        weights -= torch.linalg.solve((evidence.T * p * (1 - p)) @ evidence + unit, slope)
    weights[1:-1].clamp_(max=0)
    return [round(weight, 4) for weight in weights.tolist()]
