"""A SELECT's tables, as paths from the one whose rows it is about."""

from typing import Any

from sqlglot import exp

from ...engine.query import Term
from ...engine.schema import Schema


class Inexpressible(ValueError):
    """The message names what the SQL uses and a query cannot say."""


class Sources:
    """`tests` are the SELECT's conditions, less those that only join its tables."""

    def __init__(self, node: exp.Select, schema: Schema) -> None:
        self.schema, joins = schema, node.args.get("joins") or []
        sources = (
            [node.args["from_"].this, *(j.this for j in joins)] if node.args.get("from_") else []
        )
        if not sources or not all(isinstance(source, exp.Table) for source in sources):
            raise Inexpressible("a SELECT from a SELECT")
        self.tables = {s.alias_or_name.lower(): _spelt(s.name, schema.tables) for s in sources}
        if not all(self.tables.values()) or len(self.tables) < len(sources):
            raise Inexpressible("an unknown table")
        clauses = [
            *(join.args.get("on") for join in joins),
            getattr(node.args.get("where"), "this", None),
        ]
        self.tests: list[Any] = []
        self._edges: dict[str, tuple[str, str]] = {}  # each alias's child, and the step from it
        for clause in filter(None, clauses):
            for test in clause.flatten() if isinstance(clause, exp.And) else [clause]:
                if test != exp.true() and not self._is_join(test):
                    self.tests.append(test)
        roots = self.tables.keys() - self._edges.keys()
        if len(roots) != 1:
            raise Inexpressible("a join that is not many to one")
        self.root = self.tables[roots.pop()]

    def _find(self, column: Any) -> tuple[str, str] | None:
        if not isinstance(column, exp.Column):
            return None
        for alias, table in self.tables.items():
            name = _spelt(column.name, self.schema.tables[table].columns)
            if name and column.table.lower() in ("", alias, table.lower()):
                return alias, name
        return None

    def _is_join(self, test: Any) -> bool:
        ends = (
            [self._find(test.this), self._find(test.expression)] if isinstance(test, exp.EQ) else []
        )
        if not (ends and ends[0] and ends[1]):
            return False
        for (child, column), (parent, key) in ((ends[0], ends[1]), (ends[1], ends[0])):
            for step, join in self.schema.steps(self.tables[child]).items():
                reference = join.reference
                is_followed = (column, key) in zip(reference.columns, reference.keys, strict=True)
                is_free = self._edges.get(parent, (child, step)) == (child, step)
                if is_followed and reference.target == self.tables[parent] and is_free:
                    self._edges[parent] = child, step
                    return True
        raise Inexpressible("a join along no key")

    def _path(self, alias: str, depth: int = 0) -> tuple[str, ...]:
        if depth > len(self.tables):
            raise Inexpressible("a join that is not many to one")
        if alias not in self._edges:
            return ()
        child, step = self._edges[alias]
        return (*self._path(child, depth + 1), step)

    def term(self, column: exp.Column) -> Term:
        if not (found := self._find(column)):
            raise Inexpressible("an unknown column")
        return Term(table=self.tables[found[0]], column=found[1], via=self._path(found[0]) or None)

    def row_of(self, term: Term) -> Term | None:
        """The joined row that a key stands for, on either side of its join."""
        for parent, (child, step) in self._edges.items():
            reference = self.schema.steps(self.tables[child])[step].reference
            sides = (self._path(child), reference.columns), (self._path(parent), reference.keys)
            if (term.path, (term.column,)) in sides:
                return Term(table=self.tables[parent], via=self._path(parent))
        return None


def _spelt(name: str, known: Any) -> str:
    return next((each for each in known if each.lower() == name.lower()), "")
