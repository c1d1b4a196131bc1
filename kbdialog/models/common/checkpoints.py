"""A checkpoint's files: reading them, writing them, and telling that they belong together."""

import hashlib
import json
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from safetensors import SafetensorError
from transformers.utils import cached_file

from ...errors import InputError

_HUB_OPTIONS = ("cache_dir", "force_download", "local_files_only", "revision", "subfolder", "token")


def hub_options(kwargs: dict[str, Any]) -> dict[str, Any]:
    return {key: kwargs[key] for key in _HUB_OPTIONS if kwargs.get(key) is not None}


def take_upload_options(folder: Path, kwargs: dict[str, Any]) -> dict[str, Any]:
    """`push_to_hub`'s arguments, if asked for. The stock upload would miss our own files."""
    if not kwargs.pop("push_to_hub", False):
        return {}
    names = ("repo_id", "commit_message", "create_pr", "private", "revision", "token")
    return {"repo_id": folder.name} | {name: kwargs.pop(name) for name in names if name in kwargs}


def save_whole(
    model: Any, save_model: Callable[..., None], path: str | os.PathLike[str], **kwargs: Any
) -> None:
    """With its processor. `save_model` is Transformers' own `save_pretrained`."""
    folder = Path(path)
    upload, is_main = take_upload_options(folder, kwargs), kwargs.get("is_main_process", True)
    if model.processor is not None and is_main:
        model.processor.save_pretrained(folder)
    with writing_to(folder):
        save_model(folder, **kwargs)
    for weights in folder.glob("*.safetensors") if is_main else ():
        shutil.copymode(folder / "config.json", weights)  # safetensors ignores the umask
    if upload and is_main:
        model.push_to_hub(**upload)


def read_checkpoint_file(checkpoint: str, filename: str, /, **kwargs: Any) -> Any:
    """One of its JSON files. Transformers would pass over some that are missing."""
    try:
        path = cached_file(checkpoint, filename, **hub_options(kwargs))
        return json.loads(Path(path).read_bytes())
    except (OSError, ValueError, TypeError) as error:
        raise InputError(
            f"{filename} of checkpoint {checkpoint} is missing or damaged: {error}"
        ) from error


@contextmanager
def writing_to(folder: Path) -> Iterator[None]:
    """Report a failed write as an `OSError`. Tokenizers raises a bare `Exception`."""
    try:
        yield
    except Exception as error:
        if type(error) not in (Exception, SafetensorError):
            raise
        raise OSError(f"Cannot write to {folder}: {error}") from error


def fingerprint(content: Any) -> str:
    """The same for JSON content before it is saved and after it is loaded."""
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()[:16]


def check_fingerprint(stored: str | None, found: str, checkpoint: Any, files: str) -> None:
    """A checkpoint from before fingerprints has none stored."""
    if stored not in (None, found):
        raise InputError(
            f"{files} of checkpoint {checkpoint} come from different runs. "
            "Copy the whole folder again."
        )
