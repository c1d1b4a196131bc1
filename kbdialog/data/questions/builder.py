"""People's questions as `datasets` data sets. A row is one labelled source, as JSON."""

import hashlib
import json
import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from datasets import Dataset, Features, Value

from ...errors import InputError
from . import labelling

_READERS: dict[str, Any] = {
    "wikisql": labelling.wikisql_sources,
    "spider": partial(labelling.sql_sources, split="spider/syn_train"),
    "cosql": partial(labelling.sql_sources, split="cosql/train"),
    "sgd": labelling.sgd_sources,
    "clinc": labelling.clinc_sources,
}
QUESTION_SETS = tuple(_READERS)


def questions_folder(name: str) -> Path:
    """The folder that holds the data set's own."""
    folder = Path(os.environ.get("KBDIALOG_DATA", "."))
    if not (folder / name).is_dir():
        raise InputError(f"Set KBDIALOG_DATA to a folder that holds {name}/. See docs/parser.md.")
    return folder


def load_questions(name: str) -> Dataset:
    """It is built again when its files change, or the code that labels them."""
    folder = questions_folder(name)
    paths = sorted([*(folder / name).rglob("*.json*"), *Path(__file__).parent.glob("*.py")])
    digest = hashlib.sha256(name.encode())
    for path in paths:
        digest.update(path.read_bytes())
    return Dataset.from_generator(
        _rows,
        Features({"source": Value("large_string")}),
        gen_kwargs={"name": name, "folder": folder},
        fingerprint=digest.hexdigest()[:32],
    )


def _rows(name: str, folder: Path) -> Iterator[dict[str, str]]:
    for source in _READERS[name](folder):
        if source.conversations:
            yield {"source": json.dumps(source.to_json())}
