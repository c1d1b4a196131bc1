"""Upload a checkpoint with its card. A run's optimiser state and record stay behind."""

import json
import re
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

from httpx2 import HTTPError
from huggingface_hub import HfApi, ModelCard
from yaml import YAMLError

from ..errors import InputError
from ..models.classes import load_model
from ..models.common.modeling import DialogueModel
from .cards import plain_card


def push(
    folder: Path, repo_id: str, is_public: bool, token: str | None, announce: Callable[[str], None]
) -> str:
    """The repository's address. `announce` is told what will be uploaded, beforehand."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder.")
    model, api = load_model(str(folder)), HfApi(token=token)
    # Saved afresh, so that nothing else in the folder can travel with it.
    with tempfile.TemporaryDirectory() as scratch:
        model.save_pretrained(scratch)
        try:
            _check_card(folder, repo_id, model.config.model_type)  # before anything is created
            address = api.create_repo(repo_id, private=not is_public, exist_ok=True)
            _check_visibility(address.repo_id, api.repo_info(address.repo_id).private, is_public)
            card = _card(folder, address.repo_id, model.config.model_type)
            Path(scratch, "README.md").write_text(card, encoding="utf-8")
            files = ", ".join(sorted(file.name for file in Path(scratch).iterdir()))
            announce(
                f"Uploading to the {'public' if is_public else 'private'} repository "
                f"{address.repo_id}: {files}.\n{_contents(model)}"
            )
            api.upload_folder(repo_id=address.repo_id, folder_path=scratch)
        except InputError:
            raise
        except (HTTPError, ValueError, RuntimeError) as error:  # the last is a failed LFS upload
            raise InputError(f"Cannot upload to {repo_id}: {error}") from error
    return str(address)


def _contents(model: Any) -> str:
    if not isinstance(model, DialogueModel):
        return "They hold no table."
    return (
        f"They hold the whole table ({len(model.processor.kb):,} rows), and a vocabulary "
        "of words from the training dialogues."
    )


def _check_card(folder: Path, repo_id: str, model_name: str) -> None:
    try:
        ModelCard(_card(folder, repo_id, model_name)).validate()
    except (ValueError, YAMLError) as error:
        reason = " ".join(str(error).split())
        raise InputError(f"The Hub would not take {folder / 'README.md'}: {reason}") from error


def _check_visibility(repo_id: str, is_private: bool | None, wants_public: bool) -> None:
    if not (is_private or wants_public):
        raise InputError(f"{repo_id} exists and is public. Pass --public to use it.")
    if is_private and wants_public:
        raise InputError(
            f"{repo_id} exists and is private, and its history may hold earlier tables. "
            "Leave out --public, or first make it public in its settings on the Hub."
        )


def _card(folder: Path, repo_id: str, model_name: str) -> str:
    """The folder's own card, which its owner may have edited, with its example aimed at the Hub."""
    if not (folder / "README.md").is_file():
        return str(plain_card(model_name, repo_id))
    text = (folder / "README.md").read_text(encoding="utf-8-sig")
    return re.sub(
        r'(?<=pipeline\("kb-dialogue", model=)"(?:[^"\\]|\\.)*"', json.dumps(repo_id), text
    )
