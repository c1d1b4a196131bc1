"""Label a user's questions from their answers alone: find a reading whose reply is right."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

from ...data.frames import MISSING, Frame, Slot
from ...data.own_questions import Conversation, Question
from ...engine.state import State
from ...models.parser.assistant import Assistant, logits_of
from ...models.parser.checks import with_operand_named
from ...models.parser.decoding import decode
from ...models.parser.readings import Reading
from .own_questions import try_reading
from .turns import LabelledTurn, Setting

_TEMPERATURE, _MOST_FRAMES = 3, 100  # a far wider search than a reply gets
_MOST_RUN, _MOST_RUN_IF_GUESSABLE = 40, 3


def labelled_turns(
    assistant: Assistant, setting: Setting, conversations: Sequence[Conversation]
) -> Iterator[LabelledTurn]:
    """A question that no reading answers is left out."""
    for conversation in conversations:
        state = State()
        for question in conversation:
            state = question.state or state
            if question.answer and (found := _right_reading(assistant, question, state)):
                reading, reply = found
                yield LabelledTurn(setting, (), reading.frame, state)
            else:
                reply = assistant.reply(question.text, state, question.scope)
            state = State.from_json(reply["state"])


def _right_reading(
    assistant: Assistant, question: Question, state: State
) -> tuple[Reading, Any] | None:
    """The parser's own if it is right, or else the likeliest that uses the fewest columns."""
    right: list[tuple[Reading, Any]] = []
    for place, reading in enumerate(_candidates(assistant, question, state)):
        _, reply, verdict = try_reading(assistant, reading, question, state)
        if verdict == "right":
            right.append((reading, reply))
            if not place or not reply["result"]:
                return right[0]
    return min(right, key=lambda each: _columns_used(*each), default=None)


def _columns_used(reading: Reading, reply: Any) -> tuple[int, int]:
    return len(reply["result"]["columns"]), len(reading.frame.slots())


def _candidates(assistant: Assistant, question: Question, state: State) -> Iterator[Reading]:
    """The likeliest first. A reading can be right by luck, so the long shots are held to more."""
    message = with_operand_named(question.text, state)
    if not assistant.processor.fits(message):
        return
    linked, interpreter = assistant.link(message, state, question.scope)
    (logits,) = logits_of(assistant.model, [linked])
    softened = {name: scores / _TEMPERATURE for name, scores in logits.items()}
    frames = decode(message, softened, linked.encoding, _MOST_FRAMES)
    if question.status in ("decline", "chat"):
        frames = [(p, frame) for p, frame in frames if frame.act != "ask"]
    best, *others = interpreter.readings(frames)
    yield best
    is_guessable = question.status != "answer" or question.answer[0].lower() in ("yes", "no", "0")
    whole = (each for each in others if not each.drops_a_value(linked.links))
    yield from islice(whole, _MOST_RUN_IF_GUESSABLE if is_guessable else _MOST_RUN)
    if not is_guessable:
        swapped = _with_each_column(frames[0][1], linked.encoding.slots)
        yield from (r for r in map(interpreter.read, swapped) if not r.drops_a_value(linked.links))


def _with_each_column(frame: Frame, slots: Sequence[Slot]) -> Iterator[Frame]:
    """An owner's word may stand for a column that the network never thinks of."""
    mentions = [each for each in frame.mentions if each.slot != MISSING]
    way = frame.select[0][1] if frame.select else None
    asking = replace(frame, act="ask", mentions=mentions, group=frame.group if way else {})
    for slot in slots:
        if slot.column and slot.table == frame.table:
            yield replace(asking, select=[(slot, way)])
