"""Score a CamRest model, not retrained, after every name, phone, address and postcode is replaced.

python benchmarks/camrest_renamed.py runs/eco-camrest [--split dev]

The new values go into the table, the histories, the references and the scorer's entity list.
"""

import argparse
import random
import string

from kbdialog import KnowledgeBase
from kbdialog.cli.output import quiet_libraries
from kbdialog.data.benchmarks.camrest import spell_value
from kbdialog.data.dialogues import Dialogue
from kbdialog.data.synthetic.noise import made_up_word
from kbdialog.kb.mentions import MentionFinder
from kbdialog.kb.text import value_key
from kbdialog.models.classes import load_model
from kbdialog.training.evaluation import METRICS, Evaluation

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


def rename(evaluation: Evaluation) -> None:
    """Values are found whatever their spacing, and respelt only as far as they were before."""
    rng, rows = random.Random(0), evaluation.kb.to_records()
    old = [(column, value_key(row[column]), row[column]) for row in rows for column in RENAMED]
    new = {key: new_value(column, rng) for column, key, _ in old if key}
    finder = MentionFinder(value for value in old if value[1])

    def respell(text: str) -> str:
        for mention in reversed([mention for mention in finder.find(text) if mention.columns]):
            column, value = mention.columns[0], new[mention.key]
            is_entity = text[mention.start : mention.end] == spell_value(mention.value, column)
            value = spell_value(value, column) if is_entity else value.lower()
            text = text[: mention.start] + value + text[mention.end :]
        return text

    for row in rows:
        row.update({column: new.get(value_key(row[column]), "") for column in RENAMED})
    for message in (message for example in evaluation.examples for message in example["messages"]):
        message["content"] = respell(message["content"])
    evaluation.kb = KnowledgeBase.from_records(rows, name="restaurant")
    evaluation.dialogues = [Dialogue.from_dict(example) for example in evaluation.examples]


def report(label: str, evaluation: Evaluation, checkpoint: str) -> None:
    lines = iter(evaluation.predict(load_model(checkpoint)))
    cells = (cell for row in evaluation.kb.to_records() for cell in row.items())
    scores = METRICS["gpt-ke"](keep_in_memory=True).compute(
        predictions=[[next(lines) for _ in d.replies()] for d in evaluation.dialogues],
        references=evaluation.examples,
        dataset="camrest",
        kb=evaluation.kb,
        entities=sorted({spell_value(v, column) for column, v in cells} - {"", "restaurant"}),
    )
    print(f"{label}: Success {scores['success']:.2f}, entity F1 {scores['entity_f1']:.2f}")


def main(checkpoint: str, split: str) -> None:
    quiet_libraries()
    evaluation = Evaluation("camrest", split)
    report("as published", evaluation, checkpoint)
    rename(evaluation)
    report("renamed", evaluation, checkpoint)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkpoint")
    parser.add_argument("--split", choices=("dev", "test"), default="dev")
    main(**vars(parser.parse_args()))
