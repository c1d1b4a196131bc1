"""Checkpoints that earlier releases stored still open, and reply as they did."""

import json
from pathlib import Path

import pytest
from transformers import pipeline

from kbdialog.models.configuration import FORMAT_VERSION

STORED = Path(__file__).with_name("checkpoints")


@pytest.mark.parametrize(
    "folder", sorted(STORED.glob("v*/*")), ids=lambda f: f"{f.parent.name}/{f.name}"
)
def test_a_stored_checkpoint_replies_as_it_did(folder):
    expected = json.loads((folder / "expected.json").read_text())
    bot = pipeline("kb-dialogue", model=str(folder), device="cpu")
    assert bot(expected["conversations"]) == expected["replies"]


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_every_format_version_has_a_checkpoint_of_each_model(version):
    assert {path.name for path in STORED.glob(f"v{version}/*")} >= {"eco-default", "cmet-default"}
