"""Real models at toy size."""

import json
import random

import torch
from transformers import set_seed

from kbdialog.data.sample import sample_dialogues, sample_kb
from kbdialog.data.synthetic import synthesize
from kbdialog.kb.schema import infer_schemas
from kbdialog.models.classes import model_class
from kbdialog.training.recipe import load_recipe

BART = {
    "model_type": "bart",
    "d_model": 32,
    "encoder_layers": 1,
    "decoder_layers": 2,
    "encoder_attention_heads": 2,
    "decoder_attention_heads": 2,
    "encoder_ffn_dim": 64,
    "decoder_ffn_dim": 64,
    "init_std": 0.15,  # large enough for an untrained model to depend on its input
    "dropout": 0.0,
}
T5 = {
    "model_type": "t5",
    "d_model": 32,
    "d_kv": 16,
    "num_heads": 2,
    "d_ff": 64,
    "num_layers": 1,
    "num_decoder_layers": 2,
    "dropout_rate": 0.0,
}
CMET = {
    "hidden_size": 32,
    "intermediate_size": 64,
    "num_attention_heads": 2,
    "num_hidden_layers": 2,
    "num_memory_layers": 2,
    "dropout": 0.0,
}
SIZES = {
    "eco-paper": {"backbone": BART, "pretrained": None, "relex_repeats": 1},
    "eco-default": {"backbone": T5},
    "cmet-paper": CMET,
    "cmet-default": CMET,
}
VARIANTS = list(SIZES)


def recipe(variant, **settings):
    loaded = load_recipe(*variant.split("-"))
    loaded.model.update({"max_reply_length": 24} | SIZES[variant] | settings)
    return loaded


def toml(settings, section="model"):
    values = [f"{k} = {json.dumps(v)}" for k, v in settings.items() if not isinstance(v, dict)]
    tables = [toml(v, f"{section}.{k}") for k, v in settings.items() if isinstance(v, dict)]
    return "\n".join([f"[{section}]", *values, *tables])


def hasty_toml(variant):
    """For decoding a whole benchmark."""
    model = toml(SIZES[variant] | {"max_reply_length": 5})
    return f"{model}\n{toml({'num_beams': 1}, 'generation')}"


def short(variant, device="cpu", **training):
    tiny = recipe(variant)
    tiny.training.update({"num_train_epochs": 2, "eval_steps": 2, "per_device_train_batch_size": 8})
    tiny.training.update({"use_cpu": device == "cpu"} | training)
    return tiny


def assert_same_weights(first, second):
    torch.testing.assert_close(first.state_dict(), second.state_dict(), rtol=0, atol=0)


def fit(variant, kb=None, dialogues=None, **settings):
    set_seed(0)
    cls = model_class(variant.split("-")[0])
    kb = sample_kb() if kb is None else kb
    config = recipe(variant, **settings).config()
    processor = cls.processor_class.fit(config, kb, dialogues or sample_dialogues(40))
    return cls.from_processor(processor).eval()


def synthetic(kb, turns, computes=True, seed=0):
    return synthesize(kb, infer_schemas(kb, (), (), ()), turns, computes, seed)


def draw(model, dialogues):
    return [example.draw(random.Random(0)) for example in model.processor.examples(dialogues)]


def batch(model, dialogues):
    return model.processor.collate(draw(model, dialogues))


def teach(model, dialogues, steps, batch_size=16, learning_rate=5e-3):
    rng, examples = random.Random(0), model.processor.examples(dialogues)
    optimizer = torch.optim.Adam(model.parameters(), learning_rate)
    schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1, 0.05, steps)
    model.train()
    for _ in range(steps):
        chosen = rng.sample(examples, min(batch_size, len(examples)))
        model(**model.processor.collate([e.draw(rng) for e in chosen])).loss.backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1)
        optimizer.step()
        optimizer.zero_grad()
        schedule.step()
    return model.eval()


def replies(model, conversations, kb=None, **options):
    inputs = model.processor(conversations, kb=kb).to(model.device)
    return model.generate(**inputs, **options, return_dict_in_generate=True).replies


def texts(model, conversations, **options):
    return [reply["text"] for reply in replies(model, conversations, **options)]


def tiny_parser_toml(base):
    """16 turns, from no public data."""
    return (
        f"model.pretrained = {base!r}\n"
        "turns = {written = 12, simulated = 4, wikisql = 0, spider = 0, cosql = 0, sgd = 0,"
        " clinc = 0}\n"
        "training = {per_device_train_batch_size = 4, eval_steps = 2,"
        " load_best_model_at_end = false}"
    )


def idle_second_stage(first):
    """8 turns, which change no weight."""
    return (
        f"start = {str(first)!r}\n"
        "turns = {harder = 8, written = 0, simulated = 0, wikisql = 0, spider = 0, cosql = 0,"
        " sgd = 0, clinc = 0}\n"
        "optimizer.new_learning_rate = 0\n"
        "training = {per_device_train_batch_size = 4, learning_rate = 0.0, bf16 = false}"
    )
