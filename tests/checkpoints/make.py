"""Train the compatibility checkpoints of the current format, on the synthetic sample.

PYTHONPATH=tests python tests/checkpoints/make.py

Run it once for each new format version. Released checkpoints and their replies never change.
"""

import json
from pathlib import Path

from tiny import fit, replies, synthetic, teach

from kbdialog.data.sample import sample_dialogues, sample_kb
from kbdialog.models.common.configuration import FORMAT_VERSION

FOLLOW_UP = [
    "Any cheap italian place?",
    "Forno Rosso serves italian food.",
    "What is the phone number?",
]
CONVERSATIONS = [
    "I am looking for a cheap thai restaurant.",
    "Thank you, goodbye.",
    [
        {"role": r, "content": c}
        for r, c in zip(("user", "assistant", "user"), FOLLOW_UP, strict=True)
    ],
]

if __name__ == "__main__":
    for name in ("eco-default", "eco-synthetic", "eco-paper", "cmet-default"):
        folder = Path(__file__).with_name(f"v{FORMAT_VERSION}") / name
        folder.mkdir(parents=True)
        dialogues = synthetic(sample_kb(), 2000) if "synthetic" in name else sample_dialogues(300)
        model = fit(name.replace("synthetic", "default"), dialogues=dialogues)
        teach(model, dialogues, steps=500).save_pretrained(folder)
        expected = {"conversations": CONVERSATIONS, "replies": replies(model, CONVERSATIONS)}
        (folder / "expected.json").write_text(json.dumps(expected, indent=1) + "\n")
