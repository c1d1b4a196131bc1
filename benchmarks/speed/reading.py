"""Reading and typing a large file, each time in a new process that has not imported torch."""

import csv
import random
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from datetime import date, timedelta
from pathlib import Path

from timing import Figure, duration, seconds

ROWS = 1_000_000
HEADER = ["Order", "Customer", "Region", "Day", "Price", "Weight", "Quantity", "Paid"]
DESCRIBE = """
import sys
sys.argv[0] = "kbdialog"
from kbdialog.cli import app
app(["describe", "--kb", sys.argv[1]], standalone_mode=False)
print(next(line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM")))
"""
PLAIN = "import csv, sys; rows = list(csv.reader(open(sys.argv[1])))"


def orders(count: int) -> Iterator[list[str]]:
    """Synthetic. Every order and most prices are distinct."""
    rng = random.Random(0)
    for number in range(count):
        yield [
            f"A-{number:07}",
            f"Customer {rng.randrange(count // 10 + 1)}",
            rng.choice(["North", "South", "East", "West"]),
            f"{date(2020, 1, 1) + timedelta(rng.randrange(2000)):%d/%m/%Y}",
            f"${rng.uniform(1, 9000):,.2f}",
            rng.choice([f"{rng.randrange(1, 999)} g", f"{rng.randrange(1, 30)} kg"]),
            str(rng.randrange(1, 50)),
            rng.choice(["yes", "no", ""]),
        ]


def write_orders(path: Path, count: int) -> Path:
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([HEADER, *orders(count)])
    return path


def timed(program: str, path: Path) -> tuple[float, str]:
    printed = []
    command = [sys.executable, "-c", program, path]
    return seconds(lambda: printed.append(subprocess.check_output(command, text=True))), printed[0]


def measure(**_: str) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        paths = [write_orders(Path(folder, f"{n}.csv"), n) for n in (20, ROWS // 4, ROWS)]
        (start, _text), (quarter, _text), (whole, printed) = (timed(DESCRIBE, p) for p in paths)
        plain = timed(PLAIN, paths[-1])[0]
    assert "number ($)" in printed and "No notices" in printed
    peak = int(printed.split()[-1]) * 1024 / 1e9
    yield Figure("`describe`, 20 rows", "", "2 s", duration(start))
    result = f"{duration(whole)}, {peak:.2f} GB: {whole / plain:.1f}× its {duration(plain)}"
    yield Figure("The same, a million rows", "`csv.reader` alone", "20 s, 1.5 GB", result)
    growth = (whole - start) / (quarter - start)
    yield Figure("The same", "A quarter of the rows", "4× the time", f"{growth:.1f}×")


if __name__ == "__main__":
    for figure in measure():
        print("|", " | ".join(figure), "|")
