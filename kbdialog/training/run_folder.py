"""A run's output folder: claim it, find the checkpoint to resume from, and record the result."""

import json
import shutil
from pathlib import Path
from typing import Any

from ..errors import InputError, check_format_version

FORMAT_VERSION = 1
RECORD_NAME = "run.json"


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.checkpoints = path / "checkpoints"

    def check(self, settings: dict[str, Any], resume: bool) -> None:
        """Refuse to write over anything but an unfinished run with the same settings."""
        if not self.path.exists() or (self.path.is_dir() and not any(self.path.iterdir())):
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
        draft = self.path / f"{RECORD_NAME}.draft"
        draft.write_text(json.dumps({"format_version": FORMAT_VERSION, **record}, indent=2) + "\n")
        draft.replace(self.path / RECORD_NAME)

    def last_checkpoint(self) -> str | None:
        """The Trainer writes its state last, so a checkpoint with a readable state is whole."""
        folders = self.checkpoints.glob("checkpoint-*")
        for folder in sorted(folders, key=lambda f: int(f.name.split("-")[1]), reverse=True):
            try:
                json.loads((folder / "trainer_state.json").read_bytes())
            except (OSError, ValueError):
                continue
            return str(folder)
        return None

    def remove_checkpoints(self) -> None:
        shutil.rmtree(self.checkpoints, ignore_errors=True)
