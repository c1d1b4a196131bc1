"""Schema-Guided Dialogue: each service's search results are a table, and its users ask about it."""

import json
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from ...kb.settings import TableSettings
from ...kb.table import Table
from ..frames import Frame, Mention, Slot
from .framing import mark
from .sql_sources import Inexpressible

Entry = Mapping[str, Any]
_ACTS = {"THANK_YOU": "thank", "GOODBYE": "thank", "REQUEST_ALTS": "more"}
_NAME_ENDS = ("_name", "title")


class Service(NamedTuple):
    table: Table
    headers: dict[str, list[str]]  # SGD-X's other names for each
    actions: frozenset[str]  # the intents that book, buy or play
    conversations: list[list[tuple[str, Entry]]]  # each of the user's messages, with its frame


def read_services(folder: Path, split: str) -> dict[str, Service]:
    """Only what is said to a dialogue's first service: later turns lean on another's values."""
    paths = [folder / "sgd" / split, *sorted((folder / "sgd/sgd_x/data").glob(f"v*/{split}"))]
    schemas = [json.loads((path / "schema.json").read_bytes()) for path in paths]
    by_name = {versions[0]["service_name"]: versions for versions in zip(*schemas, strict=True)}
    actions = {
        name: frozenset(each["name"] for each in versions[0]["intents"] if each["is_transactional"])
        for name, versions in by_name.items()
    }
    rows: dict[str, dict[Any, None]] = {name: {} for name in by_name}
    conversations: dict[str, list[Any]] = {name: [] for name in by_name}
    for path in sorted(paths[0].glob("dialogues_*.json")):
        for dialogue in json.loads(path.read_bytes()):
            name = dialogue["turns"][0]["frames"][0]["service"]
            conversations[name].append(list(_user_turns(dialogue, name)))
            for frame in (frame for turn in dialogue["turns"] for frame in turn["frames"]):
                if frame.get("service_call", {}).get("method") not in actions[frame["service"]]:
                    found = (tuple(row.items()) for row in frame.get("service_results", ()))
                    rows[frame["service"]].update(dict.fromkeys(found))
    return {
        name: Service(
            _table(name, rows[name]), _headers(versions), actions[name], conversations[name]
        )
        for name, versions in by_name.items()
        if rows[name]
    }


def service_names(folder: Path, split: str) -> set[str]:
    schema = json.loads((folder / "sgd" / split / "schema.json").read_bytes())
    return {service["service_name"] for service in schema}


def _user_turns(dialogue: Entry, service: str) -> Iterator[tuple[str, Entry]]:
    for turn in dialogue["turns"][::2]:
        if [frame["service"] for frame in turn["frames"]] != [service]:
            return
        yield turn["utterance"], turn["frames"][0]


def _table(service: str, rows: Any) -> Table:
    records = list(map(dict, rows))
    columns = list(dict.fromkeys(name for record in records for name in record))
    cells = [[record.get(name, "") for name in columns] for record in records]
    naming = [name for name in columns if name.endswith(_NAME_ENDS)]
    naming.sort(key=lambda name: -len({record.get(name) for record in records}))
    settings = TableSettings(naming_columns=naming[:1])
    return Table(service.partition("_")[0], columns, cells, settings=settings)


def _headers(versions: Any) -> dict[str, list[str]]:
    slots = zip(*(version["slots"] for version in versions), strict=True)
    return {same[0]["name"]: [slot["name"] for slot in same[1:]] for same in slots}


def frames_of(service: Service, turns: list[tuple[str, Entry]]) -> Iterator[Frame]:
    """Up to the first request to act. A turn that a frame cannot say is left out."""
    for number, (message, entry) in enumerate(turns):
        acts = {action["act"] for action in entry["actions"]}
        if entry["state"]["active_intent"] in service.actions:
            if "INFORM_INTENT" in acts and "REQUEST" not in acts:
                yield Frame(message, "unsupported", table=service.table.name)
            return
        if acts <= _ACTS.keys():
            yield Frame(message, _ACTS[min(acts)], table=service.table.name)
        elif acts & {"INFORM", "REQUEST", "INFORM_INTENT"}:
            try:
                yield _search(service.table, message, entry, is_first=not number)
            except Inexpressible:
                continue


def _search(table: Table, message: str, entry: Entry, is_first: bool) -> Frame:
    frame = Frame(message, table=table.name, context="fresh" if is_first else "keep")
    frame.unknown = () if is_first else ("request",)
    spans = {span["slot"]: span for span in entry["slots"]}
    for action in (each for each in entry["actions"] if each["act"] in ("INFORM", "REQUEST")):
        if (name := action["slot"]) not in table.columns:
            raise Inexpressible("a slot that is no column")
        slot, is_flag = Slot(table.name, name), table.column(name).type == "boolean"
        if action["act"] == "REQUEST":
            frame.select.append((slot, None))
            frame.refer, frame.unknown = "it", ()
        elif "dontcare" in action["values"]:
            frame.tests[slot] = "drop"
        elif is_flag:
            frame.tests[slot] = "yes" if action["values"][0] == "True" else "no"
        elif name in spans:
            frame.mentions.append(Mention(spans[name]["start"], spans[name]["exclusive_end"], slot))
        else:
            mark(frame, action["values"][0], slot)
    if len(frame.select) == 1 and table.column(frame.select[0][0].column or "").type == "boolean":
        frame.request, frame.tests = "check", {frame.select.pop()[0]: "yes"}
    return frame
