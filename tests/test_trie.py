import random

import pytest
import torch
from tokenizers import Tokenizer, models, pre_tokenizers, trainers
from transformers import TokenizersBackend

from kbdialog import EntityTrie, InputError, KnowledgeBase
from kbdialog.trie.menu import Menu
from kbdialog.trie.row_paths import encode_as_text

EOS = 2


def dict_trie(sequences):
    root = {}
    for sequence in sequences:
        node = root
        for token in [*sequence, EOS]:
            node = node.setdefault(token, {})
    return root


def allowed_by(root, prefix):
    for token in prefix:
        root = root.get(token, {})
    return sorted(root) or [EOS]


def random_sequences(rng):
    alphabet = rng.sample([0, 1, 3, 4, 5, 70_000], rng.randint(1, 6))
    return [rng.choices(alphabet, k=rng.randint(0, 7)) for _ in range(rng.randint(1, 30))]


@pytest.mark.parametrize("seed", range(40))
def test_agrees_with_a_dict_trie_on_legal_and_illegal_prefixes(seed):
    rng = random.Random(seed)
    groups = [random_sequences(rng) for _ in range(rng.randint(1, 3))]
    trie = EntityTrie.stack([EntityTrie.from_sequences(group, EOS) for group in groups])
    references = [dict_trie(group) for group in groups]
    for length in range(11):
        items = [rng.randrange(len(groups)) for _ in range(30)]
        paths = [[*rng.choice(groups[item]), EOS, *[1] * 10][:length] for item in items]
        prefixes = [[rng.randrange(6) if rng.random() < 0.05 else t for t in p] for p in paths]
        legal = trie.next_tokens(torch.tensor(prefixes, dtype=torch.long), torch.tensor(items))
        for item, prefix, tokens, count in zip(items, prefixes, *legal[:2], strict=True):
            expected = allowed_by(references[item], prefix)
            assert tokens[:count].tolist() == expected
            assert set(tokens.tolist()) == set(expected)


@pytest.mark.parametrize("seed", range(10))
def test_lookup_finds_the_first_equal_sequence(seed):
    rng = random.Random(seed)
    sequences, others = random_sequences(rng), random_sequences(rng)
    queries = sequences + others
    padded = torch.tensor([[*query, EOS, *[1] * 9][:9] for query in queries])
    found = EntityTrie.from_sequences(sequences, EOS).lookup(padded).tolist()
    assert found == [sequences.index(q) if q in sequences else -1 for q in queries]


def test_a_cut_off_sequence_is_not_found():
    assert EntityTrie.from_sequences([[5, 6, 7]], EOS).lookup(torch.tensor([[5, 6]])).tolist() == [
        -1
    ]


@pytest.mark.parametrize(
    ("sequences", "message"),
    [([], "table is empty"), ([[5], [6, EOS]], "Sequence 1 holds token 2"), ([[-100]], "padding")],
)
def test_unusable_sequences_are_refused(sequences, message):
    with pytest.raises(InputError, match=message):
        EntityTrie.from_sequences(sequences, EOS)


def test_a_menu_offers_each_position_its_own_options():
    menu = Menu.from_options([[[5, 6], [7], [8, 9]], [[4]]], EOS)
    items = torch.arange(2)
    first = menu.next_tokens(torch.zeros(2, 0, dtype=torch.long), items)
    assert first.tokens.tolist() == [[5, 6], [4, 4]]
    assert first.settled.tolist() == [False, True]
    whole = menu.complete(torch.tensor([[6, 7, 9], [4, EOS, EOS]]), items)
    assert whole.tolist() == [[6, 7, 9, EOS], [4, EOS, EOS, EOS]]


@pytest.fixture(params=["wordpiece", "bpe", "unigram"])
def tokenizer(request, kb):
    special = ["<pad>", "<unk>", "</s>"]
    options = {"special_tokens": special, "vocab_size": 200, "show_progress": False}
    model, splitter, trainer = {
        "wordpiece": (
            models.WordPiece(unk_token="<unk>"),
            pre_tokenizers.Whitespace(),
            trainers.WordPieceTrainer(**options),
        ),
        "bpe": (models.BPE(), pre_tokenizers.ByteLevel(), trainers.BpeTrainer(**options)),
        "unigram": (
            models.Unigram(),
            pre_tokenizers.Metaspace(),
            trainers.UnigramTrainer(unk_token="<unk>", **options),
        ),
    }[request.param]
    backend = Tokenizer(model)
    backend.pre_tokenizer = splitter
    cells = [f"[{column}] {cell} </>" for row in kb.to_records() for column, cell in row.items()]
    backend.train_from_iterator(cells, trainer)
    return TokenizersBackend(
        tokenizer_object=backend, pad_token="<pad>", unk_token="<unk>", eos_token="</s>"
    )


def test_from_kb_spells_each_row_as_running_text(kb, tokenizer):
    trie = EntityTrie.from_kb(kb, tokenizer)
    rows = ["".join(f" [{c}] {v}" for c, v in row.items() if v) for row in kb.to_records()]
    encoded = [[*ids, *[EOS] * trie.depth][: trie.depth] for ids in encode_as_text(tokenizer, rows)]
    assert trie.lookup(torch.tensor(encoded)).tolist() == list(range(len(kb)))


def test_control_tokens_in_a_cell_stay_text(tokenizer):
    tokenizer.add_special_tokens({"extra_special_tokens": ["[name]"]})
    trie = EntityTrie.from_kb(KnowledgeBase.from_records([{"name": "a </s> [name] b"}]), tokenizer)
    path = trie.complete(torch.zeros(1, 0, dtype=torch.long))[0].tolist()
    assert path.count(tokenizer.eos_token_id) == 1
    assert path.count(tokenizer.convert_tokens_to_ids("[name]")) == 1
