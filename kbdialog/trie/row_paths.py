"""Rows as token sequences. Trie paths and training labels both come from here."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ..kb.table import Table

if TYPE_CHECKING:
    from transformers import PreTrainedTokenizerBase


def column_marker(column: str) -> str:
    return f"[{column}]"


def encode_as_text(tokenizer: "PreTrainedTokenizerBase", texts: Sequence[str]) -> list[list[int]]:
    """Encode so that "</s>" or "[name]" in a text never becomes a control token."""
    if not texts:
        return []
    encoded = tokenizer(
        list(texts),
        add_special_tokens=False,
        split_special_tokens=True,
        return_attention_mask=False,
        verbose=False,
    )["input_ids"]
    # A Unigram vocabulary lists its control tokens as pieces, so splitting does not stop them.
    control = set(tokenizer.all_special_ids) - {tokenizer.unk_token_id}
    return [
        ids if control.isdisjoint(ids) else _spell_out(tokenizer, ids, control) for ids in encoded
    ]


def _spell_out(
    tokenizer: "PreTrainedTokenizerBase", ids: Sequence[int], control: set[int]
) -> list[int]:
    spelt: list[int] = []
    for token in ids:
        letters = list(tokenizer.convert_ids_to_tokens(token)) if token in control else None
        spelt += tokenizer.convert_tokens_to_ids(letters) if letters else [token]
    return spelt


def row_paths(
    table: Table, columns: Sequence[str], tokenizer: "PreTrainedTokenizerBase"
) -> list[list[int]]:
    """`[column] value [column] value ...` for each row, without its empty cells (section 3.3.1).

    A marker is one token where the tokenizer has been given it, and plain text elsewhere.
    """
    added = tokenizer.get_added_vocab()
    paths: list[list[int]] = [[] for _ in table.rows]
    for column in columns:
        marker = column_marker(column)
        opening = (
            [added[marker]] if marker in added else encode_as_text(tokenizer, [f" {marker}"])[0]
        )
        values = [cell for cell in dict.fromkeys(table.cells(column)) if cell.strip()]
        # The leading space gives a value the tokens that it has inside a sentence.
        encoded = encode_as_text(tokenizer, [f" {value}" for value in values])
        pieces = {value: opening + ids for value, ids in zip(values, encoded, strict=True)}
        for path, cell in zip(paths, table.cells(column), strict=True):
            path += pieces.get(cell, ())
    return paths
