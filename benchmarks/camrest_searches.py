"""How often a CamRest model misreports a search, on dev.

python benchmarks/camrest_searches.py runs/eco-camrest [--failures]

A search turn is one where the user's constraints change, as CamRest676's authors labelled them.
It is wrong if the reply denies a match that exists, or cites a row that breaks a constraint.
"""

import argparse
import json
import re
from collections.abc import Iterator

from transformers import pipeline

from kbdialog import load_benchmark, load_benchmark_kb
from kbdialog.cli.output import quiet_libraries
from kbdialog.data.benchmarks.sources import locate

_DENIAL = re.compile(r"\b(no|not|n't|none|nothing|cannot|unable|sorry|unfortunately)\b", re.I)


def search_turns() -> Iterator[tuple[list[dict], dict[str, str]]]:
    """Each one's gold history, and the constraints in force."""
    lines = locate("camrest/CamRest676.json").read_text(encoding="utf-8").splitlines()
    originals = json.loads("\n".join(line for line in lines if not line.startswith("#")))
    for dialogue in load_benchmark("camrest")["validation"]:
        messages, before = dialogue["messages"], {}
        ends = [place for place, message in enumerate(messages) if message["role"] == "assistant"]
        for end, turn in zip(ends, originals[int(dialogue["id"])]["dial"], strict=True):
            acts = (act for act in turn["usr"]["slu"] if act["act"] == "inform")
            stated = {column: value for act in acts for column, value in act["slots"]}
            if stated and stated != before:
                yield messages[:end], {c: v for c, v in stated.items() if v != "dontcare"}
            before = stated


def fault(reply: dict, constraints: dict[str, str], table: list[dict]) -> str | None:
    def meets(row: dict) -> bool:
        return all(value in row[column] for column, value in constraints.items())

    if not all(map(meets, reply["rows"])):
        return "wrong row"
    denies = not reply["rows"] and _DENIAL.search(reply["text"])
    return "false denial" if denies and any(map(meets, table)) else None


def main(checkpoint: str, failures: bool) -> None:
    quiet_libraries()
    turns, table = list(search_turns()), load_benchmark_kb("camrest").to_records()
    replies = pipeline("kb-dialogue", model=checkpoint)([history for history, _ in turns])
    faults = []
    for (history, constraints), reply in zip(turns, replies, strict=True):
        if found := fault(reply, constraints, table):
            faults.append(found)
            if failures:
                print(
                    found, constraints, *(m["content"] for m in history), reply["text"], sep="\n  "
                )
    print(f"{faults.count('false denial')} false denials, {faults.count('wrong row')} wrong rows")
    print(f"{len(faults) / len(turns):.2%} of {len(turns)} search turns")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkpoint")
    parser.add_argument("--failures", action="store_true", help="print the wrong turns")
    main(**vars(parser.parse_args()))
