"""Feed mutated files to the readers. Anything but a table or an `InputError` is a fault.

python benchmarks/fuzz_readers.py [--minutes 10] [--seed 0]
"""

import argparse
import csv
import io
import json
import logging
import os
import random
import tempfile
import time
import traceback
import warnings
import zipfile
from pathlib import Path

import openpyxl
import pyarrow
import pyarrow.parquet

from kbdialog import InputError, KnowledgeBase
from kbdialog.kb.description import report, settings_file
from kbdialog.kb.mentions import MentionFinder, amount_mentions
from kbdialog.kb.schema import infer_schemas

KINDS = [
    ["Ada", "H&M", "Xi'an", "दिल्ली", "🍕", "A-", ".NET", "US", "the", "The é", "Total", "* note"],
    ["1", "-4.5", "1.200", "1,049.00", "($50)", "900K", "2 kg", "13%", "1e9", "1 1/2", "٣", "²"],
    ["3/4/2023", "2024-02-29T23:59:59+14:00", "5 Mar 99", "Sept 2020", "0001-01-01", "31.12.9999"],
    ["9:30", "12 p.m.", "25:00", "1h 30m", "PT1.5S", "1 day, 1:00:00", "3:45.5"],
    ["yes", "N", "✓", "x", "0", "N/A", "-", ""],
    ["a, b", '["a", 1]', "a; b|c", "['x']", "[]", "{a,b}", "(kg)"],
]
SIGNS = [*"\"',;|\t\r\n .:-/+()[]{}<>&%$e9\0\ufeff\u0301\u2028İß½", "9" * 30, "sep=", "Total"]
FORMATS = ["0.00", "0%", '#,##0,"K"', "[h]:mm", "d-mmm-yy", "# ?/?", "0.0E+00", "[<9]0;(0)", "@"]


def mutate(rng: random.Random, text: str, edits: int) -> str:
    for _ in range(edits):
        at = rng.randint(0, len(text))
        piece = rng.choice([rng.choice(SIGNS), "", text[rng.randint(0, at) : at][-40:]])
        text = text[:at] + piece + text[at + rng.choice([0, 0, 1, 5]) :]
    return text


def make_grid(rng: random.Random) -> list[list[str]]:
    columns = [
        rng.sample(kind, rng.randint(1, 3)) for kind in rng.choices(KINDS, k=rng.randint(1, 5))
    ]
    rows = [[f"c{i}" for i in range(len(columns))]]
    rows += [[rng.choice(cells) for cells in columns] for _ in range(rng.randint(0, 8))]
    for _ in range(rng.choice([0, 0, 1, 3])):
        odd = [rng.choice(["", "", "Total", *rng.choice(KINDS)]) for _ in columns]
        rows.insert(rng.randint(0, len(rows)), odd[: rng.choice([1, 9, 9])])
    return [[mutate(rng, cell, rng.random() < 0.15) for cell in row] for row in rows]


def make_workbook(rng: random.Random, grid: list[list[str]]) -> bytes:
    book, saved, changed = openpyxl.Workbook(), io.BytesIO(), io.BytesIO()
    numbers = [0, -1.5, 59.5, 45000.3, 1e300, 3e6]
    for row in grid:
        texts = ["".join(filter(str.isprintable, cell)) for cell in row]
        book.active.append([rng.choice(numbers) if rng.random() < 0.3 else t for t in texts])
    for cell in (cell for row in book.active for cell in row):
        cell.number_format = "".join(
            filter(str.isprintable, mutate(rng, rng.choice(FORMATS), rng.random() < 0.1))
        )
    book.active.merge_cells(rng.choice(["A1:B1", "A2:A4", "B2:C3", "H9:H10"]))
    book.save(saved)
    with zipfile.ZipFile(saved) as source, zipfile.ZipFile(changed, "w") as target:
        for name in source.namelist():
            target.writestr(name, mutate(rng, source.read(name).decode(), rng.random() < 0.03))
    return changed.getvalue()


def make_file(rng: random.Random) -> tuple[str, bytes]:
    grid, [suffix] = make_grid(rng), rng.choices(["csv", "json", "xlsx", "parquet"], [30, 5, 2, 2])
    records = [dict(zip(grid[0], row, strict=False)) for row in grid[1:]]
    if suffix == "xlsx":
        return suffix, make_workbook(rng, grid)
    if suffix == "parquet":
        pyarrow.parquet.write_table(pyarrow.Table.from_pylist(records), sink := io.BytesIO())
        data = bytearray(sink.getvalue())
        data[rng.randrange(len(data))] = rng.randrange(256)
        return suffix, bytes(data)
    csv.writer(lines := io.StringIO(), delimiter=rng.choice(",;\t|")).writerows(grid)
    text = lines.getvalue() if suffix == "csv" else json.dumps(records)
    encoding = rng.choice(["utf-8"] * 6 + ["utf-16", "cp1252"])
    return suffix, mutate(rng, text, rng.choice([0, 0, 1, 4])).encode(encoding, "replace")


def use(path: Path) -> None:
    kb = KnowledgeBase.from_file(path)
    report(kb)
    path.with_name("settings.toml").write_text(settings_file(kb), encoding="utf-8")
    try:
        again = KnowledgeBase.from_file(path, settings=path.with_name("settings.toml"))
    except InputError as error:
        raise AssertionError("its own settings were refused") from error
    assert again.to_records() == kb.to_records()
    message = " ".join(cell for row in kb.to_records() for cell in row.values())
    MentionFinder.from_kb(kb, infer_schemas(kb, (), (), ()), ordinary_words=()).find(message)
    list(amount_mentions(message))


def main(minutes: float, seed: int) -> None:
    logging.disable()
    warnings.simplefilter("error", RuntimeWarning)
    faults, count, read, end = {}, 0, 0, time.monotonic() + 60 * minutes
    with tempfile.TemporaryDirectory() as folder:
        while time.monotonic() < end:
            count += 1
            suffix, data = make_file(random.Random(f"{seed} {count}"))
            (path := Path(folder, f"t.{suffix}")).write_bytes(data)
            os.utime(path, (0, 0))  # or the reader would wait for it to settle
            try:
                use(path)
                read += 1
            except InputError:
                pass
            except Exception as error:
                place = traceback.extract_tb(error.__traceback__)[-1]
                faults.setdefault(f"{place.filename}:{place.lineno}", (count, error, data[:300]))
    for place, fault in faults.items():
        print(place, fault)
    print(f"{count:,} files, {read:,} read as tables, {len(faults)} faults.")
    raise SystemExit(bool(faults))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--minutes", type=float, default=10)
    parser.add_argument("--seed", type=int, default=0)
    main(**vars(parser.parse_args()))
