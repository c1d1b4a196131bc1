"""What users of Transformers expect of a model, its processor and its pipeline."""

import copy
import json
import pickle
import shutil
from types import SimpleNamespace

import pytest
import torch
from datasets import Dataset
from tiny import batch, fit, replies, texts
from torch.utils.data import DataLoader
from transformers import (
    Seq2SeqTrainer,
    Seq2SeqTrainingArguments,
    TextIteratorStreamer,
    pipeline,
)
from transformers.pipelines.pt_utils import KeyDataset

from kbdialog import InputError, KnowledgeBase
from kbdialog.data.dialogues import read_dialogues
from kbdialog.models.classes import load_model
from kbdialog.training.batching import TurnDataset

MESSAGES = ["any cheap thai place?", "hello", "what is the phone number?"]


@pytest.fixture
def bot(model):
    return pipeline("kb-dialogue", model=model, device="cpu", max_new_tokens=8)


def test_a_saved_pipeline_is_an_ordinary_checkpoint_with_its_table(model, kb, tmp_path):
    bot = pipeline("kb-dialogue", model=model, device="cpu", kb=kb.to_records()[:3])
    bot.save_pretrained(tmp_path)
    loaded = pipeline("kb-dialogue", model=str(tmp_path), device="cpu")
    assert loaded(MESSAGES) == bot(MESSAGES) and len(loaded.processor.kb) == 3
    assert {path.suffix for path in tmp_path.iterdir()} == {".json", ".safetensors"}
    assert len({path.stat().st_mode for path in tmp_path.iterdir()}) == 1
    assert model.processor.kb == kb and not hasattr(model.config, "custom_pipelines")


def test_a_config_that_claims_custom_code_loads_without_it(tmp_path):
    fit("cmet-default").save_pretrained(tmp_path)
    claim = {"kb-dialogue": {"impl": "pipeline.KbDialoguePipeline", "pt": ["AutoModel"]}}
    config = json.loads((tmp_path / "config.json").read_text()) | {"custom_pipelines": claim}
    (tmp_path / "config.json").write_text(json.dumps(config))
    assert pipeline("kb-dialogue", model=str(tmp_path), trust_remote_code=False)("hello")["text"]


def test_generators_and_data_sets_are_answered_lazily(bot):
    expected, remaining = bot(MESSAGES), iter(MESSAGES)
    stream = bot((message for message in remaining), batch_size=2)
    assert next(stream) == expected[0] and list(remaining) == MESSAGES[2:]
    table = Dataset.from_dict({"text": MESSAGES})
    assert list(bot(KeyDataset(table, "text"), num_workers=2)) == expected == bot(table["text"])
    assert bot(m for m in [{"role": "user", "content": MESSAGES[0]}]) == expected[0]
    assert list(bot(iter([]))) == []


def test_generate_kwargs_reach_generate(model, bot):
    short = replies(model, MESSAGES, max_new_tokens=2)
    assert bot(MESSAGES, generate_kwargs={"max_new_tokens": 2}) == short != bot(MESSAGES)
    made = pipeline("kb-dialogue", model=model, device="cpu", generate_kwargs={"max_new_tokens": 2})
    assert made(MESSAGES) == short


def test_content_parts_and_tool_calls_read_as_plain_messages(bot, tmp_path):
    plain = [
        {"role": "user", "content": "book it\nfor two"},
        {"role": "tool", "content": '{"reference": "ab12"}'},
    ]
    parts = [{"type": "text", "text": text} for text in ("book it", "for two")]
    call = {"role": "assistant", "tool_calls": [{"function": {"name": "book"}}]}
    rich = [
        {"role": "developer", "content": "Be brief."},
        {"role": "user", "content": parts},
        call,
        call | {"content": None},
        plain[1] | {"tool_call_id": "1"},
    ]
    assert bot(rich) == bot(plain)
    with pytest.raises(InputError, match="Message 1 has a part of type 'image_url'"):
        bot([{"role": "user", "content": [{"type": "image_url", "image_url": {}}]}])

    logs, answer = tmp_path / "logs.jsonl", {"role": "assistant", "content": "Done."}
    logs.write_text("\n".join(json.dumps({"messages": [*m, answer]}) for m in (rich, plain)))
    first, second = read_dialogues(logs)
    assert first == second


@pytest.mark.parametrize("num_beams", [1, 2])
def test_a_streamer_gets_the_finished_reply(model, num_beams):
    tokenizer = model.processor.tokenizer
    streamer = TextIteratorStreamer(tokenizer, skip_prompt=True, skip_special_tokens=True)
    [text] = texts(model, MESSAGES[0], streamer=streamer, num_beams=num_beams)
    assert "".join(streamer) == text == texts(model, MESSAGES[0], num_beams=num_beams)[0]


def test_scores_are_those_of_the_sketch(model):
    asked = {"output_scores": True, "output_logits": True, "return_dict_in_generate": True}
    inputs = model.processor(MESSAGES[0])
    greedy = model.generate(**inputs, **asked, num_beams=1, logits_processor=None)
    assert torch.stack(greedy.scores, 1).argmax(2).equal(greedy.sketches)
    assert len(greedy.logits) == len(greedy.scores)
    beams = model.generate(**inputs, **asked, num_beams=2, length_penalty=0.0)
    steps = model.compute_transition_scores(beams.sketches, beams.scores, beams.beam_indices)
    torch.testing.assert_close(steps.sum(1), beams.sequences_scores)


@pytest.mark.parametrize(
    "option",
    [
        {"output_attentions": True},
        {"output_hidden_states": True},
        {"prompt_lookup_num_tokens": 3},
        {"cache_implementation": "static"},
        {"decoder_input_ids": torch.ones(1, 2, dtype=torch.long)},
    ],
    ids=lambda option: next(iter(option)),
)
def test_options_without_a_meaning_are_refused_by_name(model, option):
    with pytest.raises(InputError, match=next(iter(option))):
        replies(model, "hello", **option)


def test_the_processor_takes_a_tokenizers_arguments(model):
    usual = model.processor(text=MESSAGES, padding=True, truncation=True, return_tensors="pt")
    assert usual["input_ids"].equal(model.processor(MESSAGES)["input_ids"])
    with pytest.raises(InputError, match="padding='max_length'"):
        model.processor(text=MESSAGES, padding="max_length")


def seq2seq_trainer(model, dialogues, folder, **settings):
    arguments = Seq2SeqTrainingArguments(
        folder, max_steps=1, use_cpu=True, remove_unused_columns=False, **settings
    )
    turns = TurnDataset(model.processor.examples(dialogues[:2]))
    collate = model.processor.collate
    return Seq2SeqTrainer(copy.deepcopy(model), arguments, collate, turns, turns)


def test_the_stock_trainers_options_work_or_are_refused_by_name(model, dialogues, tmp_path):
    assert seq2seq_trainer(model, dialogues, tmp_path).evaluate()["eval_loss"] > 0
    with pytest.raises(InputError, match="label_smoothing_factor"):
        seq2seq_trainer(model, dialogues, tmp_path, label_smoothing_factor=0.1).train()
    trainer = seq2seq_trainer(model, dialogues, tmp_path, predict_with_generate=True)
    with pytest.raises(InputError, match="predict_with_generate"):
        trainer.predict(trainer.eval_dataset)


def test_a_model_and_its_turns_survive_pickling(model, dialogues):
    expected, turns = replies(model, MESSAGES), TurnDataset(model.processor.examples(dialogues[:2]))
    twin, twin_turns = pickle.loads(pickle.dumps((model, turns)))
    assert replies(twin, MESSAGES) == expected
    losses = [
        m(**m.processor.collate(list(t))).loss for m, t in ((model, turns), (twin, twin_turns))
    ]
    assert losses[0] == losses[1]


def test_a_spawned_worker_makes_the_same_batch(dialogues):
    processor = fit("eco-paper").processor
    turns = TurnDataset(processor.examples(dialogues[:2]))
    spawned = {"num_workers": 1, "multiprocessing_context": "spawn"}
    loaders = (DataLoader(turns, 99, collate_fn=processor.collate, **o) for o in ({}, spawned))
    [here], [there] = map(list, loaders)
    assert here["entity_labels"].equal(there["entity_labels"])


def test_a_device_map_keeps_the_model_whole(model, tmp_path):
    model.save_pretrained(tmp_path)
    # Room for half of the weights would make Transformers split the model.
    half = {"cpu": 2 * model.num_parameters()}
    loaded = load_model(str(tmp_path), device_map="auto", max_memory=half)
    assert len({weight.device for weight in loaded.parameters()}) == 1
    assert replies(loaded.cpu(), MESSAGES) == replies(model, MESSAGES)
    with pytest.raises(InputError, match="cannot split"):
        load_model(str(tmp_path), device_map={"lm_head": "cpu", "": "disk"})


@pytest.mark.parametrize("variant", ["eco-paper", "eco-default"])
def test_forward_moves_the_constraint_to_the_model(variant, dialogues):
    model = fit(variant)
    inputs = batch(model, dialogues[:2])
    elsewhere = SimpleNamespace(to={model.device: inputs["constraint"]}.get)
    assert model(**inputs | {"constraint": elsewhere}).loss == model(**inputs).loss


@pytest.mark.parametrize("name", ["tokenizer.json", "processor_config.json", "config.json"])
def test_a_file_from_another_run_is_detected(model, kb, dialogues, tmp_path, name):
    records = [record | {"name": f"Shop {i}"} for i, record in enumerate(kb.to_records())]
    variant = f"{model.config.model_type}-default"
    fit(variant, KnowledgeBase.from_records(records), dialogues[:9]).save_pretrained(tmp_path / "b")
    model.save_pretrained(tmp_path / "a")
    shutil.copy(tmp_path / "b" / name, tmp_path / "a")
    with pytest.raises(InputError, match=r"different runs|weights"):
        load_model(str(tmp_path / "a"))


@pytest.mark.parametrize("name", ["tokenizer.json", "model.safetensors", "kb.json"])
def test_a_failed_write_is_an_os_error(tmp_path, name):
    (tmp_path / name).mkdir()
    with pytest.raises(OSError, match=tmp_path.name):
        fit("cmet-default").save_pretrained(tmp_path)


@pytest.mark.parametrize("variant", ["eco-default", "cmet-default", "cmet-paper"])
def test_a_reply_that_quotes_a_long_cell_can_be_followed(variant, kb):
    model, records = fit(variant), kb.to_records()
    records[0]["address"] = cell = "the place is in the north " * 1500
    turns = [("user", "address?"), ("assistant", f"It is {cell}."), ("user", "thanks")]
    conversation = [{"role": role, "content": text} for role, text in turns]
    for table in (records, records[1:]):  # with the cell, and after it has gone
        assert replies(model, conversation, kb=table, max_new_tokens=4)[0]["text"]
