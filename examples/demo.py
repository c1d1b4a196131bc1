"""Talk to a synthetic table with the pretrained parser, and print the rows behind each reply."""

from pathlib import Path

from transformers import pipeline

from kbdialog.cli.output import quiet_libraries, show_reply

MESSAGES = [
    "any bakery in Old Town?",
    "what are their phone numbers?",
    "which district has the most shops?",
    "does dog ear deliver?",
    "how many pharmacies are there?",
    "who owns Crumb Corner?",
]

if __name__ == "__main__":
    quiet_libraries()
    bot, history = pipeline("kb-dialogue", kb=Path(__file__).with_name("shops.csv")), []
    for message in MESSAGES:
        history.append({"role": "user", "content": message})
        reply = bot(history)
        history.append({"role": "assistant", "content": reply["text"], "state": reply["state"]})
        print(f"you: {message}\n{show_reply(reply)}")
