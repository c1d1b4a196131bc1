"""Short ways to write edits, and a conversation that keeps its state as JSON."""

import json
from datetime import datetime

from kbdialog.engine.engine import Engine
from kbdialog.engine.query import Order, Term
from kbdialog.engine.state import Edit

COUNT = Term(aggregate="count")
TODAY = datetime(2024, 5, 15)


def col(name=None, **more):
    return Term(column=name, **more)


def where(*conditions):
    """Each is a column, an operator and its values."""
    return tuple(col(name).where(*rest) for name, *rest in conditions)


def down(name=None, **more):
    return (Order(column=name, descending=True, **more),)


def records(text):
    header, *rows = (line.split("|") for line in text.strip().splitlines())
    return [dict(zip(map(str.strip, header), map(str.strip, row), strict=True)) for row in rows]


class Talk:
    def __init__(self, kb, settings=None, **options):
        self.engine, self.options, self.state = Engine(kb, settings, lambda: TODAY), options, None

    def __call__(self, *readings, **edit):
        self.reply = self.engine.respond(readings or Edit(**edit), self.state, **self.options)
        self.state = json.loads(json.dumps(self.reply["state"]))
        return self.reply["text"]

    def rows(self, **edit):
        self(**edit)
        return self.reply["result"]["rows"]

    def names(self, **edit):
        return [row[0] for row in self.rows(**edit)]

    @property
    def status(self):
        return self.reply["status"]
