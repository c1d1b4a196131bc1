"""`kbdialog evaluate --questions`."""

import json
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from typer import Exit

from ..errors import InputError
from ..kb.text import printable
from .opening import open_pipeline


class Bounds(NamedTuple):
    """Percentages."""

    min_right: float
    max_wrong: float

    def missed_by(self, verdicts: Sequence[str]) -> Iterator[str]:
        right, wrong = (100 * verdicts.count(name) / len(verdicts) for name in ("right", "wrong"))
        if right < self.min_right:
            yield f"{right:.4g}% are right, which is below --min-right {self.min_right:g}."
        if wrong > self.max_wrong:
            yield f"{wrong:.4g}% are wrong, which is above --max-wrong {self.max_wrong:g}."


def check_questions(
    path: Path,
    checkpoint: str | None,
    kb: Sequence[str],
    settings: Path | None,
    device: str | None,
    bounds: Bounds,
    as_json: bool,
) -> None:
    from ..data.own_questions import read_questions

    conversations, bot = read_questions(path), open_pipeline(checkpoint, kb, settings, device)
    from ..engine.engine import Engine
    from ..metrics.answers import shares
    from ..models.parser.assistant import Assistant
    from ..pipeline import ParserPipeline, source_of
    from ..training.parser.own_questions import ask_all

    if not isinstance(bot, ParserPipeline):
        raise InputError(f"{checkpoint} was trained for one table, and --questions needs a parser.")
    judged = list(ask_all(Assistant(bot.model, Engine(source_of(bot))), conversations))
    verdicts = [each.verdict for each in judged]
    report = shares(verdicts) | {
        "unscored": sum(map(len, conversations)) - len(judged),
        "failures": [_failure(*each) for each in judged if each.verdict != "right"],
    }
    print(json.dumps(report) if as_json else "\n".join(map(printable, _lines(report, verdicts))))
    if missed := list(bounds.missed_by(verdicts)):
        print(*missed, sep="\n", file=sys.stderr)
        raise Exit(1)


def _failure(question: Any, reply: Any, verdict: str) -> dict[str, Any]:
    asked = {"line": question.line, "question": question.text, "answer": question.answer}
    return asked | {"verdict": verdict} | {k: reply[k] for k in ("text", "query", "confidence")}


def _lines(report: dict[str, Any], verdicts: Sequence[str]) -> Iterator[str]:
    for name in ("right", "declined", "wrong"):
        yield f"{name:<9}{report[name]:6.1f}%  {verdicts.count(name)} of {len(verdicts)}"
    if report["unscored"]:
        yield f"{report['unscored']} more had no answer to score them by."
    for failure in report["failures"]:
        query = {k: v for k, v in (failure["query"] or {}).items() if k != "format_version"}
        understood = json.dumps(query, ensure_ascii=False) if query else "no query"
        yield ""
        yield f"{failure['verdict']}, line {failure['line']}: {failure['question']}"
        yield f"  expected:   {' | '.join(failure['answer'])}"
        yield f"  reply:      {failure['text']}"
        yield f"  understood: {understood}, with confidence {failure['confidence']:.2f}"
