"""Checkpoints that earlier releases stored still open, and reply as they did."""

import json
from pathlib import Path

import pytest
from checkpoints.record import summary
from transformers import pipeline

from kbdialog.models.common.configuration import FORMAT_VERSION

STORED = Path(__file__).with_name("checkpoints")


@pytest.fixture(params=sorted(STORED.glob("v*/*")), ids=lambda f: f"{f.parent.name}/{f.name}")
def folder(request):
    return request.param


def read_lines(path):
    return list(map(json.loads, path.read_text().splitlines()))


def test_a_stored_checkpoint_replies_to_hundreds_of_messages_as_recorded(folder):
    bot = pipeline("kb-dialogue", model=str(folder), device="cpu", num_beams=1, batch_size=100)
    found = map(summary, bot(read_lines(folder.parent.with_suffix(".jsonl"))))
    pairs = zip(read_lines(folder / "recorded.jsonl"), found, strict=True)
    changed = [pair for pair in pairs if pair[0] != pair[1]]
    assert len(changed) <= 1, changed  # another processor's rounding may tip one close choice


def test_a_stored_checkpoint_replies_as_it_did(folder):
    expected = json.loads((folder / "expected.json").read_text())
    bot = pipeline("kb-dialogue", model=str(folder), device="cpu")
    assert bot(expected["conversations"]) == expected["replies"]


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_every_format_version_has_a_checkpoint_of_each_model(version):
    assert {path.name for path in STORED.glob(f"v{version}/*")} >= {"eco-default", "cmet-default"}
