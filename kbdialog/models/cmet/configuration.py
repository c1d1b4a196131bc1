"""CMET's settings. The defaults are the paper's model (table 6)."""

from dataclasses import field
from typing import Any

from huggingface_hub.dataclasses import strict

from ...errors import InputError
from ..common.configuration import DialogueConfig


@strict
class CmetConfig(DialogueConfig):
    """
    Args:
        num_hidden_layers: N, the depth of the history encoder and of the decoder.
        num_memory_layers: K, the depth of the memory generator (table 3).
        intermediate_size: The paper does not give it; the vanilla Transformer's is 4 x hidden.
        num_kinds: The number of entity types, which the processor sets.
        memory_mask: M^mem. False is table 4's "w/o Memory Mask".
        use_summary: False is "w/o Sum. Rep.".
        use_gate: False is "w/o gate mechanism": a vanilla decoder, which reads the history alone.
        l21_weight: Lambda of equation 1. 0 is "w/o L2,1-norm".
        entity_mask_prob: How often training hides an entity behind the unknown token.
        max_rows: Ours. Only so many rows of each table, those that match best, enter the memory.
        match_features: Ours. Each cell is told how it and its row match the conversation, and
            each history token its age, its type and whether the table holds it.
        imply_values: Ours. Cells also match values that the user inflects, shortens, misspells or
            gives by a synonym that training has seen.
        open_columns: With `imply_values`, the columns in which users ask for values that no table
            holds. A reply can then repeat such a value, and every row conflicts with it.
        values_only_memory: Ours. Of the history, only the user's and tools' values enter the
            memory, and a tag links only to a value of its own type.
        plan_first: Ours. The types of entity to state are chosen before the words.
        plan_threshold: How likely a type must be to enter the plan. It is under a half, because a
            missing fact costs the user a turn and a surplus one only a few words.
        feed_links: Ours. The decoder and the linker are told what has been linked (section 4.6).
        mask_everywhere: Ours. A masked value is masked in the history and the table alike.
    """

    model_type = "cmet"

    hidden_size: int = 512
    intermediate_size: int = 2048
    num_attention_heads: int = 8
    num_hidden_layers: int = 6
    num_memory_layers: int = 3
    dropout: float | int = 0.1
    num_kinds: int = 1

    memory_mask: bool = True
    use_summary: bool = True
    use_gate: bool = True
    l21_weight: float | int = 1.0
    entity_mask_prob: float | int = 0.2

    max_rows: int | None = None
    match_features: bool = False
    imply_values: bool = False
    open_columns: list[str] = field(default_factory=list)
    values_only_memory: bool = False
    plan_first: bool = False
    plan_threshold: float | int = 0.35
    feed_links: bool = False
    mask_everywhere: bool = False

    def __post_init__(self, **kwargs: Any) -> None:
        super().__post_init__(**kwargs)
        if self.hidden_size % (2 * self.num_attention_heads):
            raise InputError("`hidden_size` must be a multiple of twice `num_attention_heads`.")
        if self.open_columns and not self.imply_values:
            raise InputError("`open_columns` needs `imply_values = true`.")
        if not 0 < self.plan_threshold < 1:
            raise InputError("`plan_threshold` must be between 0 and 1.")
