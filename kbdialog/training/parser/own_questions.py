"""Ask a user's own questions, and judge the replies."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...data.own_questions import Conversation, Question
from ...engine.engine import MAX_ROWS
from ...engine.replies import Reply
from ...engine.state import State
from ...metrics.answers import Verdict
from ...metrics.own_answers import judge_answer
from ...models.parser.assistant import Assistant
from ...models.parser.readings import Reading


class Judged(NamedTuple):
    question: Question
    reply: Reply
    verdict: Verdict


def ask_all(assistant: Assistant, conversations: Sequence[Conversation]) -> Iterator[Judged]:
    """Each question that has an answer. The assistant goes on from its own replies."""
    for conversation in conversations:
        state = State()
        for question in conversation:
            state = question.state or state
            reading = assistant.read(question.text, state, question.scope)
            judged = try_reading(assistant, reading, question, state)
            state = State.from_json(judged.reply["state"])
            if question.answer:
                yield judged


def try_reading(assistant: Assistant, reading: Reading, question: Question, state: State) -> Judged:
    """A follow-up sees the usual page, and the judge sees the whole list."""
    whole = reply = assistant.act_on(reading, state, question.scope, MAX_ROWS)
    if question.answer and reply["result"] and reply["result"]["total"] > MAX_ROWS:
        whole = assistant.act_on(reading, state, question.scope, reply["result"]["total"])
    return Judged(question, reply, judge_answer(question, whole))
