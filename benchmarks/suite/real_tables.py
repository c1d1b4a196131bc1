"""The four public tables that `real/conversations.jsonl` is about, from `KBDIALOG_DATA`."""

import csv
import json
import shutil

from kbdialog.data.questions.builder import questions_folder

# The artists lack every sixth line, unless it has one of these names.
KEPT = (
    "Turner Warhol Smith Moore Hockney Picasso Hepworth Nash Blake Bacon Emin Monet Matisse "
    "Constable Riley Nicholson Freud Hirst Rothko Kapoor Bourgeois Gogh Pollock"
)


def write_real_tables(folder):
    tables = questions_folder("tables") / "tables"
    shutil.copyfile(tables / "538/cabinet-turnover/cabinet-turnover.csv", folder / "appointees.csv")
    shutil.copyfile(tables / "pudding/pockets/measurements.csv", folder / "jeans.csv")

    lines, names = (tables / "tate/artist_data.csv").read_bytes().splitlines(True), KEPT.encode()
    kept = (
        line
        for place, line in enumerate(lines)
        if not place or place % 6 or any(name in line for name in names.split())
    )
    (folder / "artists.csv").write_bytes(b"".join(kept))

    rows = json.loads((tables / "conferences/2024/general.json").read_bytes())
    with (folder / "conferences.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(dict.fromkeys(key for row in rows for key in row)))
        writer.writeheader()
        writer.writerows(
            {key: json.dumps(cell) if isinstance(cell, bool) else cell for key, cell in row.items()}
            for row in rows
        )
