"""One turn's plans as paths of the entity decoder, and back."""

from collections.abc import Mapping, Sequence

from ....kb.query import Order
from ...common.vocabulary import Filling, Marker, Vocabulary
from . import slots, tokens
from .options import Option
from .plans import Plan, Planner, Query
from .tracking import TrackedDialogue


class TurnPaths:
    """A path is `table ([column] value)* matches unseen row statement*`.

    The decoder chooses the table, each value, the row, and whether to state each of the row's
    columns. The rest is forced, the two counts by the table. A model that computes also chooses
    an operator after each value, and an order after the last.
    """

    def __init__(self, planner: Planner, vocabulary: Vocabulary, tracked: TrackedDialogue) -> None:
        self.planner, self.tracked, self._ids = planner, tracked, vocabulary
        names = list(planner.schemas)
        # A turn may concern none of several tables, or be small talk.
        self._tables = [*names, None] if names[1:] or planner.computes else [*names]
        self._options = {
            column: {self._spell_option(column, option): option for option in (None, *options)}
            for column, options in planner.options(tracked).items()
        }
        self._orders = tokens.orders(planner.schemas.values()) if planner.computes else []

    def menu(self) -> list[list[int]]:
        """The legal tokens at each position of a query."""
        lines = [[tokens.table_marker(table) for table in self._tables]]
        for options in self._options.values():
            lines += [list(dict.fromkeys(line)) for line in zip(*options, strict=True)]
        lines += [list(map(tokens.order_marker, [None, *self._orders]))] if self._orders else []
        return [self._ids.encode_sketch(line) for line in lines]

    def spell(self, query: Query) -> list[int]:
        markers = [tokens.table_marker(query.table)]
        for column in self._options:
            markers += self._spell_option(column, query.options.get(column))
        markers += [tokens.order_marker(query.order)] if self._orders else []
        return self._ids.encode_sketch(markers)

    def plans(self, path: Sequence[int]) -> dict[tuple[int, ...], Plan]:
        """Run the query that `path` spells. Each way to finish the path is a plan."""
        query = self._read(path)
        result = self.planner.run(query, self.tracked)
        prefix = [*self.spell(query), *self._ids.encode_sketch(tokens.result_markers(result))]
        return {
            (*prefix, self._ids[tokens.handle_marker(handle)]): Plan(query, result, handle, rows)
            for handle, rows in result.choices.items()
        }

    def statements(self, plan: Plan) -> dict[str, list[int]]:
        """For each column that can be spoken of: the tokens for omitting and for stating it."""
        facts = slots.facts(plan, self.tracked, self.planner.tracker)
        columns = self.planner.schemas[plan.query.table].columns if plan.query.table else []
        return {
            column: [self._ids[tokens.statement_marker(column, choice)] for choice in (False, True)]
            for column in columns
            if slots.stated_slot(column, plan, self.planner.kb) in facts
        }

    def required_slots(self, plan: Plan) -> list[int]:
        stated = [slots.stated_slot(column, plan, self.planner.kb) for column in plan.stated]
        return self._ids.encode_sketch([*stated, *[slots.LIST] * plan.is_list])

    def fillings(self, plan: Plan) -> dict[int, Filling]:
        """The slots that the reply may write: all that can be filled, less the columns omitted."""
        tracker, unstated = self.planner.tracker, self.statements(plan).keys() - set(plan.stated)
        omitted = {slots.stated_slot(column, plan, tracker.kb) for column in unstated}
        fillings: Mapping[Marker, Filling] = {
            **slots.facts(plan, self.tracked, tracker),
            **slots.summaries(plan, self.tracked, tracker),
        }
        return {
            self._ids[slot]: filling
            for slot, filling in fillings.items()
            if slot in self._ids.markers and slot not in omitted
        }

    def _spell_option(self, column: str, option: Option | None) -> tuple[Marker, ...]:
        return slots.cell_slot(0, column), *tokens.option_markers(option, self.planner.computes)

    def _read(self, path: Sequence[int]) -> Query:
        """Parts of a path that its table has no use for are left out."""
        table = next(t for t in self._tables if self._ids[tokens.table_marker(t)] == path[0])
        if table is None:
            return Query(None, {})
        schema, width = self.planner.schemas[table], len(self._spell_option("", None))
        chosen = {
            column: self._option(column, list(path[1 + place * width :][:width]))
            for place, column in enumerate(self._options)
        }
        options = {c: option for c, option in chosen.items() if option and c in schema.searched}
        orders: list[Order] = tokens.orders([schema]) if self._orders else []
        order = next((o for o in orders if self._ids[tokens.order_marker(o)] == path[-1]), None)
        return Query(table, options, order)

    def _option(self, column: str, ids: list[int]) -> Option | None:
        """Value and operator are chosen apart. Where they do not go together, the value decides."""
        spelt = [(self._ids.encode_sketch(key), o) for key, o in self._options[column].items()]
        return max(spelt, key=lambda each: (each[0][1] == ids[1], each[0] == ids))[1]
