"""The paper's equations and variants."""

import random

import pytest
import torch
from tiny import BART, T5, batch, draw, fit, replies, texts
from transformers import (
    AutoConfig,
    AutoModelForSeq2SeqLM,
    GenerationConfig,
    GenerationMixin,
    set_seed,
)

from kbdialog import EntityTrie, InputError, KnowledgeBase, TrieLogitsProcessor
from kbdialog.models.common.modeling import new_cache, until_end
from kbdialog.models.common.processing import IGNORED
from kbdialog.models.common.vocabulary import build_tokenizer


def unlabelled_gradients(dialogues, **settings):
    model = fit("eco-paper", relex_repeats=0, **settings)
    inputs = batch(model, dialogues[:3])
    output = model(**inputs)
    assert (inputs["entity_labels"] == IGNORED).all() and output.entity_loss == 0
    output.loss.backward()
    return model


@pytest.mark.parametrize("use_trie", [True, False])
@pytest.mark.parametrize("logit_concat", [True, False])
def test_the_reply_loss_reaches_the_entity_decoder_through_logit_concat(
    dialogues, logit_concat, use_trie
):
    model = unlabelled_gradients(dialogues, logit_concat=logit_concat, use_trie=use_trie)
    assert bool(model.entity_decoder.layers[0].fc1.weight.grad.any()) == logit_concat


@pytest.mark.parametrize("stop_gradient", [True, False])
def test_equation_14_sends_the_embedding_no_gradient(dialogues, stop_gradient):
    # With an untied output layer, only the entity's last position reads the end token's row.
    model = unlabelled_gradients(dialogues, stop_gradient=stop_gradient, tie_output_layer=False)
    assert bool(model.shared.weight.grad[model.config.eos_token_id].any()) != stop_gradient


def test_the_entity_loss_equals_a_full_pass_under_the_logits_processor(dialogues):
    model = fit("eco-paper", train_on_originals=False)
    inputs = batch(model, dialogues)
    labels, processor = inputs["entity_labels"], TrieLogitsProcessor(inputs["constraint"])
    shifted = model._shift_right(labels)
    logits = model(
        inputs["input_ids"],
        inputs["attention_mask"],
        decoder_input_ids=shifted,
        decoder_stage="entity",
    ).logits
    masked = [processor(shifted[:, : t + 1], logits[:, t]) for t in range(labels.shape[1])]
    expected = torch.nn.functional.cross_entropy(torch.stack(masked, 2), labels, reduction="sum")
    output = model(**inputs, num_items_in_batch=1)
    torch.testing.assert_close(output.entity_loss, expected)
    torch.testing.assert_close(output.loss, output.entity_loss + output.reply_loss)


@pytest.mark.parametrize("backbone", [BART, T5], ids=["bart", "t5"])
@pytest.mark.parametrize("num_beams", [1, 2, 4])
@torch.no_grad()
def test_skipping_forced_tokens_finds_what_the_stock_search_finds(histories, backbone, num_beams):
    model, rng = fit("eco-paper", backbone=backbone), random.Random(num_beams)
    inputs, eos = model.processor(histories), model.config.eos_token_id
    ids, mask = inputs["input_ids"], inputs["attention_mask"]
    encoded = model.encoder(input_ids=ids, attention_mask=mask).last_hidden_state
    for _ in range(6):
        pieces = [rng.choices(range(4, 200), k=rng.randint(1, 3)) for _ in range(4)]
        groups = [
            [
                [t for piece in rng.choices(pieces, k=rng.randint(1, 4)) for t in piece]
                for _ in range(12)
            ]
            for _ in histories
        ]
        trie = EntityTrie.from_groups(groups, eos)
        stock = GenerationMixin.generate(
            model,
            ids,
            attention_mask=mask,
            decoder_stage="entity",
            cache=new_cache(),
            logits_processor=[TrieLogitsProcessor(trie)],
            max_new_tokens=trie.depth,
            renormalize_logits=True,
            **({"num_beams": num_beams, "length_penalty": 0.0} if num_beams > 1 else {}),
        )
        fast = model.search_entities(encoded, mask, trie, GenerationConfig(num_beams=num_beams))
        assert fast == until_end(stock[:, 1:], eos)


def test_the_entity_decoder_runs_only_where_there_is_a_choice(kb):
    model, calls = fit("eco-paper"), []
    model.entity_decoder.register_forward_hook(lambda *_: calls.append(1))
    inputs = model.processor("any thai place?")
    entity = model.generate(**inputs, return_dict_in_generate=True).entities
    trie = inputs["turns"].constraint
    choices = sum(int(trie.next_tokens(entity[:, :t]).counts > 1) for t in range(entity.shape[1]))
    assert len(calls) == choices < 4


@torch.no_grad()
def test_sampled_entities_follow_equation_7():
    model = fit("eco-paper")
    inputs = model.processor("any thai place?")
    start = torch.tensor([[model.config.decoder_start_token_id]])
    logits = model(inputs["input_ids"], decoder_input_ids=start, decoder_stage="entity").logits
    encoded = model.encoder(input_ids=inputs["input_ids"]).last_hidden_state.expand(3000, -1, -1)
    trie = EntityTrie.from_sequences([[10, 5], [11, 5], [12]], model.config.eos_token_id)
    set_seed(0)
    mask, options = inputs["attention_mask"].expand(3000, -1), GenerationConfig(do_sample=True)
    firsts = torch.tensor([path[0] for path in model.search_entities(encoded, mask, trie, options)])
    shares = firsts.bincount(minlength=13)[10:] / 3000
    torch.testing.assert_close(shares, logits[0, 0, 10:13].softmax(0), atol=0.03, rtol=0)


@pytest.mark.parametrize(
    "decoding", [{}, {"num_beams": 30}, {"do_sample": True}, {"do_sample": True, "num_beams": 3}]
)
def test_generate_enforces_the_trie(histories, decoding):
    model = fit("eco-paper")
    inputs = model.processor(histories)
    output = model.generate(**inputs, **decoding, max_new_tokens=2, return_dict_in_generate=True)
    assert (inputs["turns"].constraint.lookup(output.entities) >= 0).all()


def test_without_the_trie_an_untrained_model_spells_no_row(histories):
    model = fit("eco-paper", use_trie=False)
    assert all(reply["rows"] == [] for reply in replies(model, histories))


def test_logit_eval_changes_what_the_reply_is_written_from(histories):
    def first_scores(model):
        seen = []
        record = [lambda ids, scores: seen.append(scores.clone()) or scores]
        texts(model, histories, logits_processor=record)
        return seen[0]

    plain, soft = (first_scores(fit("eco-paper", logit_eval=choice)) for choice in (False, True))
    assert not torch.allclose(plain, soft)


def test_each_half_of_the_training_set_is_a_setting(dialogues):
    def labelled(**settings):
        features = draw(fit("eco-paper", **settings), dialogues)
        return [feature["entity_labels"][0] != IGNORED for feature in features]

    originals, augmented = labelled(relex_repeats=0), labelled(train_on_originals=False)
    assert not any(originals) and len(originals) == sum(len(d.replies()) for d in dialogues)
    assert augmented and all(augmented)
    assert len(labelled(relex_repeats=3)) == len(originals) + 3 * len(augmented)


@pytest.mark.parametrize(
    "backbone", [BART, T5, T5 | {"tie_word_embeddings": False}], ids=["bart", "t5", "untied t5"]
)
@torch.no_grad()
def test_both_decoders_start_from_the_pretrained_one(tmp_path, dialogues, backbone):
    tokenizer = build_tokenizer([f" {m.content}" for d in dialogues for m in d.messages], 1)
    ids = {"vocab_size": len(tokenizer), "decoder_start_token_id": 2, "pad_token_id": 0}
    source = AutoModelForSeq2SeqLM.from_config(AutoConfig.for_model(**backbone | ids)).eval()
    if "tie_word_embeddings" in backbone:
        source.lm_head.weight = torch.nn.Parameter(torch.randn_like(source.lm_head.weight))
    source.save_pretrained(tmp_path / "source")
    tokenizer.save_pretrained(tmp_path / "source")
    fit("eco-paper", pretrained=str(tmp_path / "source")).save_pretrained(tmp_path / "eco")
    model = AutoModelForSeq2SeqLM.from_pretrained(tmp_path / "eco")

    inputs = {"input_ids": torch.tensor([[5, 6, 7]]), "decoder_input_ids": torch.tensor([[2, 8]])}
    for stage in ("entity", "reply"):
        logits = model(**inputs, decoder_stage=stage).logits[..., : len(tokenizer)]
        torch.testing.assert_close(logits, source(**inputs).logits)
    assert model.entity_decoder is not model.reply_decoder


def test_unusable_tables_are_refused():
    model = fit("eco-paper")
    with pytest.raises(InputError, match="empty"):
        model.processor("hi", kb=[])
    with pytest.raises(InputError, match="fits no table"):
        model.processor("hi", kb=[{"colour": "red"}])
    with pytest.raises(InputError, match=r"Row 2 .* tokens"):
        model.processor("hi", kb=[{"name": "Ada"}, {"name": "word " * 600}])
    with pytest.raises(InputError, match="use CMET"):
        fit("eco-paper", kb=KnowledgeBase())
