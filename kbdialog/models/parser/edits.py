"""From a frame to the engine's edit. Training and serving both go through `edits_of`."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from ...data.frames import MISSING, TOP, Frame, Mention, Slot
from ...engine.joining import bridged, related, root_for
from ...engine.operators import BOUNDS
from ...engine.query import AnyOf, Condition, Order, Query, Term, conditions
from ...engine.refusals import Declined
from ...engine.state import Edit, State
from .grounding import Grounded, Grounder, term_of
from .linking.catalog import Catalog, Entry
from .linking.quantities import read_count, widened
from .linking.words import content_words, stem, words_of

_SIGNS = {
    **dict.fromkeys(("!=", "<>", "≠"), "is_not"),
    **dict.fromkeys(("<=", "=<", "≤"), "<="),
    **dict.fromkeys((">=", "≥"), ">="),
    **{sign: sign for sign in "<>"},
}
_SIGN = re.compile(rf"(?<![-=<])({'|'.join(_SIGNS)}) ?\W?$")
_TRAILING_SIGNS = re.compile(r"(?:[-+#*]+|['’]s?)(?!\w)")
_OR = re.compile(r"\b(?:or|either)\b|/", re.IGNORECASE)


def edits_of(frame: Frame, grounder: Grounder, state: State) -> list[Edit]:
    """Several where the user must choose between them."""
    if frame.act == "more":
        return [Edit(more=True)]
    if frame.act == "all":
        return [Edit(choose=len(state.options)) if state.options else Edit(select=(), refer="them")]
    if frame.act != "ask":
        return [refusal(frame, frame.act, grounder.catalog)]
    if state.options and isinstance(frame.refer, int):
        asked = _Builder(frame, grounder, state).edits()[0] if _asks_more(frame) else Edit()
        number = frame.refer if frame.refer > 0 else len(state.options)
        return [Edit(choose=number, select=asked.select, check=asked.check)]
    is_open = state.query and state.query.one and state.query.table == frame.table
    if is_open and _only_names(frame, grounder.catalog):  # it answers "which do you mean?"
        frame = replace(frame, context="keep", request="same", select=[])
    is_bare = frame.request == "check" and _only_names(
        replace(frame, request="new"), grounder.catalog
    )
    if is_bare and not frame.refer and state.query and state.query.check:  # "did Bo?"
        frame = replace(frame, context="keep", request="same")
    return _Builder(frame, grounder, state).edits()


def are_names(mentions: Sequence[Mention], catalog: Catalog) -> bool:
    """Whether there are some, and each is a row's name or identifier."""
    entries = [catalog.by_slot.get(mention.slot) for mention in mentions]
    return bool(entries) and all(entry and entry.identifies_rows for entry in entries)


def _asks_more(frame: Frame) -> bool:
    return any(slot.column or way for slot, way in frame.select) or frame.request == "check"


def _only_names(frame: Frame, catalog: Catalog) -> bool:
    says_more = _asks_more(frame) or frame.group or frame.sort or frame.tests
    return are_names(frame.mentions, catalog) and not says_more


def _operator(frame: Frame, mention: Mention) -> str:
    """A sign of comparison says just one thing, so it is not left to the network."""
    if sign := _SIGN.search(frame.message[: mention.start]):
        return _SIGNS[sign[1]]
    return mention.operator


def _blank_or_not(entry: Entry, is_blank: bool) -> list[Condition | AnyOf]:
    """In the column's own way of saying that a row has none."""
    term = term_of(entry.slot)
    if (has_zero_for_none := entry.has_zero_for_none()) is None:
        raise Declined("cannot_compare", term=term)
    if has_zero_for_none:
        return [term.where("is" if is_blank else "is_not", 0)]
    if not entry.gaps:
        return [term.where("empty" if is_blank else "filled")]
    if is_blank:
        return [AnyOf(any_of=((term.where("empty"),), (term.where("is", *entry.gaps),)))]
    return [term.where("is_not", *entry.gaps)]


def refusal(frame: Frame, act: Any, catalog: Catalog) -> Edit:
    missing = [frame.words(mention) for mention in frame.mentions if mention.slot == MISSING]
    entries = filter(None, (catalog.by_slot.get(each.slot) for each in frame.mentions))
    return Edit(
        act="not_understood" if act == "missing_column" and not missing else act,
        words=missing[0] if missing and act == "missing_column" else "",
        names_other=act not in ("greet", "thank", "help") and any(e.is_naming for e in entries),
        table=frame.table,
    )


def page_length(frame: Frame) -> int | None:
    """The 3 of "show me 3", which ranks nothing."""
    return None if frame.sort else _top(frame)


def _top(frame: Frame) -> int | None:
    phrases = [frame.words(mention) for mention in frame.mentions if mention.slot == TOP]
    if phrases and not 0 < (read_count(phrases[0]) or 0) <= 10**9:
        raise Declined("needs_order")
    return read_count(phrases[0]) if phrases else None


class _Builder:
    def __init__(self, frame: Frame, grounder: Grounder, state: State) -> None:
        self.frame, self.grounder, self.state = frame, grounder, state
        self.catalog, self.table = grounder.catalog, frame.table or ""
        if frame.select or frame.group:  # a plain list must stay one of its own table's rows
            shown = [*(slot for slot, _ in frame.select), *frame.group]
            tables = {slot.table for slot in (*shown, *(frame.sort or ())[:1])}
            self.table = root_for(self.table, tables, self.catalog.schema)

    def edits(self) -> list[Edit]:
        grounded = [*self._mentioned(), *map(Grounded, self._tested())]
        filters = [each.filter for each in grounded]
        vague: Any = [each.filter for each in grounded if each.is_vague]
        is_look_up = self.frame.request == "check" or any(not way for _, way in self.frame.select)
        if not (is_look_up and len(vague) == 1):
            return [self._edit(filters)]
        ones = (vague[0].but(values=(value,)) for value in vague[0].values)
        return [self._edit([one if f == vague[0] else f for f in filters]) for one in ones]

    def _mentioned(self) -> list[Grounded]:
        frame = self.frame
        phrases: dict[tuple[Slot, str], list[str]] = {}
        for mention in (each for each in frame.mentions if each.slot != TOP):
            is_amount = self.catalog.by_slot[mention.slot].type in ("number", "duration", "table")
            is_open = is_amount and "+" in frame.message[mention.end - 1 : mention.end + 1]  # "4+"
            operator = ">=" if is_open else _operator(frame, mention)
            phrases.setdefault((mention.slot, operator), []).append(self._whole(mention))
        found: list[Grounded] = []
        for (slot, operator), words in phrases.items():
            if operator in BOUNDS and (slot, "is") in phrases and self._is_measure(slot):
                raise Declined("needs_value", term=term_of(slot))  # one would undo the other
            # A row can have several tags, so two of them mean both, unless the user says "or".
            are_all = self.catalog.by_slot[slot].type == "tags" and not _OR.search(frame.message)
            for some in [[each] for each in words] if are_all else [words]:
                found += self.grounder.ground(slot, operator, some)
            if (test := frame.tests.get(slot, "")).startswith("per_"):
                found[-1] = Grounded(found[-1].filter.but(aggregate=test.removeprefix("per_")))
        return found

    def _is_measure(self, slot: Slot) -> bool:
        """A date is left out: "in 2024, after May" makes sense."""
        return self.catalog.by_slot[slot].type in ("number", "duration")

    def _whole(self, mention: Mention) -> str:
        """Its words, with any unmarked neighbours that belong to its value."""
        message, others = self.frame.message, self.frame.mentions
        start = max((each.end for each in others if each.end <= mention.start), default=0)
        end = min((each.start for each in others if each.start >= mention.end), default=None)
        around = message[start : mention.start], message[mention.end : end]
        entry = self.catalog.by_slot[mention.slot]
        words = self.frame.words(mention)
        signs = _TRAILING_SIGNS.match(around[1])  # "AB-" is not "AB", nor "Ada's" "Ada"
        if signs and (matcher := entry.matcher_for([longer := words + signs[0]])):
            return longer if matcher.spelt_so(longer) else words
        return widened(words, *around, entry, self.grounder.now)

    def _tested(self) -> list[Condition | AnyOf]:
        found: list[Condition | AnyOf] = []
        for slot, test in self.frame.tests.items():
            term, kind = term_of(slot), self.catalog.by_slot[slot].type
            if test in ("yes", "no") and kind == "boolean":
                found.append(term.where("is", test == "yes"))
            elif test in ("yes", "no") and kind == "number":
                found.append(term.where(">" if test == "yes" else "is", 0))
            elif test in ("yes", "no"):
                raise Declined("cannot_compare", term=term)
            elif test in ("empty", "filled") and not self._is_child(slot):
                found += _blank_or_not(self.catalog.by_slot[slot], test == "empty")
            elif test == "drop" and kind == "tags":
                found += self._unsaid_tags(term)
            elif test in ("above", "below"):
                mean = Query(table=slot.table, select=(term.but(aggregate="mean"),))
                sign: Any = ">" if test == "above" else "<"
                found.append(Condition(**dict(term), operator=sign, than=mean))
        return found

    def _unsaid_tags(self, term: Term) -> list[Condition]:
        """To forget one tag is to forget the column, and ask for the others again."""
        said, query = set(map(stem, words_of(self.frame.message))), self.state.query
        where = query.where if query else ()
        asked = [c for c in where if isinstance(c, Condition) and c.column == term.column]
        stems = {each: set(map(stem, content_words(str(each.values)))) for each in asked}
        most = max((len(own & said) for own in stems.values()), default=0)
        return [each for each, own in stems.items() if len(own & said) < min(most, len(own))]

    def _is_child(self, slot: Slot) -> bool:
        return slot.column is None and not self.catalog.schema.paths(self.table, slot.table)

    def _edit(self, filters: list[Any]) -> Edit:
        frame = self.frame
        having = [each for each in filters if isinstance(each, Condition) and each.aggregate]
        where, check = self._split([each for each in filters if each not in having])
        where, check = self._with_related(self._joined(where)), self._joined(check)
        select = tuple(term_of(slot, aggregate=way) for slot, way in frame.select)
        is_new = frame.request != "same" or frame.context == "fresh" or bool(select)
        return Edit(
            fresh=frame.context == "fresh" and frame.refer is None,
            widen=frame.context == "widen",
            table=self.table,
            refer=frame.refer,  # type: ignore[arg-type]
            where=tuple(where),
            drop=tuple(term_of(slot) for slot, test in frame.tests.items() if test == "drop"),
            select=select if is_new and not check else None,
            check=tuple(check) or None,
            group=tuple(self._groups()) or None,
            having=tuple(having) or None,
            guesses=tuple(dict.fromkeys(self.grounder.guesses)),
            **self._ranking(),
        )

    def _split(self, filters: list[Any]) -> tuple[list[Any], list[Any]]:
        """Into those that find rows, and those that a yes or no is about."""
        frame, earlier = self.frame, self.state.query
        is_again = (
            frame.request == "same" and frame.context != "fresh" and earlier and earlier.check
        )
        if frame.request != "check" and not is_again:
            return filters, []
        naming = [] if frame.refer else [each for each in filters if self._names_rows(each)]
        if not (naming or frame.refer or frame.sort or frame.context != "fresh"):
            subjects = filters[:1] if filters[1:] and not frame.is_either else []
            naming = list(filter(self._picks_a_row, subjects))
            if not naming:
                return filters, []  # "is there any ...?" is a search
        return naming, [each for each in filters if each not in naming]

    def _names_rows(self, each: Condition | AnyOf) -> bool:
        first = next(conditions((each,)))
        entry = self.catalog.by_slot[Slot(first.table or "", first.column)]
        is_name = entry.is_naming or (entry.type == "identifier" and not entry.references)
        return is_name and first.operator == "is" and first.table == self.table

    def _picks_a_row(self, each: Condition | AnyOf) -> bool:
        """As a school does in a table of songs, one for each."""
        if not isinstance(each, Condition) or each.operator != "is" or len(each.values) > 1:
            return False
        return self.catalog.by_slot[Slot(each.table or "", each.column)].type == "name"

    def _joined(self, filters: list[Any]) -> list[Any]:
        if not self.frame.is_either or len(filters) < 2:
            return filters
        options = (each.any_of if isinstance(each, AnyOf) else [(each,)] for each in filters)
        return [AnyOf(any_of=tuple(option for some in options for option in some))]

    def _with_related(self, filters: list[Any]) -> list[Any]:
        schema = self.catalog.schema
        for slot, test in self.frame.tests.items():
            if test in ("empty", "filled") and self._is_child(slot):
                filters = related(filters, slot.table, test == "filled", self.table, schema)
        return bridged(filters, self.table, schema)

    def _groups(self) -> Iterator[Term]:
        """ "Per day" is a period only in a column of dates."""
        for slot, period in self.frame.group.items():
            has_dates = self.catalog.by_slot[slot].type in ("date", "datetime")
            yield term_of(slot, period=period if has_dates else None)

    def _ranking(self) -> dict[str, Any]:
        sort, rank, earlier = self.frame.sort, self.frame.rank, self.state.query
        is_ordered = sort or (self.frame.context != "fresh" and earlier and earlier.order)
        top = _top(self.frame) if is_ordered else None
        ranking: dict[str, Any] = {}
        if sort:
            term = term_of(sort.slot, aggregate=sort.aggregate)
            kind = self.catalog.by_slot[sort.slot].type
            if rank and not sort.aggregate and kind in ("category", "text"):
                raise Declined("cannot_compare", term=term)  # the alphabet does not rank labels
            period = next((g.period for g in self._groups() if g.but(period=None) == term), None)
            ranking["order"] = (
                Order(**dict(term.but(period=period)), descending=sort.is_descending),
            )
        if isinstance(rank, int):
            return ranking | {"nth": rank}
        is_page = not is_ordered and page_length(self.frame)
        return ranking | {"top": top or (1 if rank and not is_page else None)}
