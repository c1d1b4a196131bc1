"""A whole turn, against a small instruction-tuned model that is shown the best-matching rows."""

from collections.abc import Iterator
from functools import partial

import torch
from timing import Figure, ratio, seconds
from transformers import AutoModelForCausalLM, AutoTokenizer, pipeline

from kbdialog.data.replies import compose
from kbdialog.kb.text import search_key
from kbdialog.training.evaluation import Evaluation

PEER, DIALOGUES, SHOWN_ROWS = "HuggingFaceTB/SmolLM2-135M-Instruct", 30, 3
COLUMNS = ("name", "food", "area", "pricerange", "address", "phone", "postcode")
INSTRUCTION = "You help people find a restaurant. Answer in one or two sentences, using only these:"


class Prompted:
    def __init__(self, dev: Evaluation, device: str) -> None:
        self.spell_value = dev.benchmark.spell_value
        self.rows = [{c: row[c].lower() for c in COLUMNS} for row in dev.kb.to_records()]
        self.keys = [
            [key for cell in row.values() if (key := search_key(cell))] for row in self.rows
        ]
        self.tokenizer = AutoTokenizer.from_pretrained(PEER)
        self.model = AutoModelForCausalLM.from_pretrained(PEER, dtype=torch.float32).to(device)

    def __call__(self, history) -> str:
        said = [search_key(message.content) for message in history]

        def fit(number: int) -> float:
            """Newer mentions count more, and a row's name counts most."""
            keys = [*self.keys[number], self.keys[number][0]]
            return sum(
                max((1 + age / 100 for age, text in enumerate(said) if key in text), default=0)
                for key in keys
            )

        best = sorted(range(len(self.rows)), key=fit, reverse=True)[:SHOWN_ROWS]
        table = ["; ".join(f"{c}: {cell}" for c, cell in self.rows[n].items()) for n in best]
        messages = [{"role": "system", "content": "\n".join([INSTRUCTION, *table])}]
        messages += [{"role": role, "content": text.replace("_", " ")} for role, text in history]
        inputs = self.tokenizer.apply_chat_template(
            messages, add_generation_prompt=True, return_tensors="pt"
        )
        output = self.model.generate(
            **inputs.to(self.model.device), max_new_tokens=60, do_sample=False
        )
        return self.tokenizer.decode(
            output[0, inputs["input_ids"].shape[1] :], skip_special_tokens=True
        )

    def as_scored(self, text: str) -> str:
        """Values are joined as in the references, so that spelling costs the peer nothing."""
        cells = {(cell, column) for row in self.rows for column, cell in row.items() if cell}
        text = text.lower()
        for cell, column in sorted(cells, key=lambda pair: -len(pair[0])):
            text = text.replace(cell, self.spell_value(cell, column))
        return text


def measure(device: str, checkpoint: str) -> Iterator[Figure]:
    dev = Evaluation("camrest", "dev")
    dev.examples, dev.dialogues = dev.examples[:DIALOGUES], dev.dialogues[:DIALOGUES]
    bot, peer = pipeline("kb-dialogue", model=checkpoint, device=device), Prompted(dev, device)
    ours, theirs, pairs = [], [], []

    def answer(answerer, replies, history):
        replies.append(answerer(history))

    for dialogue in dev.dialogues:
        sides = ((bot, ours), (peer, theirs))
        times = [
            [seconds(partial(answer, *side, h)) for h in dialogue.histories()] for side in sides
        ]
        pairs.append(tuple(sum(each) / len(each) for each in times))
    yield Figure("A whole turn, `default` ECO", f"`{PEER}`", "20×", ratio(pairs))

    theirs = [compose([peer.as_scored(text)], dev.kb) for text in theirs]
    scores = [dev.score([dev.benchmark.spell(reply) for reply in side]) for side in (ours, theirs)]
    result = " against ".join(f"{s['success']:.1f} / {s['entity_f1']:.1f}" for s in scores)
    yield Figure(f"Success / entity F1 on those {DIALOGUES} dev dialogues", "the same", "", result)
