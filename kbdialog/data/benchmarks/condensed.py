"""The three benchmarks with a small table for each dialogue, in DF-Net's line format."""

import ast
import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from ...errors import InputError
from ...kb.files.records import table_from_records
from ...kb.table import Record, Table
from .benchmark import Benchmark, DatasetRow
from .sources import locate, numbered_lines, parsing

Tables = dict[str, list[Record]]
AddFact = Callable[[Tables, str, Sequence[str]], None]  # (tables so far, domain, a line's words)

_SMD_KEYS = {"navigate": "poi", "schedule": "event"}
_SEARCH_COLUMNS = ("choice", "ref")
_CAMREST_ENTITY_COLUMNS = ("name", "food", "area", "pricerange", "phone", "address", "postcode")


@dataclass
class _Dialogue:
    domain: str
    tables: Tables = field(default_factory=dict)
    messages: list[dict[str, str]] = field(default_factory=list)
    gold_entities: list[list[str]] = field(default_factory=list)

    def add_turn(self, text: str) -> None:
        user, reply, gold = text.split("\t")
        entities = ast.literal_eval(gold)
        if not isinstance(entities, list) or not all(isinstance(e, str) for e in entities):
            raise ValueError("its third field is not a list of entities")
        self.messages += [
            {"role": "user", "content": user.strip()},
            {"role": "assistant", "content": reply.strip()},
        ]
        self.gold_entities.append(entities)

    def example(self, identifier: str) -> DatasetRow:
        tables = [table_from_records(name, records) for name, records in self.tables.items()]
        return {
            "id": identifier,
            "domain": self.domain,
            "messages": self.messages,
            "kb": [{"name": t.name, "columns": list(t.columns), "rows": t.rows} for t in tables],
            "gold_entities": self.gold_entities,
            "goal": "",
        }


def _read_split(
    name: str, add_fact: AddFact, domain: str | None, split: str
) -> Iterator[DatasetRow]:
    """`domain` is None where a `#domain#` line opens each dialogue."""
    split = "dev" if split == "validation" else split
    dialogues: list[_Dialogue] = []
    is_open = False
    for place, line in numbered_lines(locate(f"{name}/{split}.txt")):
        if not line.strip():
            is_open = False
        elif header := re.fullmatch(r"#(\w+)#\s*", line):
            dialogues.append(_Dialogue(header[1]))
            is_open = True
        elif not (is_open or domain):
            raise InputError(f"{place} is malformed: a dialogue must open with `#domain#`.")
        else:
            dialogues += [] if is_open else [_Dialogue(str(domain))]
            is_open = True
            with parsing(place):
                _add_line(dialogues[-1], line, add_fact)
    return (dialogue.example(f"{split}-{i}") for i, dialogue in enumerate(dialogues))


def _add_line(dialogue: _Dialogue, line: str, add_fact: AddFact) -> None:
    number, text = line.split(" ", 1)
    if int(number) or "\t" in text:
        dialogue.add_turn(text)
    else:
        add_fact(dialogue.tables, dialogue.domain, text.split())


def _add_triple(rows: list[Record], key: str, name: str, column: str, value: str) -> None:
    """Rows may repeat, so a column that comes again opens a new row."""
    if not rows or rows[-1][key] != name or column in rows[-1]:
        rows.append({key: name})
    rows[-1][column] = value


def _add_camrest_fact(tables: Tables, domain: str, words: Sequence[str]) -> None:
    name, column, value, _, _ = words
    _add_triple(tables.setdefault(domain, []), "name", name, column, value)


def _add_smd_fact(tables: Tables, domain: str, words: Sequence[str]) -> None:
    if domain != "weather":
        rows, key = tables.setdefault(domain, []), _SMD_KEYS[domain]
        if len(words) == 5 and words[3] == key:  # a summary of the triples that follow
            rows.append({key: words[4]})
        else:
            name, column, value = words
            _add_triple(rows, key, name, column, value)
    elif len(words) == 2 and words[0] == "today":
        tables["calendar"] = [{"today": words[1]}]
    else:
        location, date, *fact = words
        column, value = ("forecast", *fact) if len(fact) == 1 else fact
        rows = tables.setdefault(domain, [])
        if not rows or (rows[-1]["location"], rows[-1]["date"]) != (location, date):
            rows.append({"location": location, "date": date})
        rows[-1][column] = value


def _add_multiwoz_fact(tables: Tables, domain: str, words: Sequence[str]) -> None:
    rows = tables.setdefault(domain, [])
    if len(words) > 3 and words[-2] == "name":  # a summary of the triples that follow
        rows.append({"name": words[-1]})
        return
    name, column, value = words
    if column not in _SEARCH_COLUMNS:
        _add_triple(rows, "name", name, column, value)
        return
    # These two sit on filler rows only, which would betray the rows under discussion.
    search = tables.setdefault("search", [{}])
    if all(row.get(column) != value for row in search):
        search += [{}] * (column in search[-1])
        search[-1][column] = value


def _read_entity_file(files: dict[str, str], protocol: str, split: str) -> Any:
    path = locate(files[protocol])
    with parsing(path):
        return json.loads(path.read_bytes())


def _read_camrest_entities(protocol: str, split: str) -> dict[str, list[str]]:
    """It has no entity file: the vocabulary is what the scored split's tables hold."""
    examples: Iterable[DatasetRow] = CAMREST_CONDENSED.read_split(split)
    tables = [Table(**table) for example in examples for table in example["kb"]]
    return {
        column: sorted({cell for table in tables for cell in table.cells(column) if cell})
        for column in _CAMREST_ENTITY_COLUMNS
    }


CAMREST_CONDENSED = Benchmark(
    name="camrest-condensed",
    protocols=["df-net", "q-tod"],
    credit="CamRest676 (Wen et al., 2017), as condensed by Qin et al. (2019) and He et al. (2020).",
    license="FG2Seq's copy is MIT; Qin et al. state none",
    read_split=partial(_read_split, "camrest-condensed", _add_camrest_fact, "restaurant"),
    read_entities=_read_camrest_entities,
)
SMD = Benchmark(
    name="smd",
    protocols=["df-net", "q-tod", "gpt-ke"],
    credit="Stanford's in-car dialogues (Eric et al., 2017), as prepared by Qin et al. (2020).",
    license="None stated: do not redistribute",
    read_split=partial(_read_split, "smd", _add_smd_fact, None),
    read_entities=partial(
        _read_entity_file,
        {
            "df-net": "smd/kvret_entities.json",
            "gpt-ke": "smd/kvret_entities.json",
            "q-tod": "smd/entities.json",
        },
    ),
)
MULTIWOZ_CONDENSED = Benchmark(
    name="multiwoz-condensed",
    protocols=["df-net", "q-tod"],
    credit="MultiWOZ 2.1 (Budzianowski et al., 2018; Eric et al., 2020), as condensed by "
    "Qin et al. (2020).",
    license="None stated: do not redistribute",
    caveat="The published files put `choice` and `ref` on filler rows only, which betrays the rows "
    "under discussion. Here they stand in a row of their own.",
    read_split=partial(_read_split, "multiwoz-condensed", _add_multiwoz_fact, None),
    read_entities=partial(
        _read_entity_file,
        {
            "df-net": "multiwoz-condensed/global_entities.json",
            "q-tod": "multiwoz-condensed/entities.json",
        },
    ),
)
