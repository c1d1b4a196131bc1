"""Compare our reading of number formats with what LibreOffice shows, on a workbook that it saved.

python benchmarks/excel_formats.py    # needs `soffice` on the path
"""

import csv
import subprocess
import tempfile
from itertools import product
from pathlib import Path

import openpyxl

from kbdialog import KnowledgeBase

NUMBERS = [0, 0.125, 2.5, -15, 1234.567, -0.04, 1_540_000]
NUMBER_FORMATS = [
    *("General", "0", "0.00", "#,##0", "#,##0.00", "#.##", "0%", "0.0%", "+0%;-0%", "0.00E+00"),
    *("# ?/?", "00000", '#,##0,"K"', '0.0,,"M"', '0.0" kg"', "[$£-809]#,##0.00"),
    *("#,##0.00 [$€-407]", '"$"#,##0.00_);[Red]("$"#,##0.00)', '#,##0;(#,##0);"-"'),
    '_("$"* #,##0.00_);_("$"* (#,##0.00);_("$"* "-"??_);_(@_)',
    '[>=1000000]0.0,,"M";[>=1000]0.0,"K";0',
]
CODES = [5550101, 4155550134]
CODE_FORMATS = ["000-0000", "00000 000000", "[<=9999999]###-####;(###) ###-####"]
MOMENTS = [45352, 45352.395833333336, 36526.999]
MOMENT_FORMATS = [
    *("yyyy-mm-dd", "dd/mm/yyyy", "d-mmm-yy", "mmm-yy", "dddd, mmmm d, yyyy", "h:mm", "hh:mm:ss"),
    *("h:mm AM/PM", "yyyy-mm-dd hh:mm"),
]
SPANS, SPAN_FORMATS = [0.0026, 1.0416666666666667], ["[h]:mm", "[h]:mm:ss", "mm:ss", "[mm]:ss"]


def convert(path: Path, to: str) -> Path:
    folder = path.parent / "saved"
    command = ["soffice", "--headless", "--convert-to", to, "--outdir", folder, path]
    subprocess.run(command, check=True, capture_output=True)
    return folder / f"{path.stem}.{to.split(':')[0]}"


def main(folder: Path) -> None:
    groups = (NUMBERS, NUMBER_FORMATS), (CODES, CODE_FORMATS)
    groups += (MOMENTS, MOMENT_FORMATS), (SPANS, SPAN_FORMATS)
    cases = [case for group in groups for case in product(*group)]
    book = openpyxl.Workbook()
    book.active.append(["case", "shown"])
    for row, (value, number_format) in enumerate(cases, 2):
        book.active.append([f"{value} as {number_format}", f"={value}"])  # LibreOffice computes it
        book.active.cell(row, 2).number_format = number_format
    book.save(folder / "formats.xlsx")

    saved = convert(folder / "formats.xlsx", "xlsx")
    as_shown = convert(saved, "csv:Text - txt - csv (StarCalc):44,34,76,1,,1033,false,true,true")
    theirs = list(csv.reader(as_shown.read_text("utf-8").splitlines()))[1:]
    ours = KnowledgeBase.from_file(saved).to_records()
    pairs = [(a["case"], a["shown"], b[1]) for a, b in zip(ours, theirs, strict=True)]
    different = [pair for pair in pairs if "".join(pair[1].split()) != "".join(pair[2].split())]
    for case, our_text, their_text in different:
        print(f"{case}: {our_text!r} here, {their_text!r} in LibreOffice")
    print(f"{len(pairs) - len(different)} of {len(pairs)} cells agree, spaces aside.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
