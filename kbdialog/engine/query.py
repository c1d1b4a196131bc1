"""What a question can ask. These classes are also the query's JSON."""

import json
from collections.abc import Callable, Iterator, Mapping
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, StrictBool, StrictStr, ValidationError

from ..errors import InputError, check_format_version

MAX_JSON_LENGTH, MAX_ITEMS, MAX_OPTIONS, MAX_STEPS, MAX_DEPTH = 2_000_000, 200, 10, 8, 4
Aggregate = Literal["count", "distinct_count", "sum", "mean", "min", "max"]
CalendarUnit = Literal["day", "month", "quarter", "year"]
OperatorName = Literal[
    "is", "is_not", "is_exactly", "<", "<=", ">", ">=", "between",
    "contains", "lacks", "starts_with", "ends_with", "empty", "filled", "unreadable",
]  # fmt: skip
Scalar = (
    StrictBool
    | Annotated[int, Field(strict=True, gt=-(2**63), lt=2**63)]
    | Annotated[float, Field(strict=True, allow_inf_nan=False)]
    | StrictStr
)
Count = Annotated[int, Field(strict=True, ge=1, le=10**9)]
Path = Annotated[tuple[str, ...], Field(max_length=MAX_STEPS)]
FEW = Field(max_length=MAX_ITEMS)


class Node(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    def but(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)


class Versioned(Node):
    """It may come from outside, so its size and every part are checked."""

    VERSION: ClassVar[int] = 1

    def to_json(self) -> dict[str, Any]:
        return {"version": self.VERSION} | self.model_dump(mode="json", exclude_defaults=True)

    @classmethod
    def from_json(cls, stored: Any) -> Self:
        what = f"The {cls.__name__.lower()}"
        if not isinstance(stored, Mapping):
            raise InputError(f"{what} must be a JSON object, as a reply gives it.")
        check_format_version(stored.get("version"), cls.VERSION, what)
        try:
            text = json.dumps({key: value for key, value in stored.items() if key != "version"})
        except (TypeError, ValueError, RecursionError) as error:
            raise InputError(f"{what} must be plain JSON, as a reply gives it.") from error
        if len(text) > MAX_JSON_LENGTH:
            raise InputError(f"{what} is past the limit of {MAX_JSON_LENGTH:,} characters.")
        try:
            return cls.model_validate_json(text)
        except ValidationError as error:
            fault = error.errors()[0]
            place = ".".join(map(str, fault["loc"][:6]))
            raise InputError(f"{what} is damaged at `{place[:200]}`: {fault['msg']}.") from None


class Term(Node):
    """A column, or without one the row itself.

    Args:
        table: By default, the query's own.
        via: The referring columns that lead from the query's table to `table`. By default, the
            only such path.
        period: Groups a column of dates.
    """

    column: str | None = None
    table: str | None = None
    via: Path | None = None
    aggregate: Aggregate | None = None
    period: CalendarUnit | None = None

    @property
    def term(self) -> "Term":
        """Without what a condition or an order adds to it."""
        return Term.model_construct(**{name: getattr(self, name) for name in Term.model_fields})

    @property
    def path(self) -> tuple[str, ...]:
        return self.via or ()

    def where(self, operator: OperatorName, *values: Any) -> "Condition":
        return Condition(**dict(self.term), operator=operator, values=values)


class Condition(Term):
    """An empty cell meets none but `empty`.

    Args:
        values: `is` and `is_not` take one or more, and on a column of tags mean "has".
        than: In place of `values`, a query that gives one value.
        every: The user has said that all rows of this name are meant.
    """

    operator: OperatorName = "is"
    values: Annotated[tuple[Scalar, ...], FEW] = ()
    than: "Query | None" = None
    every: bool = False


class AnyOf(Node):
    """All the conditions of at least one alternative hold."""

    any_of: Annotated[
        tuple[Annotated[tuple[Condition, ...], Field(min_length=1, max_length=MAX_ITEMS)], ...],
        Field(min_length=1, max_length=MAX_ITEMS),
    ]


class Related(Node):
    """Some row of another table, or none, points at this one and meets `where`."""

    related: str
    via: Path | None = None  # from that table to this
    where: Annotated[tuple[Condition | AnyOf, ...], FEW] = ()
    exists: bool = True


Filter = Condition | AnyOf | Related
Filters = Annotated[tuple[Filter, ...], FEW]
Terms = Annotated[tuple[Term, ...], FEW]


class Order(Term):
    descending: bool = False


class Query(Versioned):
    """
    Args:
        select: Empty for a search, which shows the rows' names.
        group: With no total selected, this gives the distinct values.
        top: Keeps so many rows or groups by the first `order`, and all that tie with the last.
        nth: Keeps those with the nth distinct value of the first `order`.
        check: Asks yes or no of each row.
        one: The user speaks of a single row, so several are an ambiguity.
    """

    table: str
    select: Terms = ()
    where: Filters = ()
    group: Terms = ()
    having: Annotated[tuple[Condition, ...], FEW] = ()
    order: Annotated[tuple[Order, ...], FEW] = ()
    top: Count | None = None
    nth: Count | None = None
    offset: Annotated[int, Field(strict=True, ge=0, le=10**9)] = 0
    check: Annotated[tuple[Condition | AnyOf, ...], FEW] = ()
    one: bool = False

    @property
    def totals(self) -> list[Term]:
        terms = (*self.select, *self.order, *self.having)
        return list(dict.fromkeys(term.term for term in terms if term.aggregate))

    @property
    def is_ranked(self) -> bool:
        return bool(self.top or self.nth)

    @property
    def lists_rows(self) -> bool:
        return not (self.group or self.totals)

    def narrowed(self, *filters: Filter) -> Self:
        return self.but(where=(*self.where, *filters))


for _model in (Condition, AnyOf, Related):
    _model.model_rebuild()


def conditions(filters: tuple[Filter, ...]) -> Iterator[Condition]:
    """Those inside alternatives too, but not those on the rows of a `Related`."""
    for each in filters:
        if isinstance(each, Condition):
            yield each
        elif isinstance(each, AnyOf):
            yield from (condition for option in each.any_of for condition in option)


def rewrite(node: Any, change: Callable[[Any], Any]) -> Any:
    """A copy in which `change` has seen every node, the inner ones first."""
    if isinstance(node, tuple):
        return tuple(rewrite(item, change) for item in node)
    if not isinstance(node, Node):
        return node
    inner = {name: rewrite(v, change) for name, v in node if v and isinstance(v, tuple | Node)}
    return change(node.but(**inner) if inner else node)
