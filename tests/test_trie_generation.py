"""The logits processor inside the stock `generate`, with the settings that break other tries."""

import pytest
import torch
from tiny import BART, T5
from transformers import AutoConfig, AutoModelForSeq2SeqLM, GPT2Config, GPT2LMHeadModel, set_seed

from kbdialog import EntityTrie, InputError, TrieLogitsProcessor

EOS, VOCABULARY = 2, 40
IDS = {"vocab_size": VOCABULARY, "eos_token_id": EOS, "pad_token_id": 1, "bos_token_id": 0}
PROMPTS = torch.tensor([[5, 6, 7, 8], [9, 10, 11, 12], [30, 31, 32, 33]])
TABLES = {
    "several": [[10, 11, 12], [10, 13], [14, 15, 16, 17, 18], [19], [14, 15, 20]],
    "one row": [[10, 11]],
    "duplicates": [[10, 11], [10, 11], [12]],
    "a prefix of another": [[10, 11], [10, 11, 12, 13]],
    "repeated n-grams": [[7, 7, 7, 7, 7, 7], [8, 9, 8, 9, 8, 9]],
    "longer than twenty": [list(range(4, 34)), list(range(5, 38))],
}
SETTINGS = {
    "greedy": {},
    "beams": {"num_beams": 3},
    "more beams than entities": {"num_beams": 8},
    "sampling": {"do_sample": True, "top_k": 3, "temperature": 2.0},
    "beam sampling": {"do_sample": True, "num_beams": 4},
    "forced BOS": {"forced_bos_token_id": 0},
    "forced BOS with beams": {"forced_bos_token_id": 0, "forced_eos_token_id": EOS, "num_beams": 4},
    "n-gram ban": {"no_repeat_ngram_size": 2},
    "n-gram ban with sampling": {"no_repeat_ngram_size": 2, "do_sample": True},
    "minimum length": {"min_length": 7, "num_beams": 2},
    "minimum length with sampling": {"min_length": 7, "do_sample": True},
    "bans made finite": {"min_length": 7, "remove_invalid_values": True, "num_beams": 2},
}


@pytest.fixture(scope="module", params=["bart", "t5", "gpt2"])
def stock(request):
    set_seed(0)
    if request.param == "gpt2":
        return GPT2LMHeadModel(GPT2Config(n_embd=16, n_layer=1, n_head=2, **IDS)).eval()
    settings = (
        {"bart": BART, "t5": T5 | {"num_layers": 2}}[request.param]
        | IDS
        | {"decoder_start_token_id": EOS}
    )
    return AutoModelForSeq2SeqLM.from_config(AutoConfig.for_model(**settings)).eval()


def generate(model, trie, **settings):
    prompt_length = 1 if model.config.is_encoder_decoder else PROMPTS.shape[1]
    processor = TrieLogitsProcessor(trie, prompt_length)
    output = model.generate(
        PROMPTS.to(model.device),
        attention_mask=torch.ones_like(PROMPTS, device=model.device),
        logits_processor=[processor],
        max_new_tokens=processor.trie.depth,
        **settings,
    )
    rows = output[:, prompt_length:].tolist()
    return [row[: row.index(EOS)] for row in rows]


@pytest.mark.filterwarnings("ignore:Unfeasible length")
@pytest.mark.parametrize("settings", SETTINGS)
def test_always_yields_a_whole_entity(stock, settings):
    set_seed(1)
    for rows in TABLES.values():
        for entity in generate(stock, EntityTrie.from_sequences(rows, EOS), **SETTINGS[settings]):
            assert entity in rows


@pytest.mark.parametrize("settings", ["greedy", "beams", "beam sampling"])
def test_each_item_follows_its_own_table(stock, settings):
    tables = [[[10, 11], [10, 12]], [[20], [21, 22, 23]], [[10, 13]]]
    tries = [EntityTrie.from_sequences(rows, EOS) for rows in tables]
    for entity, rows in zip(generate(stock, tries, **SETTINGS[settings]), tables, strict=True):
        assert entity in rows


def test_returned_beams_beyond_the_entities_only_repeat_them(stock):
    rows = TABLES["a prefix of another"]
    found = generate(
        stock, EntityTrie.from_sequences(rows, EOS), num_beams=4, num_return_sequences=4
    )
    for item in range(len(PROMPTS)):
        assert sorted(found[4 * item : 4 * item + 2]) == rows
        assert all(entity in rows for entity in found[4 * item : 4 * item + 4])


def test_finished_and_dead_beams_may_only_end():
    processor = TrieLogitsProcessor(EntityTrie.from_sequences([[10], [11, 12, 13]], EOS))
    prefixes = torch.tensor([[0, 10, EOS], [0, 39, 39], [0, 11, 12]])
    scores = processor(prefixes, torch.zeros(3, VOCABULARY))
    assert scores.isfinite().nonzero().tolist() == [[0, EOS], [1, EOS], [2, 13]]


def test_scores_are_overwritten_only_when_asked():
    trie, prefixes = EntityTrie.from_sequences(TABLES["several"], EOS), torch.tensor([[0, 10]])
    scores = torch.randn(1, VOCABULARY)
    masked = TrieLogitsProcessor(trie)(prefixes, scores)
    assert scores.isfinite().all()
    assert TrieLogitsProcessor(trie, inplace=True)(prefixes, scores) is scores
    assert torch.equal(scores, masked)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16, torch.bfloat16])
def test_legal_scores_pass_unchanged_and_the_input_is_left_alone(dtype):
    scores = torch.randn(1, VOCABULARY).to(dtype)
    before = scores.clone()
    processor = TrieLogitsProcessor(EntityTrie.from_sequences([[10], [11]], EOS))
    masked = processor(torch.tensor([[0]]), scores)
    assert masked.dtype == dtype and masked.isfinite().sum() == 2
    assert torch.equal(masked[0, 10:12], scores[0, 10:12]) and torch.equal(scores, before)


def test_a_forced_bos_can_be_counted_as_prompt():
    processor = TrieLogitsProcessor(EntityTrie.from_sequences([[10]], EOS), prompt_length=2)
    scores = torch.randn(1, VOCABULARY)
    assert torch.equal(processor(torch.tensor([[2]]), scores), scores)
    assert processor(torch.tensor([[2, 0]]), scores).argmax() == 10


def test_mismatches_are_named():
    trie, scores = EntityTrie.from_sequences([[10]], EOS), torch.zeros(3, VOCABULARY)
    with pytest.raises(InputError, match="2 tries for 3 sequences"):
        TrieLogitsProcessor([trie, trie])(torch.zeros(3, 1, dtype=torch.long), scores)
    with pytest.raises(InputError, match="own tokenizer"):
        TrieLogitsProcessor(trie)(torch.zeros(3, 1, dtype=torch.long), scores[:, :8])


@pytest.mark.cuda
def test_the_trie_follows_the_model_to_the_gpu(stock):
    trie = EntityTrie.from_sequences(TABLES["several"], EOS)
    on_cpu = generate(stock, trie, num_beams=3)
    try:
        assert generate(stock.cuda(), trie, num_beams=3) == on_cpu
    finally:
        stock.cpu()


@pytest.mark.cuda
def test_a_mask_step_does_not_wait_for_the_gpu():
    processor = TrieLogitsProcessor(EntityTrie.from_sequences(TABLES["several"], EOS).to("cuda"))
    prefixes, scores = torch.tensor([[0, 10], [0, 14]]).cuda(), torch.zeros(2, VOCABULARY).cuda()
    torch.cuda.set_sync_debug_mode("error")
    try:
        masked = processor(prefixes, scores)
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert masked.isfinite().nonzero().tolist() == [[0, 11], [0, 13], [1, 15]]
