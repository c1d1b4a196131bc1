"""Random queries on a world, and their answers by a plain scan in exact arithmetic."""

from datetime import date, datetime, time
from fractions import Fraction

from worlds import COLUMNS, PARENTS, draw_value

from kbdialog.engine.query import AnyOf, Order, Query, Related, Term

ORDERED = ("number", "date", "datetime", "time")
CHILDREN = {parent: child for child, parent in PARENTS.items()}
PERIOD_LENGTHS = {"year": 4, "month": 7, "day": 10}


def kind(term):
    return COLUMNS[term.table][term.column]


def terms(root, *kinds):
    table, via = root, ()
    while table:
        for column, found in COLUMNS[table].items():
            if column != "parent" and (not kinds or found in kinds):
                yield Term(table=table, column=column, via=via or None)
        table, via = PARENTS.get(table), (*via, "parent")


class Draw:
    def __init__(self, rng):
        self.rng = rng

    def term(self, root, *kinds):
        return self.rng.choice(list(terms(root, *kinds)))

    def some(self, make, *counts):
        return tuple(dict.fromkeys(make() for _ in range(self.rng.choice(counts))))

    def value(self, term):
        value = draw_value(self.rng, term.table, term.column)
        if isinstance(value, date):
            unit = self.rng.choice(("year", "quarter", "month", "day", "day"))
            is_exact = isinstance(value, datetime) and self.rng.random() < 0.5
            return value.isoformat(timespec="minutes") if is_exact else period(value, unit)
        return (
            f"{value:%H:%M}"
            if isinstance(value, time)
            else value[0]
            if isinstance(value, tuple)
            else value
        )

    def condition(self, root):
        term = self.term(root)
        operators = ["is", "is", "is_not", "empty", "filled"]
        if kind(term) in ORDERED:
            operators += ["<", "<=", ">", ">=", "between"]
        elif kind(term) in ("name", "category"):
            operators += ["contains", "lacks", "starts_with", "ends_with"]
        operator = self.rng.choice(operators)
        if operator in ("contains", "lacks", "starts_with", "ends_with"):
            return term.where(operator, self.rng.choice(("e", "R", "am", "%", "_")))
        if operator in ("<", ">=") and kind(term) == "number" and self.rng.random() < 0.4:
            total = Term(
                table=term.table, column=term.column, aggregate=self.rng.choice(("mean", "max"))
            )
            return term.where(operator).but(than=Query(table=term.table, select=(total,)))
        count = {"empty": 0, "filled": 0, "between": 2}.get(operator, 1)
        count += operator in ("is", "is_not") and self.rng.random() < 0.3
        return term.where(operator, *(self.value(term) for _ in range(count)))

    def filter(self, root, may_relate=True):
        chance = self.rng.random()
        if chance < 0.15:
            return AnyOf(any_of=self.some(lambda: self.some(lambda: self.condition(root), 1, 2), 2))
        if chance < 0.35 and may_relate and root in CHILDREN:
            child = "sales" if self.rng.random() < 0.5 else CHILDREN[root]
            where = self.some(lambda: self.condition(child), 0, 1)
            return Related(related=child, where=where, exists=self.rng.random() < 0.5)
        return self.condition(root)

    def total(self, root):
        aggregate = self.rng.choice(
            ("count", "count", "distinct_count", "sum", "mean", "min", "max")
        )
        if aggregate == "count" and self.rng.random() < 0.7:
            return self.term(root).but(column=None, aggregate=aggregate)
        kinds = {"sum": ["number"], "mean": ["number"], "min": ORDERED, "max": ORDERED}
        untagged = (*ORDERED, "name", "category", "boolean")
        return self.term(root, *kinds.get(aggregate, untagged)).but(aggregate=aggregate)

    def group(self, root):
        term = self.term(root)
        if kind(term) in ("date", "datetime"):
            return term.but(period=self.rng.choice(("year", "quarter", "month", "day")))
        return term.but(column=None) if term.via and self.rng.random() < 0.3 else term

    def ranking(self, term):
        order = Order(**dict(term), descending=self.rng.random() < 0.5)
        ranks = ({}, {"top": 1}, {"top": 3}, {"nth": 2})
        return {"order": (order,), **self.rng.choice(ranks)}

    def query(self):
        root = self.rng.choice(("sales", "sales", "shops", "towns"))
        query = Query(table=root, where=self.some(lambda: self.filter(root), 0, 1, 1, 2))
        shape = self.rng.choice(
            ("rows", "ranking", "check", "totals", "groups", "groups", "distinct")
        )
        if shape == "ranking" or (shape == "totals" and self.rng.random() < 0.2):
            query = query.but(**self.ranking(self.term(root, *ORDERED, "name")))
        if shape == "check":
            return query.but(check=self.some(lambda: self.filter(root, False), 1, 2))
        if shape in ("rows", "ranking"):
            return query.but(select=self.some(lambda: self.term(root), 0, 1, 2))
        if shape != "distinct":
            query = query.but(select=self.some(lambda: self.total(root), 1, 2))
        if shape != "totals":
            query = query.but(group=self.some(lambda: self.group(root), 1, 1, 2))
        if shape == "groups" and self.rng.random() < 0.3:
            total = self.rng.choice(
                (
                    Term(table=root, aggregate="count"),
                    self.term(root, "number").but(aggregate="sum"),
                )
            )
            query = query.but(
                having=(
                    total.where(self.rng.choice((">", "<=", "is")), self.rng.choice((0.3, 1, 2))),
                )
            )
        if shape == "groups" and self.rng.random() < 0.6:
            query = query.but(**self.ranking(query.select[0]))
        return query


def period(value, unit):
    if unit == "quarter":
        return f"{value.year}-Q{(value.month + 2) // 3}"
    return value.isoformat()[: PERIOD_LENGTHS[unit]]


def exact(value):
    return Fraction(str(value)) if isinstance(value, float) else value


class Scan:
    def __init__(self, world):
        self.world = world

    def follow(self, table, row, steps):
        for _ in range(steps):
            table = PARENTS[table]
            row = row and next((r for r in self.world[table] if r["id"] == row["parent"]), None)
        return row

    def get(self, root, row, term):
        row = self.follow(root, row, len(term.path))
        return row and exact(row[term.column or "id"])

    def compare(self, value, operand):
        """-1, 0 or 1. A date is compared at the operand's own precision."""
        if isinstance(value, date):
            value = (
                period(value, "quarter") if "Q" in operand else value.isoformat()[: len(operand)]
            )
        elif isinstance(value, time):
            value = f"{value:%H:%M}"
        return (value > exact(operand)) - (value < exact(operand))

    def meets(self, value, condition):
        """None where there is no value to judge."""
        operator, operands = condition.operator, condition.values
        if operator in ("empty", "filled"):
            return (value is None) == (operator == "empty")
        if value is None:
            return None
        if condition.than:
            operands = self.answer(condition.than)[0][1]
        if operator in ("is", "is_not"):
            values = value if isinstance(value, tuple) else (value,)
            return any(not self.compare(v, o) for v in values for o in operands) == (
                operator == "is"
            )
        if isinstance(value, str):
            part = operands[0].lower()
            found = {"starts_with": value.startswith(part), "ends_with": value.endswith(part)}
            return found.get(operator, (part in value) == (operator == "contains"))
        signs = [self.compare(value, operand) for operand in operands]
        if operator == "between":
            return min(signs) <= 0 <= max(signs)
        return signs[0] in {"<": (-1,), "<=": (-1, 0), ">": (1,), ">=": (0, 1)}[operator]

    def verdict(self, root, row, filters):
        found = [self._verdict(root, row, each) for each in filters]
        return False if False in found else None if None in found else True

    def _verdict(self, root, row, each):
        if isinstance(each, AnyOf):
            found = [self.verdict(root, row, option) for option in each.any_of]
            return True if True in found else None if None in found else False
        if isinstance(each, Related):
            steps = list(COLUMNS).index(root) - list(COLUMNS).index(each.related)
            children = self.rows(Query(table=each.related, where=each.where))
            return any(self.follow(each.related, c, steps) is row for c in children) == each.exists
        return self.meets(self.get(root, row, each), each)

    def ranked(self, items, key, query):
        if not query.order:
            return items
        is_descending = query.order[0].descending
        judged = sorted((i for i in items if key(i) is not None), key=key, reverse=is_descending)
        keys = list(map(key, judged))
        if query.is_ranked:
            kept = (
                keys[: query.top]
                if query.top
                else list(dict.fromkeys(keys))[query.nth - 1 : query.nth]
            )
            return [item for item in judged if key(item) in kept]
        return judged + [item for item in items if key(item) is None]

    def rows(self, query):
        rows = [r for r in self.world[query.table] if self.verdict(query.table, r, query.where)]
        return (
            rows
            if query.group
            else self.ranked(rows, lambda r: self.get(query.table, r, query.order[0]), query)
        )

    def total(self, root, rows, term):
        owners = {r["id"]: r for row in rows if (r := self.follow(root, row, len(term.path)))}
        values = [exact(row[term.column or "id"]) for row in owners.values()]
        values = [value for value in values if value is not None]
        if term.aggregate in ("count", "distinct_count"):
            return len(values if term.aggregate == "count" else set(values))
        functions = {"sum": sum, "mean": lambda v: Fraction(sum(v), len(v)), "min": min, "max": max}
        return functions[term.aggregate](values) if values else None

    def groups(self, query):
        groups = {} if query.group else {(): []}
        for row in self.rows(query):
            keys = [()]
            for term in query.group:
                value = self.get(query.table, row, term)
                value = period(value, term.period) if term.period and value else value
                keys = [
                    (*key, v)
                    for key in keys
                    for v in (value if isinstance(value, tuple) else [value])
                ]
            for key in keys:
                groups.setdefault(key, []).append(row)
        return groups

    def answer(self, query):
        """Rows as their ids and verdicts; groups as their keys and totals."""
        root = query.table
        if query.lists_rows:
            return [
                (r["id"], self.verdict(root, r, query.check) if query.check else None)
                for r in self.rows(query)
            ]
        groups = self.groups(query)
        keys = [
            key
            for key, rows in groups.items()
            if None not in key or (query.totals and not (query.is_ranked or query.having))
            if all(self.meets(self.total(root, rows, c), c) for c in query.having)
        ]
        if query.group:
            keys = self.ranked(
                keys, lambda key: self.total(root, groups[key], query.order[0]), query
            )
        return [(key, [self.total(root, groups[key], t) for t in query.totals]) for key in keys]
