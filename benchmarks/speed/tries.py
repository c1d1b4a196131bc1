"""The mask step and the trie itself, against a dict trie and three libraries.

One job is the mask step at every position of a batch of rows, from scores to masked scores. The
grammar engines keep a matcher for each sequence, as their docs advise. Making one is not timed, and
nor is a first pass over the same rows, which fills their caches.
"""

import random
import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import llguidance
import llguidance.hf
import llguidance.torch
import marisa_trie
import torch
import xgrammar
from tables import restaurants
from timing import Figure, compare, ratio, seconds, size_ratio
from transformers import AutoTokenizer, PrefixConstrainedLogitsProcessor

from kbdialog import EntityTrie, TrieLogitsProcessor

ROWS, EOS = 100_000, 2
XGRAMMAR_ROWS = 1000  # at 100,000 its first pass over one row takes minutes
Step = Callable[[torch.Tensor, torch.Tensor], torch.Tensor]


def dict_trie(sequences: list[list[int]], eos: int = EOS) -> dict:
    root: dict = {}
    for sequence in sequences:
        node = root
        for token in (*sequence, eos):
            node = node.setdefault(token, {})
    return root


def prefix_function(root: dict, eos: int = EOS) -> Callable:
    def allowed(_: int, prefix: torch.Tensor) -> list[int]:
        node = root
        for token in prefix.tolist()[1:]:
            node = node.get(token, {})
        return list(node) or [eos]

    return allowed


def with_marisa(sequences: list[list[int]]) -> Callable[[int], Step]:
    """One character for each token, and a cache of the wide first branch, as GENRE uses it."""
    offset = 0x10000  # past the surrogates, and the 0 that ends a key
    trie = marisa_trie.Trie("".join(chr(offset + t) for t in (*s, EOS)) for s in sequences)
    first = list({sequence[0] for sequence in sequences})

    def allowed(_: int, prefix: torch.Tensor) -> list[int]:
        key = "".join(chr(offset + token) for token in prefix.tolist()[1:])
        if not key:
            return first
        longer = (found for found in trie.iterkeys(key) if len(found) > len(key))
        return list({ord(found[len(key)]) - offset for found in longer}) or [EOS]

    return lambda _: PrefixConstrainedLogitsProcessor(allowed, 1)


def with_xgrammar(texts: list[str], tokenizer) -> Callable[[int], Step]:
    info = xgrammar.TokenizerInfo.from_huggingface(tokenizer, stop_token_ids=[EOS])
    grammar = xgrammar.GrammarCompiler(info, enable_dynamic_compilation=True).compile_regex(
        "|".join(texts)
    )

    def start(size: int) -> Step:
        matchers = [xgrammar.GrammarMatcher(grammar) for _ in range(size)]
        batch = xgrammar.BatchGrammarMatcher(max_threads=torch.get_num_threads())
        bits = xgrammar.allocate_token_bitmask(size, info.vocab_size)

        def step(prefixes: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
            if prefixes.shape[1] > 1:
                assert all(batch.batch_accept_token(matchers, prefixes[:, -1].tolist()))
            batch.batch_fill_next_token_bitmask(matchers, bits)
            xgrammar.apply_token_bitmask_inplace(scores, bits.to(scores.device))
            return scores

        return step

    return start


def with_llguidance(texts: list[str], tokenizer) -> Callable[[int], Step]:
    words = llguidance.hf.from_tokenizer(tokenizer)
    limits = llguidance.LLParserLimits(
        initial_lexer_fuel=10**12, step_lexer_fuel=10**12, max_lexer_states=10**8
    )
    grammar = llguidance.LLMatcher.grammar_from_regex("|".join(texts))
    first = llguidance.LLMatcher(words, grammar, limits=limits)
    assert not first.is_error(), first.get_error()
    pool = llguidance.LLExecutor(num_threads=torch.get_num_threads())

    def start(size: int) -> Step:
        matchers = [first.deep_copy() for _ in range(size)]
        bits = llguidance.torch.allocate_token_bitmask(size, words.vocab_size)
        pairs = [(matcher, row) for row, matcher in enumerate(matchers)]

        def step(prefixes: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
            if prefixes.shape[1] > 1:
                assert all(
                    map(llguidance.LLMatcher.consume_token, matchers, prefixes[:, -1].tolist())
                )
            llguidance.torch.fill_next_token_bitmask_par(pool, pairs, bits)
            llguidance.torch.apply_token_bitmask_inplace(scores, bits.to(scores.device))
            return scores

        return step

    return start


def walk(step: Step, paths: torch.Tensor, scores: torch.Tensor) -> float:
    """Seconds a step. Some peers mask in place, so the scores are reset, outside the clock."""
    times = []
    for length in range(1, paths.shape[1]):
        scores.zero_()
        times.append(seconds(lambda length=length: step(paths[:, :length], scores)))
    return sum(times) / len(times)


def check(ours: Step, theirs: Step, paths: torch.Tensor, scores: torch.Tensor, exact: bool) -> None:
    """A grammar engine constrains text, so it may also allow other tokenisations of a row."""
    for length in range(1, paths.shape[1]):
        mine, other = (s(paths[:, :length], scores.zero_()).isfinite() for s in (ours, theirs))
        assert torch.equal(mine, other) if exact else other.sum(1).max() < len(other[0]) / 10
        assert all(mask.gather(1, paths[:, length, None]).all() for mask in (mine, other))


class Peer(NamedTuple):
    name: str
    start: Callable[[int], Step]  # given the size of a batch
    sequences: list[list[int]]
    is_exact: bool  # a trie, and no grammar engine


def mask_steps(
    peer: Peer, counts: tuple[int, ...], target: str, vocab_size: int, device: str
) -> Iterator[Figure]:
    sequences, shortest = peer.sequences, min(map(len, peer.sequences))
    ours = TrieLogitsProcessor(EntityTrie.from_sequences(sequences, EOS), inplace=True)
    for count in counts:
        chosen = random.Random(0).sample(sequences, count)
        paths = torch.tensor([[EOS, *sequence[:shortest]] for sequence in chosen], device=device)
        scores = torch.zeros(count, vocab_size, device=device)
        check(ours, peer.start(count), paths, scores, peer.is_exact)
        pairs = [
            (walk(ours, paths, scores), walk(peer.start(count), paths, scores)) for _ in range(7)
        ]
        work = f"Mask step, batch of {count}, {len(sequences):,} rows"
        yield Figure(work, peer.name, target, ratio(pairs))


def dict_bytes(root: dict) -> int:
    """The dicts alone: their keys are shared with the input."""
    total, pending = 0, [root]
    while pending:
        total += sys.getsizeof(node := pending.pop())
        pending += node.values()
    return total


def measure(device: str, **_: object) -> Iterator[Figure]:
    tokenizer = AutoTokenizer.from_pretrained("facebook/bart-base")
    texts = [" " + " ".join(row.values()) for row in restaurants(ROWS)]
    sequences = tokenizer(texts, add_special_tokens=False).input_ids
    trie, root = EntityTrie.from_sequences(sequences, EOS), dict_trie(sequences)

    work = f"Trie of {ROWS:,} rows"
    size = sum(value.nbytes for value in vars(trie).values() if isinstance(value, torch.Tensor))
    yield Figure(f"{work}, size", "a dict trie", "20×", size_ratio(size, dict_bytes(root)))
    built = compare(
        lambda: EntityTrie.from_sequences(sequences, EOS), lambda: dict_trie(sequences), 3
    )
    yield Figure(f"{work}, built from token ids", "a dict trie", "10×", built)

    stock = PrefixConstrainedLogitsProcessor(prefix_function(root), 1)
    race = partial(mask_steps, vocab_size=len(tokenizer), device=device)
    name = "the stock prefix processor, dict trie"
    yield from race(Peer(name, lambda _: stock, sequences, is_exact=True), (128,), "20×")
    xgrammar = with_xgrammar(texts[:XGRAMMAR_ROWS], tokenizer)
    for peer in (
        Peer("`marisa-trie`", with_marisa(sequences), sequences, is_exact=True),
        Peer("`xgrammar`", xgrammar, sequences[:XGRAMMAR_ROWS], is_exact=False),
        Peer("`llguidance`", with_llguidance(texts, tokenizer), sequences, is_exact=False),
    ):
        yield from race(peer, (1, 16, 128), "1×")
