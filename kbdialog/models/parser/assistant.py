"""A whole turn: link, parse, check, and hand the edit to the engine."""

from collections.abc import Callable, Sequence
from itertools import chain
from typing import Any

import torch

from ...data.frames import MISSING, Frame
from ...engine.engine import MAX_ROWS, Engine
from ...engine.replies import Reply
from ...engine.scope import Scope
from ...engine.state import Edit, State
from .checks import (
    dropped_comparison,
    dropped_request,
    dropped_unknown,
    lacking_operation,
    pointer_taken_for_name,
    with_operand_named,
)
from .decoding import decode
from .edits import refusal
from .features import collate
from .int8 import in_int8
from .linker import Linked
from .linking.catalog import Catalog
from .linking.words import content_words, stem
from .offers import TAKEN, offered, on_supposition, supposed, takes_offer, without_its_list
from .pooling import agreeing, pooled
from .readings import REFUSED, Interpreter, Reading

_FAILED_ACTS = ("unsupported", "missing_column")


class Assistant:
    def __init__(self, model: Any, engine: Engine, min_confidence: float | None = None) -> None:
        self.model, self.processor, self.engine = model, model.processor, engine
        given = (min_confidence, engine.source.settings.min_confidence, model.config.min_confidence)
        self.min_confidence = next(each for each in given if each is not None)

    def reply(
        self, message: str, state: State, scope: Scope = None, max_rows: int = MAX_ROWS
    ) -> Reply:
        return self.act_on(self.read(message, state, scope), state, scope, max_rows)

    def read(self, message: str, state: State, scope: Scope = None) -> Reading:
        message = with_operand_named(message, state)
        if not message.strip() or not self.processor.fits(message):
            return Reading(Frame(message), REFUSED, [Edit(act="not_understood")])
        if takes_offer(message, state):
            return Reading(Frame(message), TAKEN, [Edit(choose=1)])
        if number := _option_named(message, state):
            return Reading(Frame(message), number, [Edit(choose=number)])
        start = supposed(state)
        with in_int8(self.model.config.int8):
            linked, interpreter = self.link(message, start, scope)
            readings = interpreter.readings(parse(self.model, [linked])[0])
        best = self._check(readings, linked, lambda r: self.engine.respond(r.edits, start, scope))
        return best if start is state else on_supposition(best, start, linked.catalog)

    def link(self, message: str, state: State, scope: Scope) -> tuple[Linked, Interpreter]:
        """The network's input, and what makes sense of its output."""
        linked = self.processor.link(message, Catalog.of(self.engine.source.view(scope)), state)
        meanings, now = self.processor.meanings, self.engine.clock()
        return linked, Interpreter(linked.catalog, state, meanings, now)

    def act_on(self, reading: Reading, state: State, scope: Scope, max_rows: int) -> Reply:
        offer, state = state.offer, state.but(offer=None)
        if offer and reading.outcome == TAKEN:
            reply = without_its_list(self.engine.answer(offer, scope, max_rows))
        elif reading.offer:
            reply = self.engine.offer(reading.offer, state, scope)
        elif reading.declined:
            state = state.adrift() if reading.edits[0].names_other else state
            reply = self.engine.decline(reading.declined, state, scope)
        else:
            limit = min(reading.page_length or max_rows, max_rows)
            reply = self.engine.respond(reading.edits, state, scope, limit)
        if _is_unanswered(reading, reply):
            lost = State.from_json(reply["state"]).but(is_lost=True)
            reply["state"] = (lost if _keeps_its_row(reading.frame) else lost.adrift()).to_json()
        return reply | {"confidence": round(reading.confidence, 4)}

    def _check(
        self, readings: Sequence[Reading], linked: Linked, run: Callable[[Reading], Reply]
    ) -> Reading:
        """The best reading if it is sure, or else one that covers its rivals, or a refusal."""
        best, *rivals = readings
        if not self.min_confidence and best.outcome == REFUSED:
            best = next((each for each in rivals if each.asks), best)
        best = best.calibrated(linked.links, self.model.config.calibration)
        if self.min_confidence and best.asks and (ruled_out := _ruled_out(readings, linked)):
            return ruled_out
        if best.confidence >= self.min_confidence or not best.asks:
            return best
        for wider in chain(agreeing(readings, run), pooled(readings)):
            wider = wider.calibrated(linked.links, self.model.config.calibration)
            if wider.confidence >= self.min_confidence:
                return wider
        return offered(best, linked.state, linked.catalog)


def parse(model: Any, messages: Sequence[Linked]) -> list[Any]:
    """Each message's likeliest frames."""
    pairs = zip(messages, logits_of(model, messages), strict=True)
    return [decode(each.message, logits, each.encoding) for each, logits in pairs]


@torch.inference_mode()
def logits_of(model: Any, messages: Sequence[Linked]) -> list[dict[str, Any]]:
    batch = collate([each.encoding.arrays for each in messages])
    device = next(model.parameters()).device
    logits = model(**{name: tensor.to(device) for name, tensor in batch.items()}).logits
    arrays = {name: tensor.float().cpu().numpy() for name, tensor in logits.items()}
    return [{name: array[row] for name, array in arrays.items()} for row in range(len(messages))]


def _ruled_out(readings: Sequence[Reading], linked: Linked) -> Reading | None:
    """A refusal by name, where the first would answer another question than the one asked."""
    frame, lacking = readings[0].frame, lacking_operation(linked)
    dropped = dropped_comparison(frame) or dropped_request(frame, linked)
    dropped = dropped or dropped_unknown(readings, linked)
    if not (words := lacking or dropped or pointer_taken_for_name(frame, linked)):
        return None
    edit = refusal(frame, "unsupported" if lacking else "not_understood", linked.catalog)
    return Reading(frame, REFUSED, [edit.but(words=words)])


def _is_unanswered(reading: Reading, reply: Reply) -> bool:
    """Whether the user now has a query in mind that the state does not hold."""
    frame = reading.frame
    is_failed = reply["status"] == "decline" or len(reading.edits) > 1
    is_place = isinstance(frame.refer, int) and reading.declined is not None
    is_aside = frame.refer == "it" and not frame.mentions
    is_search = frame.act == "ask" or (frame.act in _FAILED_ACTS and _gives_a_value(frame))
    return is_search and is_failed and not (is_place or is_aside)


def _keeps_its_row(frame: Frame) -> bool:
    """In "is it in Harbour?" a value is asked about. In "Harbour, its phone?" it picks a row."""
    return frame.refer == "it" and (frame.request == "check" or not _gives_a_value(frame))


def _gives_a_value(frame: Frame) -> bool:
    return any(mention.slot != MISSING for mention in frame.mentions)


def _option_named(message: str, state: State) -> int | None:
    """An open question may be answered by words that only one option has, or by its number."""
    words = {stem(word) for word in content_words(message)}
    labels = [{stem(word) for word in content_words(option.label)} for option in state.options]
    for fits in (words.__eq__, words.issubset):
        if words and (numbers := [n for n, label in enumerate(labels, 1) if fits(label)]):
            return numbers[0] if len(numbers) == 1 else None
    return next((n for n in range(1, len(labels) + 1) if words == {str(n)}), None)
