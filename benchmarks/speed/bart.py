"""ECO's paper model on CamRest with BART-base: its entity stage, and a training step."""

import random
from collections.abc import Iterator
from functools import partial

import torch
from timing import Figure, compare
from transformers import GenerationConfig, GenerationMixin, set_seed
from transformers.modeling_outputs import BaseModelOutput
from tries import dict_trie, prefix_function

from kbdialog import EcoForConditionalGeneration, EcoProcessor
from kbdialog.models.common.modeling import new_cache, until_end
from kbdialog.models.common.processing import IGNORED
from kbdialog.models.eco.modeling import _decode
from kbdialog.training.corpus import Corpus
from kbdialog.training.recipe import load_recipe

TURNS = 4


def direct_entity_stage(model, allowed, encoded, mask, labels, _):
    """Figure 2 as drawn: one decoder call for each token, with gradients and a full softmax."""
    config, embedding = model.config, model.shared.weight
    is_labelled, cache, loss = labels[:, 0] != IGNORED, new_cache(), 0
    paths, expected = torch.full_like(labels[:, :1], config.decoder_start_token_id), []
    while not (paths[:, 1:] == config.eos_token_id).any(1).all():
        embedded = model.entity_decoder.embed_tokens(paths[:, -1:])
        states = _decode(model.entity_decoder, embedded, encoded, mask, cache, True)
        logits = model._head(states.last_hidden_state[:, -1])
        bans = torch.full_like(logits, -torch.inf)
        for item, path in enumerate(paths):
            bans[item, allowed(item, path)] = 0
        log_probs = (logits + bans).log_softmax(1)  # equations 7 and 8
        gold = labels[:, min(paths.shape[1], labels.shape[1]) - 1]
        tokens = gold.where(gold != IGNORED, log_probs.argmax(1))
        loss = loss - (log_probs.gather(1, tokens[:, None])[:, 0] * is_labelled).sum()
        soft = log_probs.exp() @ embedding.detach()  # equation 14
        expected.append(embedding[tokens].where(is_labelled[:, None], soft))
        paths = torch.cat([paths, tokens[:, None]], 1)
    is_end = paths[:, 1:] == config.eos_token_id
    return loss, torch.stack(expected, 1), is_end.cumsum(1) - is_end.long() == 0


def training_step(model, corpus, allowed, device) -> Figure:
    """Half the turns have no entity label. Dropout is off, so that the losses can be compared."""
    rng, examples = random.Random(0), model.processor.examples(corpus.train[:20])
    drawn = [example.draw(rng) for example in rng.sample(examples, len(examples))]
    drawn.sort(key=lambda turn: turn["entity_labels"][0] == IGNORED)
    batch = model.processor.collate([*drawn[: TURNS // 2], *drawn[-TURNS // 2 :]])
    batch = {name: value.to(device) for name, value in batch.items()}
    fast = model._entity_stage

    def step(entity_stage):
        model._entity_stage = entity_stage
        model.zero_grad()
        loss = model(**batch).loss
        loss.backward()
        return loss.detach(), model.entity_decoder.layers[0].fc1.weight.grad

    ours, theirs = partial(step, fast), partial(step, partial(direct_entity_stage, model, allowed))
    torch.testing.assert_close(ours(), theirs(), rtol=1e-3, atol=1e-4)
    work = f"ECO's `paper` step, {TURNS} turns"
    return Figure(work, "the entity token by token, with gradients", "3×", compare(ours, theirs, 3))


@torch.no_grad()
def entity_stage(model, corpus, allowed, device, beams: int) -> Figure:
    inputs = model.processor([next(d.histories()) for d in corpus.dev[:TURNS]]).to(device)
    trie, mask = inputs["turns"].constraint.to(device), inputs["attention_mask"]
    options = {"num_beams": beams, "length_penalty": 0.0} if beams > 1 else {}

    def encode():
        return model.encoder(input_ids=inputs["input_ids"], attention_mask=mask).last_hidden_state

    def ours():
        return model.search_entities(encode(), mask, trie, GenerationConfig(num_beams=beams))

    def theirs():
        paths = GenerationMixin.generate(
            model,
            encoder_outputs=BaseModelOutput(last_hidden_state=encode()),
            attention_mask=mask,
            decoder_stage="entity",
            cache=new_cache(),
            prefix_allowed_tokens_fn=allowed,
            max_new_tokens=trie.depth,
            renormalize_logits=True,
            **options,
        )
        return until_end(paths[:, 1:], model.config.eos_token_id)

    assert ours() == theirs()
    work = f"ECO's entity stage, {TURNS} turns, {'greedy' if beams == 1 else f'{beams} beams'}"
    target = "6×" if beams == 1 else "4×"
    return Figure(work, "stock `generate` with a prefix function", target, compare(ours, theirs, 3))


def measure(device: str, **_: object) -> Iterator[Figure]:
    set_seed(0)
    corpus, config = (
        Corpus.from_benchmark("camrest"),
        load_recipe("eco", "paper", "camrest").config(),
    )
    processor = EcoProcessor.fit(config, corpus.kb, corpus.train)
    model = EcoForConditionalGeneration.from_processor(processor).to(device).eval()
    allowed = prefix_function(dict_trie(list(processor._ground(corpus.kb).paths.values())))
    yield from (entity_stage(model, corpus, allowed, device, beams) for beams in (1, 4))
    yield training_step(model, corpus, allowed, device)
