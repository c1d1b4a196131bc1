"""Score a CamRest model, not retrained, after every name, phone, address and postcode is replaced.

python benchmarks/camrest_renamed.py runs/eco-camrest [--split dev] [--dataset camrest-condensed]

The new values go into the tables, the histories, the references and the scorer's entity list.
"""

import argparse
import random
import string
from collections.abc import Callable

from kbdialog import KnowledgeBase
from kbdialog.cli.output import quiet_libraries
from kbdialog.data.dialogues import Dialogue
from kbdialog.data.synthetic.noise import made_up_word
from kbdialog.kb.mentions import MentionFinder
from kbdialog.kb.table import Record
from kbdialog.kb.text import value_key
from kbdialog.models.classes import load_model
from kbdialog.training.evaluation import Evaluation

RENAMED = ("name", "phone", "address", "postcode")


def new_value(column: str, rng: random.Random) -> str:
    def code(alphabet: str, length: int) -> str:
        return "".join(rng.choices(alphabet, k=length))

    return {
        "name": " ".join(made_up_word(rng) for _ in range(rng.randint(1, 3))),
        "phone": f"09876 {code(string.digits, 6)}",
        "address": f"{rng.randint(1, 99)} {made_up_word(rng)} {rng.choice(['way', 'close'])}",
        "postcode": f"ZX{code(string.digits, 2)} {code(string.ascii_uppercase, 2)}",
    }[column]


def renamer(rows: list[Record], evaluation: Evaluation) -> Callable[[str], str]:
    """Renames `rows` in place, and returns what does the same to a text.

    Values are found whatever their spacing, and respelt only as far as they were before.
    """
    rng, spell = random.Random(0), evaluation.benchmark.spell_value
    old = [(column, row[column]) for row in rows for column in RENAMED]
    new = {value_key(cell): new_value(column, rng) for column, cell in old if value_key(cell)}
    if not evaluation.kb:  # in a dialogue's own table, each cell is one word
        new = {key: value.lower().replace(" ", "_") for key, value in new.items()}
    finder = MentionFinder(old)

    def respell(text: str) -> str:
        for mention in reversed([mention for mention in finder.find(text) if mention.columns]):
            column, value = mention.columns[0], new[mention.key]
            is_entity = text[mention.start : mention.end] == spell(mention.value, column)
            value = spell(value, column) if is_entity else value.lower()
            text = text[: mention.start] + value + text[mention.end :]
        return text

    for row in rows:
        row.update({column: new.get(value_key(row[column]), "") for column in RENAMED})
    return respell


def rename(evaluation: Evaluation) -> None:
    tables = [table for example in evaluation.examples for table in example["kb"]]
    own_rows = [dict(zip(t["columns"], row, strict=True)) for t in tables for row in t["rows"]]
    rows = own_rows or evaluation.kb.to_records()
    respell = renamer(rows, evaluation)
    for table in tables:
        table["rows"] = [list(map(respell, row)) for row in table["rows"]]
    for example in evaluation.examples:
        example["gold_entities"] = [list(map(respell, gold)) for gold in example["gold_entities"]]
        for message in example["messages"]:
            message["content"] = respell(message["content"])
    evaluation.dialogues = [Dialogue.from_dict(example) for example in evaluation.examples]
    if tables:
        evaluation.entities = {k: list(map(respell, v)) for k, v in evaluation.entities.items()}
    else:
        evaluation.entities = sorted(map(respell, evaluation.entities))
        evaluation.kb = KnowledgeBase.from_records(rows, name="restaurant")


def report(label: str, evaluation: Evaluation, checkpoint: str) -> None:
    scores = evaluation.score(evaluation.predict(load_model(checkpoint)))
    shown = (f"{name} {scores[name]:.2f}" for name in ("entity_f1", "success") if name in scores)
    print(f"{label}:", ", ".join(shown))


def main(checkpoint: str, dataset: str, split: str) -> None:
    quiet_libraries()
    evaluation = Evaluation(dataset, split)
    report("as published", evaluation, checkpoint)
    rename(evaluation)
    report("renamed", evaluation, checkpoint)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkpoint")
    parser.add_argument("--dataset", choices=("camrest", "camrest-condensed"), default="camrest")
    parser.add_argument("--split", choices=("dev", "test"), default="dev")
    main(**vars(parser.parse_args()))
