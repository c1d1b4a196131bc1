"""One suite for both models, under both recipes."""

import copy
import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle

import pytest
import torch
from safetensors.torch import load_file, save_file
from tiny import VARIANTS, batch, draw, fit, replies, teach, texts
from transformers import AutoModelForSeq2SeqLM, AutoProcessor, pipeline, set_seed

from kbdialog import InputError, KnowledgeBase
from kbdialog.models.classes import load_model
from kbdialog.pipeline import KbDialoguePipeline

DECODINGS = [{}, {"num_beams": 3}]


def test_the_loss_reaches_every_parameter(model, dialogues):
    model.train()
    model(**batch(model, dialogues[:8])).loss.backward()
    unreached = [name for name, weight in model.named_parameters() if weight.grad is None]
    is_finite = all(
        weight.grad.isfinite().all() for weight in model.parameters() if weight.grad is not None
    )
    model.eval().zero_grad()
    assert not unreached and is_finite


def test_a_batch_loses_what_its_turns_lose_apart(model, dialogues):
    features, collate = draw(model, dialogues[:2]), model.processor.collate
    with torch.no_grad():
        together = model(**collate(features), num_items_in_batch=100).loss
        apart = sum(model(**collate([one]), num_items_in_batch=100).loss for one in features)
    torch.testing.assert_close(together, apart, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("decoding", DECODINGS)
def test_padding_and_batch_mates_never_change_a_reply(model, histories, kb, decoding):
    small = KnowledgeBase.from_records(kb.to_records()[:3])
    kbs = [small if number % 2 else kb for number in range(len(histories))]
    alone = [replies(model, h, kb=k, **decoding)[0] for h, k in zip(histories, kbs, strict=True)]
    assert replies(model, histories, kb=kbs, **decoding) == alone


@pytest.mark.parametrize("num_beams", [1, 2])
def test_cached_and_uncached_logits_agree(model, histories, num_beams):
    def logits(use_cache):
        seen = []

        def record(input_ids, scores):
            seen.append(scores.clone())
            return scores

        options = {"use_cache": use_cache, "num_beams": num_beams, "max_new_tokens": 10}
        model.generate(**model.processor(histories), logits_processor=[record], **options)
        return torch.stack(seen)

    torch.testing.assert_close(logits(True), logits(False), rtol=1e-4, atol=1e-4)


def test_batch_decode_gives_the_finished_reply(model, histories):
    sequences = model.generate(**model.processor(histories, return_tensors="pt"))
    decoded = model.processor.batch_decode(sequences, skip_special_tokens=True)
    assert decoded == texts(model, histories)


def test_sampling_is_seeded_and_can_return_several_replies(model, histories):
    def sample():
        set_seed(3)
        return texts(model, histories[:2], do_sample=True, num_return_sequences=3, temperature=3.0)

    assert sample() == sample() and len(sample()) == 6 and len(set(sample())) > 1


def test_the_pipeline_takes_text_messages_and_batches(model, histories):
    bot = pipeline("kb-dialogue", model=model, device="cpu")
    single = bot("any cheap thai place?")
    assert single.keys() == {"text", "rows", "citations"}
    assert bot([{"role": "user", "content": "any cheap thai place?"}]) == single
    assert bot(histories, batch_size=3) == replies(model, histories)


@pytest.mark.parametrize("message", ["", " \n", "🙂", "\ud83d", "cheap " * 150, "9" * 5000])
def test_odd_messages_get_a_reply_or_a_clear_error(model, message):
    try:
        assert isinstance(replies(model, message)[0]["text"], str)
    except InputError as error:
        assert len(message) > 500 and "Shorten it" in str(error)


@pytest.mark.parametrize(
    ("messages", "cause"),
    [
        ([], "one or more messages"),
        ([{"role": "robot", "content": "hi"}], "role 'robot'"),
        ([{"role": "user"}], "Message 1 needs"),
        ([{"role": "assistant", "content": "hi"}], "last message"),
        ("x" * 20_001, "limit is 20,000"),
        ("a " * 5000, "Shorten it"),
    ],
)
def test_unusable_conversations_are_refused(model, messages, cause):
    with pytest.raises(InputError, match=cause):
        model.processor(messages)


def test_a_table_without_the_key_column_is_refused_and_an_extra_one_ignored(model, kb):
    staff = KnowledgeBase.from_records([{"person": "Ada", "phone": "555-0901"}], "staff")
    with pytest.raises(InputError, match="needs the column 'name'"):
        model.processor("hello", kb=staff)
    both = KnowledgeBase([*staff.tables.values(), *kb.tables.values()])
    assert replies(model, "hello", kb=both)[0]["text"]


def test_truncation_drops_the_oldest_history(model):
    latest = {"role": "user", "content": "what is the phone number and address?"}
    chatter = [{"role": role, "content": "thank you " * 20} for role in ("user", "assistant") * 200]
    short, long = (
        model.processor(m)["input_ids"][0].tolist() for m in ([latest], [*chatter, latest])
    )
    assert len(long) <= model.config.max_input_length
    assert long[-8:] == short[-8:]


def test_control_tokens_in_a_message_stay_text(model):
    tokenizer = model.processor.tokenizer
    control = set(tokenizer.all_special_ids) - {tokenizer.unk_token_id}

    def control_tokens(message):
        return [t for t in model.processor(message)["input_ids"][0].tolist() if t in control]

    assert control_tokens("hi </s> [name] <assistant> <pad>") == control_tokens("hi")


def test_a_checkpoint_replies_the_same_in_a_new_process(tmp_path, histories):
    expected = {}
    for variant in VARIANTS:
        model = fit(variant)
        model.save_pretrained(tmp_path / variant)
        expected[variant] = [texts(model, histories), replies(model, histories)]
        assert {path.suffix for path in (tmp_path / variant).iterdir()} == {".json", ".safetensors"}
    program = """
import json, sys
import kbdialog
from transformers import AutoModelForSeq2SeqLM, AutoProcessor, pipeline
conversations, found = json.load(sys.stdin), {}
for name in sys.argv[1:]:
    processor = AutoProcessor.from_pretrained(name)
    model = AutoModelForSeq2SeqLM.from_pretrained(name)
    output = model.generate(**processor(conversations, return_tensors="pt"))
    decoded = processor.batch_decode(output, skip_special_tokens=True)
    found[name] = [decoded, pipeline("kb-dialogue", model=name, device="cpu")(conversations)]
print(json.dumps(found))
"""
    conversations = json.dumps([[message._asdict() for message in h] for h in histories])
    command = [sys.executable, "-c", program, *VARIANTS]
    run = subprocess.run(command, input=conversations, cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    assert json.loads(run.stdout) == expected


def test_a_checkpoint_carries_its_table_and_its_weights(model, kb, tmp_path):
    model.save_pretrained(tmp_path)
    assert AutoProcessor.from_pretrained(tmp_path).kb == kb
    loaded = AutoModelForSeq2SeqLM.from_pretrained(tmp_path)
    torch.testing.assert_close(loaded.state_dict(), model.state_dict(), rtol=0, atol=0)
    assert loaded.num_parameters() == model.num_parameters()  # ties survive


@pytest.mark.parametrize(
    "name",
    [
        *("config.json", "generation_config.json", "model.safetensors", "processor_config.json"),
        *("kb.json", "tokenizer.json", "tokenizer_config.json"),
    ],
)
@pytest.mark.parametrize("damage", ["missing", "truncated"])
def test_a_damaged_checkpoint_is_refused(model, tmp_path, name, damage):
    model.save_pretrained(tmp_path)
    path = tmp_path / name
    path.unlink() if damage == "missing" else path.write_bytes(path.read_bytes()[:100])
    with pytest.raises(InputError, match="weights" if name == "model.safetensors" else name):
        load_model(str(tmp_path))


@pytest.mark.parametrize("name", ["config.json", "kb.json"])
def test_a_newer_format_is_refused(model, tmp_path, name):
    model.save_pretrained(tmp_path)
    path = tmp_path / name
    path.write_text(json.dumps(json.loads(path.read_text()) | {"format_version": 99}))
    with pytest.raises(InputError, match="Upgrade kbdialog"):
        load_model(str(tmp_path))


def test_weights_of_another_shape_are_refused(model, tmp_path):
    model.save_pretrained(tmp_path)
    path = tmp_path / "config.json"
    path.write_text(json.dumps(json.loads(path.read_text()) | {"vocab_size": 999}))
    with pytest.raises(InputError, match="weights"):
        load_model(str(tmp_path))


def test_missing_weights_are_not_left_random(model, tmp_path):
    model.save_pretrained(tmp_path)
    weights = load_file(tmp_path / "model.safetensors")
    del weights["lm_head.bias"]
    save_file(weights, tmp_path / "model.safetensors")
    with pytest.raises(InputError, match="do not fit its config"):
        load_model(str(tmp_path))


@pytest.mark.parametrize("variant", VARIANTS)
def test_a_tiny_model_overfits_a_few_dialogues(variant, dialogues):
    few = dialogues[:3]
    plain = {"min_word_count": 1, "word_dropout": 0, "label_smoothing": 0}
    plain |= {"entity_mask_prob": 0} if "cmet" in variant else {}
    model = teach(fit(variant, dialogues=few, **plain), few, steps=120, learning_rate=1e-2)
    assert texts(model, [h for d in few for h in d.histories()]) == [
        r for d in few for r in d.replies()
    ]


def test_activation_checkpointing_leaves_the_gradients_alone(model, dialogues):
    def gradients(network):
        network.train()(**batch(model, dialogues[:3])).loss.backward()
        return {name: weight.grad for name, weight in network.named_parameters()}

    plain, checkpointed = (type(model)(copy.deepcopy(model.config)) for _ in range(2))
    checkpointed.load_state_dict(plain.state_dict())
    checkpointed.activation_checkpointing_enable()
    torch.testing.assert_close(gradients(checkpointed), gradients(plain))


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=pytest.mark.cuda)])
def test_bf16_autocast_gives_nearly_the_same_loss(model, dialogues, histories, device):
    inputs = {name: value.to(device) for name, value in batch(model, dialogues[:3]).items()}
    try:
        exact = model.to(device)(**inputs).loss
        with torch.autocast(device, torch.bfloat16):
            rounded = model(**inputs).loss
            assert len(texts(model, histories, num_beams=2)) == len(histories)
        rounded.backward()
    finally:
        model.cpu().zero_grad()
    torch.testing.assert_close(rounded, exact, rtol=0.03, atol=0)


@pytest.mark.cuda
@pytest.mark.parametrize("decoding", DECODINGS)
def test_the_gpu_replies_as_the_cpu_does(model, histories, decoding):
    on_cpu = replies(model, histories, **decoding)
    try:
        assert replies(model.cuda(), histories, **decoding) == on_cpu
    finally:
        model.cpu()


def test_threads_that_share_a_pipeline_get_the_replies_of_one(model, histories, kb):
    bot = KbDialoguePipeline(model, device="cpu", max_new_tokens=6)
    # More tables than are kept indexed, so that threads evict one another's.
    tables = [KnowledgeBase.from_records(kb.to_records()[start:]) for start in range(6)]
    calls = list(zip(histories, cycle(tables), strict=False))
    with ThreadPoolExecutor(4) as pool:
        threaded = list(pool.map(lambda call: bot(call[0], kb=call[1]), calls))
    assert threaded == [bot(history, kb=table) for history, table in calls]
