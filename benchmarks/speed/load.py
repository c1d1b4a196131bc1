"""`kbdialog serve` under load, while its table is edited and its database is restarted.

OMP_NUM_THREADS=1 tests/with_postgres.sh python benchmarks/speed/load.py [--seconds 300]

Each client's key sees one shop. All shops sell the same products, and no number is used twice, so a
reply that is stale, or meant for another client or turn, is caught.
"""

import argparse
import os
import random
import secrets
import shlex
import subprocess
import sys
import tempfile
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from itertools import count, product
from math import inf
from pathlib import Path

import httpx2
import psutil
import sqlalchemy as sa
import tomli_w
from transformers import pipeline

from kbdialog.cli.output import quiet_libraries

SHOPS = [f"shop {number}" for number in range(32)]
PRODUCTS = [
    f"{material} {thing}"
    for material in ("Copper", "Walnut", "Granite", "Bamboo", "Velvet")
    for thing in ("Kettle", "Lantern", "Stool", "Basket", "Mirror", "Easel")
]
TURNS = {"price": "what is the price of {}?", "stock": "and its stock?"}
EDITS_A_SECOND, RESTARTS = 10, 2


class Catalogue:
    """The table, and until when each of its numbers was current."""

    def __init__(self, url):
        self.numbers, self.history = count(10_000), defaultdict(list)
        self.database = sa.create_engine(url, pool_pre_ping=True)
        self.table = sa.Table(
            "products",
            sa.MetaData(),
            sa.Column("id", sa.Integer, primary_key=True),
            sa.Column("shop", sa.Text, index=True),
            sa.Column("name", sa.Text),
            *(sa.Column(column, sa.Integer) for column in TURNS),
        )
        self.table.create(self.database)
        rows = [{"shop": s, "name": n} | self._new(s, n) for s, n in product(SHOPS, PRODUCTS)]
        with self.database.begin() as connection:
            connection.execute(self.table.insert(), rows)

    def _new(self, shop, name):
        cells = {column: next(self.numbers) for column in TURNS}
        self.history[shop, name].append({"cells": cells, "to": inf})
        return cells

    def edit(self, shop, name):
        row = self.table.update().filter_by(shop=shop, name=name)
        with self.database.begin() as connection:
            connection.execute(row.values(self._new(shop, name)))
        self.history[shop, name][-2]["to"] = time.monotonic()

    def held(self, shop, name, column, since):
        return [each["cells"][column] for each in self.history[shop, name] if each["to"] >= since]


def converse(ask, catalogue, shop, rng):
    """One conversation's verdicts. `ask` gives None where the service is unavailable."""
    name, messages = rng.choice(PRODUCTS), []
    for column, question in TURNS.items():
        messages.append({"role": "user", "content": question.format(name)})
        asked = time.monotonic()
        if (reply := ask(messages)) is None:
            yield "unavailable"
            return
        if reply["status"] != "answer":
            yield "wrong" if reply["status"] == "no_match" else "declined"
            return
        allowed = [[str(number)] for number in catalogue.held(shop, name, column, asked)]
        yield "right" if [row[-1] for row in reply["result"]["rows"]] in allowed else "wrong"
        messages.append({"role": "assistant", "content": reply["text"], "state": reply["state"]})


def bare_rate(bot, catalogue, seconds):
    rng, started, replies = random.Random(0), time.monotonic(), 0
    while time.monotonic() < started + seconds:
        shop = rng.choice(SHOPS)
        replies += len(list(converse(partial(bot, scope={"shop": shop}), catalogue, shop, rng)))
    return replies / (time.monotonic() - started)


def client(address, catalogue, end, shop, key):
    def ask(messages):
        response = http.post("/v1/answer", json={"messages": messages})
        if response.status_code == 503:
            return time.sleep(int(response.headers["Retry-After"]))
        return response.raise_for_status().json()

    rng, verdicts = random.Random(shop), Counter()
    headers = {"Authorization": f"Bearer {key}"}
    with httpx2.Client(base_url=address, headers=headers, timeout=60) as http:
        while time.monotonic() < end:
            verdicts.update(converse(ask, catalogue, shop, rng))
    return verdicts


def disturb(catalogue, server, seconds):
    """Edits all along, and restarts the database. Gives the service's memory at each fifth."""
    rng, started, sizes, restarts = random.Random(0), time.monotonic(), [], 0
    while len(sizes) < 5:
        catalogue.edit(rng.choice(SHOPS), rng.choice(PRODUCTS))
        time.sleep(1 / EDITS_A_SECOND)
        done = (time.monotonic() - started) / seconds
        if restarts < min(int(done * (RESTARTS + 1)), RESTARTS):
            restart = [*shlex.split(os.environ["KBDIALOG_PG_CTL"]), "restart", "-m", "fast", "-s"]
            subprocess.run(restart, check=True, cwd="/")
            restarts += 1
        if len(sizes) < int(done * 5):
            sizes.append(psutil.Process(server.pid).memory_info().rss / 1e6)
    return sizes


@contextmanager
def serving(url, keys):
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "keys.toml")
        entries = [{"key": key, "scope": {"shop": shop}} for shop, key in keys.items()]
        path.write_text(tomli_w.dumps({"keys": entries}))
        command = [sys.executable, "-m", "kbdialog", "serve", "--kb", url, "--keys", path]
        with subprocess.Popen([*command, "--port", "0"], stdout=subprocess.PIPE) as server:
            try:
                yield server, server.stdout.readline().split()[-1].decode()
            finally:
                server.terminate()


def main(seconds):
    quiet_libraries()
    url, keys = os.environ["KBDIALOG_POSTGRES"], {shop: secrets.token_hex() for shop in SHOPS}
    catalogue, bot = Catalogue(url), pipeline("kb-dialogue", kb=url)
    bare_rate(bot, catalogue, 3)  # warms it up
    with serving(url, keys) as (server, address), ThreadPoolExecutor(len(keys)) as pool:
        before, started = bare_rate(bot, catalogue, seconds / 10), time.monotonic()
        clients = pool.map(
            partial(client, address, catalogue, started + seconds), keys, keys.values()
        )
        sizes, verdicts = disturb(catalogue, server, seconds), sum(clients, Counter())
        served = (verdicts.total() - verdicts["unavailable"]) / (time.monotonic() - started)
    bare = (before + bare_rate(bot, catalogue, seconds / 10)) / 2
    print(*(f"{verdicts[v]} {v}" for v in ("right", "declined", "wrong", "unavailable")), sep=", ")
    print(f"{served:.1f} replies a second, against {bare:.1f} bare: {served / bare:.2f}×")
    print("Resident MB at each fifth:", *map(round, sizes))
    return 1 if verdicts["wrong"] or not verdicts["right"] else 0


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=300)
    sys.exit(main(parser.parse_args().seconds))
