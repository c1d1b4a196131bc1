"""Read a visitor's files. They are on disk only while they are being read."""

import os
import shutil
from collections.abc import Sequence
from pathlib import Path, PureWindowsPath
from tempfile import TemporaryDirectory

from fastapi import UploadFile

from ..errors import InputError
from ..kb.knowledge_base import KnowledgeBase
from ..kb.settings import Settings
from ..kb.text import printable

MOST_BYTES = 500 * 10**6


def read_uploads(files: Sequence[UploadFile], settings: Settings) -> KnowledgeBase:
    """A file with the name of one of the page's tables keeps that table's settings."""
    names = [PureWindowsPath(printable(file.filename or "")).name for file in files]
    if len(set(map(str.casefold, names))) < len(names):
        raise InputError("Two of those files have the same name.")
    stems = {Path(name).stem for name in names}
    tables = {name: given for name, given in settings.tables.items() if name in stems}
    with TemporaryDirectory(prefix="kbdialog-") as folder:
        paths = [Path(folder, name) for name in names]
        try:
            for file, path in zip(files, paths, strict=True):
                with path.open("xb") as copy:
                    shutil.copyfileobj(file.file, copy)
            kept = settings.model_copy(update={"tables": tables})
            return KnowledgeBase.from_file(*paths, settings=kept)
        except OSError as error:
            raise InputError(f"Cannot read {', '.join(names)}: {error.strerror}.") from None
        except InputError as error:
            raise InputError(str(error).replace(folder + os.sep, "")) from None
