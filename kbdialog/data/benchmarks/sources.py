"""Find a benchmark's published files: in the folder that KBDIALOG_DATA names, or by download."""

import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Literal
from zipfile import BadZipFile

from datasets import DownloadManager

from ...errors import InputError

Provenance = Literal["published", "stand-in", "edited"]


@cache
def manifest() -> dict[str, dict[str, str]]:
    """Each file's pinned URL and hash, by its path under KBDIALOG_DATA."""
    return json.loads((files(__package__) / "sources.json").read_text())


def locate(name: str) -> Path:
    if folder := os.environ.get("KBDIALOG_DATA"):
        path = Path(folder, name)
        if not path.is_file():
            raise InputError(f"{path} is missing. Add it, or unset KBDIALOG_DATA to download it.")
        return path
    return download(name, manifest()[name])


def download(name: str, source: dict[str, str]) -> Path:
    try:
        path = Path(DownloadManager(record_checksums=False).download(source["url"]))
    except Exception as error:  # each file system behind `datasets` raises its own kinds
        raise InputError(
            f"Cannot download {source['url']} ({type(error).__name__}). Offline, set "
            f"KBDIALOG_DATA to a folder that holds {name}."
        ) from error
    if provenance(path, source) != "published":
        path.unlink()  # so that the next attempt downloads afresh
        raise InputError(f"The download of {name} from {source['url']} has the wrong hash.")
    return path


def provenance(path: Path, source: dict[str, str]) -> Provenance:
    content = path.read_bytes()
    sha256 = hashlib.sha256(content).hexdigest()
    git_sha1 = hashlib.sha1(b"blob %d\0%b" % (len(content), content)).hexdigest()
    if sha256 == source.get("sha256") or git_sha1 == source.get("git_sha1"):
        return "published"
    return "stand-in" if sha256 == source.get("stand_in_sha256") else "edited"


@contextmanager
def parsing(place: object) -> Iterator[None]:
    """Report whatever goes wrong inside as damage to a file, or to one line of it."""
    try:
        yield
    except InputError:
        raise
    except (ValueError, LookupError, TypeError, SyntaxError, AttributeError, BadZipFile) as error:
        raise InputError(f"{place} is malformed: {error}") from error


def numbered_lines(path: Path) -> Iterator[tuple[str, str]]:
    """Each line after its place, as an error would name it."""
    with parsing(path):
        lines = path.read_text(encoding="utf-8-sig").split("\n")
    return ((f"{path}, line {number},", line) for number, line in enumerate(lines, 1))
