"""A run's output folder: claim it, find the checkpoint to resume from, and record the result."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from safetensors import SafetensorError

from ..errors import InputError, check_format_version

FORMAT_VERSION = 1
RECORD_NAME = "run.json"
_DRAFT_NAME = f"{RECORD_NAME}.draft"
_LOCK_NAME = ".training.lock"


@contextmanager
def saving_to(folder: str | Path) -> Iterator[None]:
    """Each library reports a full disk in its own way."""
    try:
        yield
    except (OSError, SafetensorError, RuntimeError) as error:
        raise OSError(
            f"Cannot save to {folder}. If the disk is full, free some space and pass --resume: "
            f"the last whole checkpoint is kept. ({error})"
        ) from error


def step_of(checkpoint: Path | str) -> int:
    return int(Path(checkpoint).name.removeprefix("checkpoint-"))


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.checkpoints = path / "checkpoints"

    @contextmanager
    def claim(self) -> Iterator[None]:
        """Keep other runs out. The system drops the lock if this process dies."""
        if self.path.is_file():
            raise InputError(f"{self.path} is a file. Choose another output folder.")
        created = [folder for folder in (self.path, *self.path.parents) if not folder.exists()]
        lock = FileLock(self.path / _LOCK_NAME, blocking=False)
        try:
            lock.acquire()
        except Timeout:
            raise InputError(
                f"Another run is training into {self.path}. Choose another output folder."
            ) from None
        try:
            yield
        finally:
            with suppress(OSError):  # Windows removes the file itself, on release
                Path(lock.lock_file).unlink()
            lock.release()
            with suppress(OSError):  # a run that was refused leaves nothing behind
                for folder in created:
                    folder.rmdir()

    def check(self, settings: dict[str, Any], resume: bool) -> None:
        """Refuse to write over anything but an unfinished run with the same settings."""
        if {file.name for file in self.path.glob("*")} <= {_DRAFT_NAME, _LOCK_NAME}:
            return
        if not (self.path / RECORD_NAME).is_file():
            raise InputError(f"{self.path} exists and is not empty. Choose another output folder.")
        record = self.read()
        if "result" in record:
            raise InputError(f"{self.path} already holds a finished run. Choose another folder.")
        if not resume:
            raise InputError(f"{self.path} holds an unfinished run. Pass --resume to continue it.")
        for name, value in json.loads(json.dumps(settings)).items():
            if record["settings"].get(name) != value:
                raise InputError(f"{self.path} holds another run: its {name} is not the same.")

    @property
    def is_finished(self) -> bool:
        return (self.path / RECORD_NAME).is_file() and "result" in self.read()

    def read(self) -> dict[str, Any]:
        try:
            record = json.loads((self.path / RECORD_NAME).read_bytes())
            check_format_version(record.get("format_version"), FORMAT_VERSION, RECORD_NAME)
        except InputError:
            raise
        except (OSError, ValueError, AttributeError) as error:
            raise InputError(f"{self.path / RECORD_NAME} is missing or damaged.") from error
        return record

    def write(self, **record: Any) -> None:
        self.path.mkdir(parents=True, exist_ok=True)
        draft = self.path / _DRAFT_NAME
        draft.write_text(json.dumps({"format_version": FORMAT_VERSION, **record}, indent=2) + "\n")
        draft.replace(self.path / RECORD_NAME)

    def last_checkpoint(self) -> str | None:
        """The Trainer writes its state last, so a checkpoint with a readable state is whole."""
        folders = self.checkpoints.glob("checkpoint-*")
        for folder in sorted(folders, key=step_of, reverse=True):
            try:
                json.loads((folder / "trainer_state.json").read_bytes())
            except (OSError, ValueError):
                continue
            return str(folder)
        return None

    def remove_checkpoints(self) -> None:
        shutil.rmtree(self.checkpoints, ignore_errors=True)
