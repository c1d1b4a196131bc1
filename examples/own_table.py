"""Load a model of shops.csv (a synthetic table), converse with it, and edit the table.

kbdialog train --model eco --kb examples/shops.csv --output runs/shops
python examples/own_table.py runs/shops
"""

import sys
from pathlib import Path

from transformers import pipeline

from kbdialog import KnowledgeBase

bot = pipeline("kb-dialogue", model=sys.argv[1])
history = []
for message in ["list the bakeries", "tell me about the second one", "which opens earliest?"]:
    history.append({"role": "user", "content": message})
    reply = bot(history)
    history.append({"role": "assistant", "content": reply["text"]})
    print(f"you: {message}\nbot: {reply['text']}")

rows = KnowledgeBase.from_file(Path(__file__).with_name("shops.csv")).to_records()
rows[0]["Phone"] = "555-0177"
print("after an edit:", bot("what is the phone number of Crumb Corner?", kb=rows)["text"])
