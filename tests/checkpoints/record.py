"""Record what the checkpoints of one format version reply to a few hundred conversations.

PYTHONPATH=tests python tests/checkpoints/record.py v1

Run it once, with the release that wrote them.
"""

import json
import sys
from pathlib import Path

from tiny import replies, synthetic

from kbdialog.data.sample import sample_dialogues, sample_kb
from kbdialog.models.classes import load_model


def summary(reply):
    cited = (f"{c['start']}-{c['end']} {c['source']} {c['column']}" for c in reply["citations"])
    return "; ".join([reply["text"], *cited])


def write_lines(path, items):
    path.write_text("".join(f"{json.dumps(item)}\n" for item in items))


if __name__ == "__main__":
    folder = Path(__file__).with_name(sys.argv[1])
    sources = (sample_dialogues(60), 100), (synthetic(sample_kb(), 400, seed=7), 200)
    histories = [
        [message._asdict() for message in history[-3:]]
        for dialogues, count in sources
        for history in [h for dialogue in dialogues for h in dialogue.histories()][:count]
    ]
    write_lines(folder.with_suffix(".jsonl"), histories)
    for checkpoint in sorted(folder.iterdir()):
        found = replies(load_model(str(checkpoint)), histories, num_beams=1)
        write_lines(checkpoint / "recorded.jsonl", map(summary, found))
