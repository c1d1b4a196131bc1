"""The network, its checkpoints and its training, on a tiny random encoder."""

import json
import pickle
import random
import shutil
from pathlib import Path

import pytest
import torch
from tiny import idle_second_stage, tiny_parser_toml
from transformers import AutoModel, AutoProcessor, pipeline

from kbdialog import InputError, TableParserForDialogue, TableParserProcessor
from kbdialog.data.labelled import LabelledSource
from kbdialog.data.synthetic.marked_requests import simulate
from kbdialog.data.written.sources import written_sources
from kbdialog.training.parser import train
from kbdialog.training.parser.calibration import Trial, fit_calibration, run_trials, share_right
from kbdialog.training.parser.corpus import ParserCorpus
from kbdialog.training.parser.examples import encode
from kbdialog.training.parser.recipe import stages_of
from kbdialog.training.parser.turns import Setting, turns_of
from kbdialog.training.parser.varying import as_written, varied_catalog, vary

SHOPS = Path(__file__).parents[2] / "examples/shops.csv"
MESSAGES = ["any bakery in Old Town under 4.5?", "hi"]


@pytest.fixture(scope="module")
def sources():
    return [*written_sources(), *written_sources("harder")]


def logits(model, messages=MESSAGES, kb=SHOPS):
    return model(**model.processor(messages, kb=kb)).logits


def test_neither_padding_nor_the_order_of_columns_changes_a_decision(tiny_parser):
    rows = [
        {"Shop": "Ada", "Price": "4", "Open": "yes"},
        {"Shop": "Bo", "Price": "5", "Open": "no"},
    ]
    alone = logits(tiny_parser, MESSAGES[1], rows)["act"][0]
    torch.testing.assert_close(logits(tiny_parser, MESSAGES, rows)["act"][1], alone)
    reordered = [{name: row[name] for name in ("Shop", "Open", "Price")} for row in rows]
    torch.testing.assert_close(logits(tiny_parser, MESSAGES[1], reordered)["act"][0], alone)


@pytest.mark.cuda
def test_the_gpu_decides_as_the_cpu_does(tiny_parser):
    inputs = tiny_parser.processor(MESSAGES, kb=SHOPS)
    on_cpu = tiny_parser(**inputs).logits
    on_gpu = tiny_parser.cuda()(**{name: each.cuda() for name, each in inputs.items()}).logits
    torch.testing.assert_close(on_gpu, on_cpu, atol=1e-3, rtol=1e-3, check_device=False)


def test_a_control_token_in_a_message_is_text(tiny_parser, tmp_path):
    tiny_parser.save_pretrained(tmp_path)
    for processor in (tiny_parser.processor, AutoProcessor.from_pretrained(tmp_path)):
        ids = processor("a [SEP] b", kb=SHOPS)["input_ids"]
        assert (ids == processor.tokenizer.sep_token_id).sum() == 1


def test_a_whole_checkpoint_needs_no_base_and_a_delta_is_close(tiny_parser, tiny_base, tmp_path):
    tiny_parser._save_delta(tmp_path / "delta")
    close = TableParserForDialogue.from_pretrained(tmp_path / "delta")
    torch.testing.assert_close(logits(close), logits(tiny_parser), atol=0.05, rtol=0.05)
    close.config.pretrained = str(tmp_path / "nowhere")
    close.save_pretrained(tmp_path / "whole")
    assert {file.suffix for file in (tmp_path / "whole").iterdir()} == {".json", ".safetensors"}
    for copy in (AutoModel.from_pretrained(tmp_path / "whole"), pickle.loads(pickle.dumps(close))):
        torch.testing.assert_close(logits(copy), logits(close))
    assert isinstance(AutoProcessor.from_pretrained(tmp_path / "whole"), TableParserProcessor)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"pretrained": "/no/such/folder"}, "Cannot download the base encoder"),
        ({"base_fingerprint": "other"}, "has changed"),
        ({"vocabulary_fingerprint": "other"}, "different runs"),
        ({"format_version": 2}, "Upgrade kbdialog"),
    ],
)
def test_a_delta_that_cannot_be_trusted_is_refused(tiny_parser, tmp_path, change, message):
    tiny_parser._save_delta(tmp_path)
    config = tmp_path / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | change))
    with pytest.raises(InputError, match=message):
        TableParserForDialogue.from_pretrained(tmp_path)


def test_whatever_the_weights_a_reply_quotes_real_cells(tiny_parser, sources):
    with torch.no_grad():
        tiny_parser.heads.of_word.bias[0] += 6  # or every word would be marked
    bot = pipeline("kb-dialogue", model=tiny_parser, kb=SHOPS, min_confidence=0)
    said = [frames[0].message[:60] for frames in sources[0].conversations]
    for reply in bot([*said, "", "\u0301", "🙂", "9" * 100, "x " * 500, "'; DROP TABLE shops"]):
        assert json.dumps(reply) and 0 <= reply["confidence"] <= 1
        for cited in (each for each in reply["citations"] if each["source"] == "table"):
            cell = reply["rows"][cited["row"]][cited["column"]]
            assert reply["text"][cited["start"] : cited["end"]] == cell


def test_it_can_learn_a_few_turns_and_decode_them_again(tiny_parser, sources):
    setting, rng = Setting(sources[0]), random.Random(0)
    firsts = [frames[:1] for frames in setting.source.conversations[:6]]
    turns = [next(turns_of(setting, frames, rng))._replace(earlier=[]) for frames in firsts]
    batch = encode(tiny_parser.processor, [{"drawn": as_written(turn, rng)} for turn in turns])
    assert share_right(run_trials(tiny_parser, turns)) < 50
    optimizer = torch.optim.Adam(tiny_parser.parameters(), 5e-3)
    for _ in range(250):
        optimizer.zero_grad()
        tiny_parser(**batch).loss.backward()
        torch.nn.utils.clip_grad_norm_(tiny_parser.parameters(), 1)
        optimizer.step()
    assert share_right(run_trials(tiny_parser, turns)) == 100


def test_simulation_covers_every_kind_of_question_and_varying_keeps_the_marks(sources):
    rng, seen = random.Random(0), set()
    spare = {"table": ["zeppelins"], "number": ["drag"], "category": ["hull shape"]}
    for source in rng.choices(sources, k=700):
        setting = Setting(source)
        for turn in turns_of(setting, simulate(source, rng), rng):
            frame = turn.frame
            seen |= {frame.act, frame.context, frame.refer, frame.request, frame.rank}
            seen |= {*frame.tests.values(), *frame.group.values(), *(w for _, w in frame.select)}
            seen |= {mention.operator for mention in frame.mentions}
            if rng.random() < 0.1:
                drawn = vary(turn, varied_catalog(turn, rng), spare, rng)
                assert all(drawn.frame.words(m).strip() for m in drawn.frame.mentions)
                assert drawn.frame.slots() <= drawn.catalog.by_slot.keys()
    wanted = "between contains same empty above drop mean distinct_count month it them check top"
    assert {*wanted.split(), "unsupported", "widen", 2} <= seen


def test_a_source_survives_json(sources):
    for source in sources[::20]:
        stored = json.dumps(source.to_json())
        assert json.dumps(LabelledSource.from_json(json.loads(stored)).to_json()) == stored


def test_calibration_finds_the_true_odds():
    rng = random.Random(0)
    odds = [rng.uniform(-4, 8) for _ in range(4000)]
    trials = [Trial([x, 1], rng.random() < 1 / (1 + 2.71828 ** (1 - x / 2)), False) for x in odds]
    assert fit_calibration(trials) == pytest.approx([0.5, -1], abs=0.12)


def test_a_sign_of_trouble_can_only_lower_the_confidence():
    trials = [Trial([0, lucky, 1 - lucky, 1], bool(lucky), False) for lucky in (0, 1) * 50]
    _, of_lucky, of_unlucky, _ = fit_calibration(trials)
    assert of_lucky == 0 and of_unlucky < -1


def test_a_second_stage_goes_on_from_the_first(tiny_base, tmp_path, run, monkeypatch):
    whole = ParserCorpus.dev
    monkeypatch.setattr(ParserCorpus, "dev", lambda self: whole(self)[:8])
    (first := tmp_path / "first.toml").write_text(tiny_parser_toml(tiny_base))
    (second := tmp_path / "second.toml").write_text(idle_second_stage(first))
    hasty = idle_second_stage(first).replace("learning_rate = 0.0", "learning_rate = 0.1")
    (undone := tmp_path / "undone.toml").write_text(f"optimizer.start_share = 1\n{hasty}")
    for recipe in (first, second, undone):
        command = ("train", "--model", "parser", "--recipe", recipe, "--output")
        assert not run(*command, tmp_path / recipe.stem)[0]
    alone, *staged = (
        TableParserForDialogue.from_pretrained(tmp_path / name).state_dict()
        for name in ("first", "second", "undone")
    )
    torch.testing.assert_close([alone, alone], staged, atol=1e-4, rtol=0)
    card = (tmp_path / "second/README.md").read_text()
    assert " ran 4 steps" in card and "A second stage ran 2 steps" in card
    assert "| 8 | More of those" in card and not (tmp_path / "second/checkpoints").exists()

    second.write_text(f"start = {str(second)!r}")
    assert "no `start` of its own" in run(*command[:-2], second, "--output", tmp_path / "c")[2]


@pytest.mark.parametrize("base", ["", 'base = "default"'])
def test_the_default_recipe_has_two_stages_and_a_file_changes_the_first(tmp_path, base):
    first, second = stages_of("default")
    (path := tmp_path / "mine.toml").write_text(f"{base}\nturns.clinc = 1")
    [mine] = stages_of(str(path))
    assert (mine.turns, mine.training) == (first.turns | {"clinc": 1}, first.training)
    assert second.turns["harder"] and second.start == first.name


def test_a_resumed_run_ends_as_an_unbroken_one(tiny_base, tmp_path, run, monkeypatch):
    (recipe := tmp_path / "tiny.toml").write_text(tiny_parser_toml(tiny_base))
    whole = ParserCorpus.dev
    monkeypatch.setattr(ParserCorpus, "dev", lambda self: whole(self)[:8])
    monkeypatch.setattr(train.RunFolder, "remove_checkpoints", lambda self: None)
    command = ("train", "--model", "parser", "--recipe", recipe, "--output")
    assert not run(*command, tmp_path / "a")[0]
    shutil.copytree(
        tmp_path / "a/checkpoints/checkpoint-2", tmp_path / "b/checkpoints/checkpoint-2"
    )
    record = json.loads((tmp_path / "a/run.json").read_text())
    assert record.pop("result")["steps"] == 4
    (tmp_path / "b/run.json").write_text(json.dumps(record))
    assert not run(*command, tmp_path / "b", "--resume")[0]
    first, second = (TableParserForDialogue.from_pretrained(tmp_path / name) for name in "ab")
    torch.testing.assert_close(first.state_dict(), second.state_dict(), atol=1e-4, rtol=0)
