"""A simulated user who looks for rows. Each move gives a message and its reply."""

from collections.abc import Callable, Sequence

from ...kb.query import Order
from ..acts import Act
from .columns import Column
from .desk import Desk
from .noise import made_up_word
from .speech import Speaker
from .wishes import Wish, draw_wish

Exchange = tuple[str, Act]
Moves = dict[Callable[[], Exchange | None], float]  # each with its weight


class Searcher:
    def __init__(self, speaker: Speaker, desk: Desk) -> None:
        self.speaker, self.desk = speaker, desk
        self.rng, self.say, self.chance = speaker.rng, speaker.say, speaker.chance
        self.searched = [speaker.columns[header] for header in desk.schema.searched]
        self.ordered = [column for column in self.searched if column.scale and desk.computes]

    def moves(self) -> Moves:
        desk, computes = self.desk, self.desk.computes
        fresh = 0.3 if desk.has_searched or desk.focus is not None else 1
        moves: Moves = {self.search: 30 * fresh, self.unknown_value: 3 * fresh}
        moves |= {self.count: 5 * fresh * computes, self.list_all: 9 * fresh * computes}
        moves[self.best] = 9 * fresh * bool(self.ordered)
        if desk.has_searched:
            moves |= {
                self.refine: 32 if desk.is_answered else 45,
                self.drop: 16 if desk.is_answered else 40,
            }
        if desk.is_answered:
            moves |= {self.another: 8, self.best_of_them: 3 * bool(self.ordered)}
            moves |= {self.count_them: 5 * computes, self.list_them: 8 * computes}
        return moves

    def search(self) -> Exchange:
        wishes = self._wishes(self.rng.choice([0, *[1] * 10, *[2] * 10, 3, 3, 3]))
        slots = self.speaker.descriptions(wishes)
        rule = "search_by_traits" if wishes and self._omits_the_noun() else "search"
        text = self.say(rule, **slots)
        if budget := next((wish for wish in wishes if self._is_budget(wish)), None):
            others = self.speaker.descriptions([wish for wish in wishes if wish is not budget])
            text = self.say("search_on_budget", amount=budget.texts[0], **others)
        free = [column for column in self.searched if column.header not in _headers(wishes)]
        if free and self.chance(0.06):
            text += f". {self.say('drop_by_name', noun=self.speaker.noun(self.rng.choice(free)))}"
        text = self._start(text, wishes, may_continue=True)
        return self._with_question(text)

    def unknown_value(self) -> Exchange | None:
        wishes = self._wishes(self.rng.choice([1, 1, 2, 2, 3]))
        named = [w for w in wishes if not self._column(w).scale and not self._column(w).is_flag]
        if not named:
            return None
        known, word = [wish for wish in wishes if wish is not named[0]], made_up_word(self.rng)
        unknown = Wish(named[0].condition._replace(operator="is", value=word), [word])
        slots = self.speaker.descriptions([*known, unknown])
        if self.desk.has_searched and self.chance(0.6):
            text = self.say("refine", **slots)
            self.desk.wishes |= _by_header(known)
        else:
            text = self._start(self.say("search", **slots), known, may_continue=True)
        self.desk.wishes.pop(unknown.condition.column, None)
        self.desk.has_searched, self.desk.is_answered, self.desk.focus = True, False, None
        return text, self.desk.remark("not_found")._replace(has_odd_words=True)

    def count(self) -> Exchange:
        return self._of_a_kind("count"), self.desk.count()

    def list_all(self) -> Exchange:
        return self._of_a_kind("list"), self.desk.list_all()

    def best(self) -> Exchange:
        order = self._order()
        wishes = self._wishes(self.rng.choice([0, 0, 1, 1, 1, 2]), but=order.column)
        slots = self.speaker.descriptions(wishes)
        if self.chance(0.55):
            text = self.say("best", **self.speaker.descriptions(wishes, order))
        else:
            is_bare = not self.desk.has_searched or wishes
            rule = "best_by_traits" if is_bare and self._omits_the_noun(0.4) else "best_of"
            extreme = self.speaker.superlative(order) if self.chance(0.5) else None
            text = self.say(rule, extreme=extreme or self.speaker.ranking(order), **slots)
        text = self._start(text, wishes)
        self.desk.order = order
        return self._with_question(text)

    def refine(self) -> Exchange | None:
        """Add a wish, or change one."""
        desk = self.desk
        held = [self._column(wish) for wish in desk.wishes.values()]
        columns = held if held and self.chance(0.45 if desk.is_answered else 0.8) else None
        wishes = self._wishes(1 if self.chance(0.88) else 2, columns, like=desk.matches())
        if not wishes:
            return None
        slots, old = self.speaker.descriptions(wishes), desk.wishes.get(_headers(wishes)[0])
        if old and old != wishes[0] and old.condition.operator == "is" and self.chance(0.15):
            text = self.say("replace", old=self.speaker.descriptions([old])["change"], **slots)
        else:
            text = self.say("refine", **slots)
        desk.wishes |= _by_header(wishes)
        return self._with_question(self._turned(text))

    def drop(self) -> Exchange | None:
        desk = self.desk
        if desk.wishes and self.chance(0.9):
            wish = self.rng.choice(list(desk.wishes.values()))
            column = self._column(wish)
        elif self.searched:
            wish, column = None, self.rng.choice(self.searched)
        else:
            return None
        if "any" in column.kind and self.chance(0.2):
            text = self.speaker.grammar.draw(column.kind["any"])
        elif wish and self.chance(0.7 if column.is_flag else 0.35):
            text = self.say("drop_by_value", **self.speaker.descriptions([wish]))
        else:
            text = self.say("drop_by_name", noun=self.speaker.noun(column))
        desk.wishes.pop(column.header, None)
        if self.chance(0.2):  # as in "any colour, as long as it is a tent"
            kept = list(desk.wishes.values()) if self.chance(0.7) else []
            if kept := kept or self._wishes(1, but=column.header):
                text += f", {self.say('insist', **self.speaker.descriptions(kept))}"
                desk.wishes |= _by_header(kept)
        return self._turned(text), desk.offer()

    def another(self) -> Exchange:
        desk = self.desk
        if desk.computes and self.chance(0.12):
            return self.say("list_rest"), desk.list_rest()
        text = self.say("another")
        if desk.wishes and self.chance(0.2):
            repeated = self.rng.sample(list(desk.wishes.values()), 1)
            text = self.say("another_of", **self.speaker.descriptions(repeated))
        text = f"{self.say('rejection')}, {text}" if self.chance(0.25) else text
        return text, desk.another()

    def count_them(self) -> Exchange:
        return self._of_them("count"), self.desk.count()

    def list_them(self) -> Exchange:
        return self._of_them("list"), self.desk.list_all()

    def best_of_them(self) -> Exchange:
        self.desk.order = order = self._order()
        if extreme := self.speaker.superlative(order):
            return self.say("best_of_them", extreme=extreme), self.desk.offer()
        text = self.say("best_of_them_by_verb", extreme=self.speaker.ranking(order))
        return text, self.desk.offer()

    def _of_a_kind(self, rule: str) -> str:
        wishes = self._wishes(self.rng.choice([0, *[1] * 8, *[2] * 5, 3]))
        if not wishes and self.desk.has_searched:  # "how many are there" would mean the matches
            wishes = self._wishes(1)
        slots = self.speaker.descriptions(wishes)
        if wishes and self._omits_the_noun(0.35):
            cut = self.rng.randrange(len(wishes))
            slots["things"] = self.speaker.descriptions(wishes[:cut])["things"]
            rest = self.speaker.descriptions(wishes[cut:])["traits"]
            rule, slots["traits"] = (f"{rule}_split", rest) if cut else (f"{rule}_by_traits", rest)
        return self._start(self.say(rule, **slots), wishes)

    def _of_them(self, rule: str) -> str:
        if self.chance(0.2) and (wishes := self._wishes(1, like=self.desk.matches())):
            self.desk.wishes |= _by_header(wishes)
            return self.say(f"{rule}_some_of_them", **self.speaker.descriptions(wishes))
        return self.say(f"{rule}_them")

    def _start(self, text: str, wishes: Sequence[Wish], may_continue: bool = False) -> str:
        """A whole request stands alone, unless it is a second try at a search that failed."""
        desk = self.desk
        is_announced = desk.has_searched and self.chance(0.3)
        if is_announced or desk.is_answered or not may_continue:
            desk.wishes, desk.order = {}, None
        desk.wishes |= _by_header(wishes)
        return f"{self.say('afresh')} {text}" if is_announced else text

    def _with_question(self, text: str) -> Exchange:
        others = [c for c in self.speaker.columns.values() if not c.is_flag]
        asked = self.rng.sample(others, min(len(others), self.rng.choice([1, 1, 2])))
        if not asked or self.chance(0.93):
            return text, self.desk.offer()
        question = self.say("ask_too", nouns=self.speaker.nouns(asked))
        return f"{text} {question}", self.desk.offer([column.header for column in asked])

    def _turned(self, text: str) -> str:
        return f"{self.say('turn')}, {text}" if self.chance(0.3) else text

    def _wishes(
        self,
        count: int,
        columns: Sequence[Column] | None = None,
        but: str | None = None,
        like: Sequence[int] = (),
    ) -> list[Wish]:
        """Mostly from one row, of `like` if there is one, so that most searches find something."""
        desk, pool = self.desk, [c for c in columns or self.searched if c.header != but]
        pool.sort(key=lambda c: self.rng.random() ** (1 / _popularity(c, desk)), reverse=True)
        rows = range(len(desk.table))
        row = self.rng.choice(like if like and not columns else rows)
        wishes = (
            draw_wish(self.rng, desk.table, desk.schema, column, each, desk.computes)
            for column in pool[:count]
            for each in [row if self.chance(0.8) else self.rng.choice(rows)]
        )
        return [wish for wish in wishes if wish]

    def _order(self) -> Order:
        return Order(self.rng.choice(self.ordered).header, self.chance(0.5))

    def _omits_the_noun(self, probability: float = 0.25) -> bool:
        return not self.speaker.has_rivals and self.chance(probability)

    def _is_budget(self, wish: Wish) -> bool:
        column = self._column(wish)
        is_limit = wish.condition.operator == "upto" and column.is_money
        return is_limit and self.speaker.is_default(column) and self.chance(0.4)

    def _column(self, wish: Wish) -> Column:
        return self.speaker.columns[wish.condition.column]


def _popularity(column: Column, desk: Desk) -> float:
    if column.header not in desk.schema.scales:
        return 1
    return 0.9 if column.scale and desk.computes else 0.15


def _headers(wishes: Sequence[Wish]) -> list[str]:
    return [wish.condition.column for wish in wishes]


def _by_header(wishes: Sequence[Wish]) -> dict[str, Wish]:
    return {wish.condition.column: wish for wish in wishes}
