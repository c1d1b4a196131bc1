"""Train a small ECO on the synthetic sample, then print a conversation with the rows behind it.

python examples/demo.py [OUTPUT_FOLDER]
"""

import sys
import tempfile
from pathlib import Path

from transformers import pipeline

from kbdialog.cli.output import quiet_libraries, show_reply
from kbdialog.data.sample import sample_dialogues, sample_kb
from kbdialog.training.corpus import Corpus
from kbdialog.training.recipe import load_recipe
from kbdialog.training.train import train

MESSAGES = [
    "I would like a Peruvian restaurant in the old town.",
    "How about Italian food?",
    "What is the phone number and address?",
    "Is there another one?",
    "Thanks!",
]


def main(output: Path, steps: int = 500) -> None:
    quiet_libraries()
    corpus = Corpus.from_dialogues(sample_kb(), sample_dialogues(500))
    train(load_recipe("eco", "default"), corpus, output, max_steps=steps)

    bot = pipeline("kb-dialogue", model=str(output))
    history = []
    for message in MESSAGES:
        history.append({"role": "user", "content": message})
        reply = bot(history)
        history.append({"role": "assistant", "content": reply["text"]})
        print(f"you: {message}\n{show_reply(reply)}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1] if sys.argv[1:] else scratch))
