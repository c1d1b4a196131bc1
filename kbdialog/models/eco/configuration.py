"""ECO's settings. The defaults are the paper's model."""

from dataclasses import field
from typing import Any

from huggingface_hub.dataclasses import strict
from transformers import AutoConfig, PreTrainedConfig
from transformers.configuration_utils import SubConfigSpec

from ...errors import InputError
from ..common.configuration import DialogueConfig


@strict
class EcoConfig(DialogueConfig):
    """
    Args:
        backbone: A BART or T5 config: the shape of the encoder and of each decoder.
        pretrained: A BART or T5 checkpoint to start from, in place of `backbone`.
        pretrained_dropout: The dropout rate, in place of that checkpoint's own.
        tie_output_layer: Whether the output layer is the embedding matrix.
        use_trie: Equation 7. False is table 4's "w/o trie".
        logit_concat: Equation 16. False is "w/o LogitConcat".
        stop_gradient: Equation 14. False is equation 13, "w/o StopGrad".
        logit_eval: Equation 16 at inference too: "w/ LogitEval".
        relex_repeats: P of equation 2. 0 is "w/ tr".
        train_on_originals: Whether D_tr joins the training set (equation 3). False is "w/ au".
        query_first: Ours. The entity is a query and a row of its result; replies hold slots.
        computes: Ours. A query may also count, list, compare and rank. Synthetic dialogues teach
            that, and left unset it is on just where training has some.
        set_phrases: Ours. Wording that holds a value or a number and yet cites nothing, such as
            a firm's name. A reply may write each one whole.
        entity_loss_weight: Ours, unless 1. The weight of the entity loss in equation 17.
        synthetic_reply_share: Ours. How often a synthetic turn trains the reply stage too. Its
            few wordings are learnt long before the queries are.
        track_statements: Ours. The reply decoder is told which planned slots it has yet to write.
        reread_history: Equation 9. False is ours: the entity is encoded alone, and joins g_t.
        local_attention_init: Ours. A T5 from scratch starts with heads that favour neighbours.
        embed_message_age: Ours. Tokens are told how many messages ago they were said.
    """

    model_type = "eco"
    sub_configs_defaults = {"backbone": SubConfigSpec(config_class=AutoConfig, model_type="bart")}

    backbone: PreTrainedConfig | dict | None = None
    pretrained: str | None = None
    pretrained_dropout: float | int | None = None
    tie_word_embeddings: bool = True
    tie_output_layer: bool = True

    use_trie: bool = True
    logit_concat: bool = True
    stop_gradient: bool = True
    logit_eval: bool = False
    relex_repeats: int = 12
    train_on_originals: bool = True

    query_first: bool = False
    computes: bool | None = None
    embed_message_age: bool = False
    set_phrases: list[str] = field(default_factory=list)
    entity_loss_weight: float | int = 1.0
    synthetic_reply_share: float | int = 1.0
    track_statements: bool = False
    reread_history: bool = True
    local_attention_init: bool = False

    def __post_init__(self, **kwargs: Any) -> None:
        super().__post_init__(**kwargs)
        if (family := getattr(self.backbone, "model_type", None)) not in ("bart", "t5"):
            raise InputError(f"ECO's backbone must be a BART or a T5; got {family!r}.")
        if self.query_first and (self.logit_eval or not self.use_trie):
            raise InputError("`logit_eval` and `use_trie = false` need `query_first = false`.")
        if not (self.query_first or self.relex_repeats or self.train_on_originals):
            raise InputError(
                "Without RELEX and without the originals, nothing is left to train on."
            )

    @property
    def max_positions(self) -> int:
        # T5 has no limit of its own, but attention grows with the square of the length.
        return getattr(self.backbone, "max_position_embeddings", 1024)
