"""A message as the network reads it: its words, with markers in place of its values."""

from collections.abc import Iterator

from ....data.dialogues import Message
from ....data.templates import split_at
from ....kb.amounts import currency_and_unit
from ....kb.mentions import NUMBER_KINDS, PHRASE, Mention
from ....kb.text import search_key
from ...common.vocabulary import Marker, Sketch, encoder_text
from . import slots, tokens
from .labels import SENTENCE_BREAK
from .plans import LISTED_ROWS, RECENT_ROWS
from .tracking import TOOL, LinkedMessage, TrackedDialogue, Tracker

_MOST_LETTERS_LOST = 3  # to a typo or a dropped "the"; more, and a name was cut short


def message_sketch(message: LinkedMessage, tracked: TrackedDialogue, tracker: Tracker) -> Sketch:
    sketch: list[str] = [Marker(f"<{message.role}>")]
    if message.role == "tool":
        return [*sketch, *map(slots.tool_slot, Message("tool", message.text).tool_fields())]
    if message.role == "assistant" and tracker.computes:
        sketch += _gist(message, tracked, tracker)
        message = _closing_question(message)
    for part in split_at(message.text, message.mentions):
        if isinstance(part, str):
            sketch.append(encoder_text(part))
        else:
            sketch += _mention_sketch(part, message, tracked, tracker)
    return sketch


def _gist(message: LinkedMessage, tracked: TrackedDialogue, tracker: Tracker) -> Sketch:
    """What a reply gave. Its wording is left out: synthetic replies would teach only their own."""
    if message.rows[1:]:
        return [slots.LIST]
    if message.rows:
        name = slots.cell_slot(0, tracker.schemas[message.rows[0].table].key)
        recent = zip(RECENT_ROWS, tracked.recent, strict=False)
        return [name, *(tokens.handle_marker(h) for h, row in recent if row in message.rows)]
    stated = (m for m in message.mentions[:1] if m.kind == "number")
    return [slots.COUNT for mention in stated if "(" not in message.text[: mention.start]]


def _closing_question(message: LinkedMessage) -> LinkedMessage:
    text = message.text.rstrip()
    question = SENTENCE_BREAK.split(text)[-1] if text.endswith("?") else ""
    start = len(text) - len(question)
    mentions = [
        mention._replace(start=mention.start - start, end=mention.end - start)
        for mention in message.mentions
        if mention.start >= start
    ]
    return message._replace(text=question, mentions=mentions)


def _mention_sketch(
    mention: Mention, message: LinkedMessage, tracked: TrackedDialogue, tracker: Tracker
) -> Iterator[str]:
    if mention.kind.startswith(TOOL):
        yield slots.tool_slot(mention.kind.removeprefix(TOOL))
        return
    if mention.kind == PHRASE:
        yield slots.phrase_slot(mention.value)
        return
    yield slots.cell_slot(0, mention.kind)
    if not mention.columns and mention.kind not in NUMBER_KINDS:
        yield tokens.UNKNOWN
    elif mention.kind in tracker.statistics.shown_columns:
        yield encoder_text(mention.value)
    if is_name := tracker.is_name(mention):
        for handle, row in zip(RECENT_ROWS, tracked.recent, strict=False):
            if row in message.rows and tracker.columns_holding(row, mention):
                yield tokens.handle_marker(handle)
    # A name may also be searched for, as when a manager is on the staff.
    if message.role == "user" and (not is_name or mention.columns[1:]):
        places = (
            i for i, said in enumerate(tracked.user_values) if said.mention.key == mention.key
        )
        yield from map(tokens.value_marker, places)
    if message.role == "user" and tracker.computes:
        yield from _clues(mention, message, tracker)


def _clues(mention: Mention, message: LinkedMessage, tracker: Tracker) -> Iterator[str]:
    """What a marker alone would hide."""
    typed = message.text[mention.start : mention.end]
    if len(search_key(mention.value)) - len(search_key(typed)) > _MOST_LETTERS_LOST:
        yield tokens.SHORTENED
    if tracker.is_name(mention) and len(tracker.schemas) > 1:
        holding = (row for row in message.rows if tracker.columns_holding(row, mention))
        yield from (tokens.table_marker(row.table) for row in holding)
    if mention.quantity and mention.kind == "number":
        currency, unit = currency_and_unit(typed)
        is_place = mention.quantity.amount in range(1, len(LISTED_ROWS) + 1)  # "number 2", "3rd"
        yield (
            tokens.MONEY if currency else encoder_text(f"{mention.quantity.amount:.0f}" * is_place)
        )
        yield encoder_text(unit)
