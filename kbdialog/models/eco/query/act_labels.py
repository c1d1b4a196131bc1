"""A synthetic turn's plan and sketch, from the act that its generator recorded."""

from collections.abc import Iterator
from itertools import accumulate

from ....data.acts import Act, Slot
from ....data.dialogues import Dialogue
from ....kb.table import Row
from ...common.vocabulary import Marker
from . import plans, slots
from .labels import LabelledTurn
from .plans import Plan, Planner, Query, Result
from .tracking import TrackedDialogue

_HANDLES = {
    "none": plans.NO_ROW,
    "another": plans.NEXT_ROW,
    "count": plans.COUNTED_ROWS,
    "list": plans.ALL_ROWS,
    "rest": plans.MORE_ROWS,
}


def label_acts(planner: Planner, dialogue: Dialogue) -> Iterator[LabelledTurn]:
    """Leaves out a turn that no legal path expresses, as when a typo hid a name."""
    readings = list(
        accumulate(dialogue.messages[:-1], planner.tracker.advance, initial=TrackedDialogue())
    )
    for position, act in zip(dialogue.reply_positions(), dialogue.acts, strict=True):
        if plan := _plan(act, readings[position], planner):
            sketch = [part if isinstance(part, str) else _marker(part) for part in act.sketch]
            yield LabelledTurn(readings[position], plan, sketch)


def _plan(act: Act, tracked: TrackedDialogue, planner: Planner) -> Plan | None:
    options = planner.options(tracked) if act.conditions else {}
    chosen = {
        column: option
        for column, candidates in options.items()
        for option in reversed(candidates)  # the newest wins
        if option.condition in act.conditions
    }
    if len(chosen) < len(act.conditions):
        return None
    query = Query(act.table, chosen, act.order)
    result, rows = planner.run(query, tracked), [Row(str(act.table), row) for row in act.rows]
    handle = _handle(act, rows, tracked, result)
    if handle not in result.choices or (
        act.move == "about" and result.choices[handle][0] != rows[0]
    ):
        return None
    stated = {s.column for s in act.sketch if isinstance(s, Slot) and s.kind in ("cell", "gap")}
    columns = planner.schemas[act.table].columns if act.table else []
    return Plan(query, result, handle, rows, [column for column in columns if column in stated])


def _handle(act: Act, rows: list[Row], tracked: TrackedDialogue, result: Result) -> str:
    if act.move == "offer":
        return plans.BEST_ROW if plans.BEST_ROW in result.choices else plans.NEXT_ROW
    if act.move != "about":
        return _HANDLES[act.move]
    if act.place is not None:
        return plans.LAST_LISTED if act.place < 0 else plans.LISTED_ROWS[act.place]
    return dict(zip(tracked.recent, plans.RECENT_ROWS, strict=False)).get(rows[0], "")


def _marker(slot: Slot) -> Marker:
    column = str(slot.column)
    return {
        "cell": slots.cell_slot(0, column),
        "gap": slots.gap_slot(column),
        "header": slots.header_slot(column),
        "count": slots.COUNT,
        "query": slots.QUERY,
        "list": slots.LIST,
    }[slot.kind]
