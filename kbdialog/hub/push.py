"""Upload a checkpoint with its card. A run's optimiser state and record stay behind."""

import json
import re
import tempfile
from collections.abc import Callable
from pathlib import Path

from httpx2 import HTTPError
from huggingface_hub import HfApi
from huggingface_hub.errors import HFValidationError

from ..errors import InputError
from ..models.classes import load_model
from .cards import plain_card


def push(
    folder: Path, repo_id: str, is_public: bool, token: str | None, announce: Callable[[str], None]
) -> str:
    """The repository's address. `announce` is told what will be uploaded, beforehand."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder.")
    model, api = load_model(str(folder)), HfApi(token=token)
    try:
        address = api.create_repo(repo_id, private=not is_public, exist_ok=True)
        is_private = api.repo_info(address.repo_id).private
        if not (is_private or is_public):
            raise InputError(f"{address.repo_id} exists and is public. Pass --public to use it.")
        # Saved afresh, so that nothing else in the folder can travel with it.
        with tempfile.TemporaryDirectory() as scratch:
            model.save_pretrained(scratch)
            card = _card(folder, address.repo_id, model.config.model_type)
            Path(scratch, "README.md").write_text(card, encoding="utf-8")
            files = ", ".join(sorted(file.name for file in Path(scratch).iterdir()))
            announce(
                f"Uploading to the {'private' if is_private else 'public'} repository "
                f"{address.repo_id}: {files}.\n"
                f"They hold the whole table ({len(model.processor.kb):,} rows), and a vocabulary "
                "of words from the training dialogues."
            )
            api.upload_folder(repo_id=address.repo_id, folder_path=scratch)
    except (HTTPError, HFValidationError) as error:
        raise InputError(f"Cannot upload to {repo_id}: {error}") from error
    return str(address)


def _card(folder: Path, repo_id: str, model_name: str) -> str:
    """The folder's own card, which its owner may have edited, with its example aimed at the Hub."""
    if not (folder / "README.md").is_file():
        return str(plain_card(model_name, repo_id))
    text = (folder / "README.md").read_text(encoding="utf-8")
    return re.sub(r'(?<=pipeline\("kb-dialogue", model=)".*"', json.dumps(repo_id), text)
