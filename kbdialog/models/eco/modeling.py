"""ECO's network: one encoder, run twice, and two decoders (figure 2 of the paper)."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Self

import torch
from torch import Tensor, nn
from transformers import Cache, GenerationConfig
from transformers import initialization as init
from transformers.modeling_outputs import BaseModelOutput, Seq2SeqLMOutput

from ...trie.constraint import Constraint
from ...trie.search import search
from ..common.history import MAX_AGE
from ..common.modeling import (
    DialogueModel,
    LogitsProcessors,
    require_labels,
    require_turns,
    until_end,
)
from ..common.processing import IGNORED, pad, padding_mask
from . import backbone
from .configuration import EcoConfig
from .entity import Choices, choice_log_probs, find_choices, logit_concat, path_losses
from .processing import EcoProcessor
from .scheme import Turns
from .search import CachedDecoder, sampler


@dataclass
class EcoOutput(Seq2SeqLMOutput):
    entity_loss: Tensor | None = None
    reply_loss: Tensor | None = None


class EcoForConditionalGeneration(DialogueModel):
    """Spells an entity under a trie, then writes the reply from it."""

    config: EcoConfig
    config_class = EcoConfig
    processor_class = EcoProcessor

    def __init__(self, config: EcoConfig) -> None:
        super().__init__(config)
        stack: Any = config.backbone
        stack.vocab_size, stack.pad_token_id = config.vocab_size, config.pad_token_id
        self.shared = nn.Embedding(config.vocab_size, stack.d_model)  # W_e
        self.encoder = backbone.build_stack(stack, is_decoder=False)
        self.entity_decoder = backbone.build_stack(stack, is_decoder=True)
        self.reply_decoder = backbone.build_stack(stack, is_decoder=True)
        self.lm_head = nn.Linear(stack.d_model, config.vocab_size)
        if config.embed_message_age:
            self.age_embedding = nn.Embedding(MAX_AGE + 1, stack.d_model)
        if config.track_statements:
            self.pending_projection = nn.Linear(stack.d_model, stack.d_model, bias=False)

        tied = [f"{name}.embed_tokens" for name in ("encoder", "entity_decoder", "reply_decoder")]
        tied += ["lm_head"] * config.tie_output_layer
        self._tied_weights_keys = {f"{name}.weight": "shared.weight" for name in tied}
        self.post_init()

    def _init_weights(self, module: nn.Module) -> None:
        super()._init_weights(module)
        if isinstance(module, nn.Embedding):
            init.normal_(module.weight, std=backbone.embedding_std(self.config.backbone))

    @classmethod
    def from_processor(cls, processor: Any) -> Self:
        """Starts from `config.pretrained` where that is set, and from scratch otherwise."""
        config = processor.config
        if config.pretrained is None:
            model = super().from_processor(processor)
            if config.local_attention_init:
                backbone.favour_neighbours(model)
            return model
        source = backbone.load_pretrained(config.pretrained)
        if config.pretrained_dropout is not None:
            backbone.set_dropout(config.backbone, config.pretrained_dropout)
        config.tie_output_layer = source.lm_head.weight is source.get_input_embeddings().weight
        model = super().from_processor(processor)
        backbone.copy_pretrained(model, source)
        backbone.embed_markers(model.shared.weight, processor.marker_spellings())
        return model

    def get_input_embeddings(self) -> nn.Embedding:
        return self.shared

    def forward(
        self,
        input_ids: Tensor | None = None,
        attention_mask: Tensor | None = None,
        message_ages: Tensor | None = None,
        labels: Tensor | None = None,
        entity_labels: Tensor | None = None,
        entity_input_ids: Tensor | None = None,
        statement_ids: Tensor | None = None,
        constraint: Constraint | None = None,
        num_items_in_batch: Tensor | int | None = None,
        decoder_stage: str = "reply",
        decoder_input_ids: Tensor | None = None,
        decoder_embeds: Tensor | None = None,
        encoder_outputs: BaseModelOutput | None = None,
        cache: Cache | None = None,
        use_cache: bool | None = None,
        **kwargs: Any,
    ) -> EcoOutput:
        """With `labels`, the joint loss. Without, one decoder's logits, as `generate` needs them.

        Turns whose `labels` are all -100 train the entity stage alone, and have no logits.

        Args:
            entity_labels: The entity's path; all -100 for a turn of D_tr, which has none.
            entity_input_ids: What the reply is written from, if not the path itself.
            statement_ids: The slots that the reply is planned to write, padded.
            constraint: The legal paths.
            decoder_stage: "entity" or "reply".
        """
        require_labels(labels, entity_labels)
        assert attention_mask is not None or input_ids is not None
        mask = torch.ones_like(input_ids) if attention_mask is None else attention_mask  # type: ignore[arg-type]
        if labels is None:
            if encoder_outputs is None:
                encoded = self._encode(self._embed(input_ids, message_ages), mask)
            else:
                encoded = encoder_outputs[0]
            decoder = {"entity": self.entity_decoder, "reply": self.reply_decoder}[decoder_stage]
            if decoder_embeds is None:
                decoder_embeds = self._embed_reply(decoder_input_ids, statement_ids)
            output = _decode(decoder, decoder_embeds, encoded, mask, cache, bool(use_cache))
            return EcoOutput(logits=self._head(output.last_hidden_state), cache=output.cache)

        history = self._embed(input_ids, message_ages)
        if entity_labels is None:
            entity_labels = torch.full_like(labels[:, :1], IGNORED)
        constraint = None if constraint is None else constraint.to(history.device)
        encoded = self._encode(history, mask)  # equation 4
        entity_loss, entity, entity_mask = self._entity_stage(
            encoded, mask, entity_labels, constraint
        )
        if entity_input_ids is not None:
            entity_mask = entity_input_ids != self.config.pad_token_id
            entity = self.encoder.embed_tokens(entity_input_ids)
        # Turns with no reply to learn skip its stage. One stays, so that no weight goes unused.
        has_reply = (labels != IGNORED).any(1)
        has_reply[0] |= ~has_reply.any()
        stage = (history, encoded, mask, entity, entity_mask)
        encoded, mask = self._encode_with_entity(*(tensor[has_reply] for tensor in stage))
        labels = labels[has_reply]
        statement_ids = None if statement_ids is None else statement_ids[has_reply]

        embedded = self._embed_reply(self._shift_right(labels), statement_ids)
        states = _decode(self.reply_decoder, embedded, encoded, mask)
        logits = self._head(states.last_hidden_state)  # equation 11
        tokens = self._token_count(labels, num_items_in_batch)
        reply_loss = self._reply_loss(logits, labels) / tokens  # equation 12
        entity_loss = self.config.entity_loss_weight * entity_loss / tokens
        return EcoOutput(
            loss=entity_loss + reply_loss,  # equation 17
            logits=logits,
            entity_loss=entity_loss,
            reply_loss=reply_loss,
        )

    def _entity_stage(
        self, encoded: Tensor, mask: Tensor, labels: Tensor, constraint: Constraint | None
    ) -> tuple[Tensor, Tensor, Tensor]:
        """The summed entity loss, and the entity's embeddings and mask for the reply stage."""
        is_labelled = labels[:, 0] != IGNORED
        paths = until_end(labels, self.config.eos_token_id)
        if not is_labelled.all():
            items = (~is_labelled).nonzero()[:, 0]
            with torch.no_grad(), _evaluating(self.entity_decoder):
                found = self.search_entities(encoded[items], mask[items], constraint, items=items)
            for item, path in zip(items.tolist(), found, strict=True):
                paths[item] = path

        path_ids, path_mask = self._pad_entities(paths)
        log_probs, choices = self._follow(encoded, mask, path_ids, path_mask, constraint)
        loss = (path_losses(log_probs, choices, path_ids) * is_labelled[choices.items]).sum()
        entity = self.encoder.embed_tokens(path_ids)  # equations 9 and 10
        if self.config.logit_concat and not is_labelled.all():
            expected = self._logit_concat(log_probs, choices, path_ids)
            entity = entity.where(is_labelled[:, None, None], expected)  # equation 16
        return loss, entity, path_mask

    def _follow(
        self,
        encoded: Tensor,
        mask: Tensor,
        paths: Tensor,
        path_mask: Tensor,
        constraint: Constraint | None,
    ) -> tuple[Tensor, Choices]:
        """All of a path's distributions in one pass, which stops at the batch's last choice."""
        choices = find_choices(paths, path_mask, constraint if self.config.use_trie else None)
        length = int(choices.positions.max()) + 1 if len(choices.positions) else 1
        embedded = self.entity_decoder.embed_tokens(self._shift_right(paths[:, :length]))
        output = _decode(self.entity_decoder, embedded, encoded, mask)
        return choice_log_probs(output.last_hidden_state, choices, self._head), choices

    def _logit_concat(self, log_probs: Tensor, choices: Choices, paths: Tensor) -> Tensor:
        weight, stop_gradient = self.shared.weight, self.config.stop_gradient
        expected = logit_concat(log_probs, choices, paths, weight, stop_gradient)
        return expected * backbone.embedding_scale(self.config.backbone)

    def _embed(self, input_ids: Tensor | None, ages: Tensor | None) -> Tensor:
        embedded = self.encoder.embed_tokens(input_ids)
        return embedded + self.age_embedding(ages) if self.config.embed_message_age else embedded

    def _embed_reply(self, ids: Any, statements: Tensor | None) -> Tensor:
        embedded = self.reply_decoder.embed_tokens(ids)
        if statements is None or not self.config.track_statements:
            return embedded
        is_written = (ids[:, :, None] == statements[:, None]).cumsum(1) > 0  # (batch, steps, slots)
        is_pending = ~is_written & (statements != self.config.pad_token_id)[:, None]
        pending = self.pending_projection(self.shared(statements))
        return embedded + is_pending.to(pending.dtype) @ pending

    def prepare_inputs_for_generation(self, input_ids: Tensor, **kwargs: Any) -> dict[str, Any]:
        """What is pending depends on the whole reply, though only its new tokens are decoded."""
        inputs = super().prepare_inputs_for_generation(input_ids, **kwargs)
        embedded = self._embed_reply(input_ids, kwargs.get("statement_ids"))
        return inputs | {"decoder_embeds": embedded[:, -inputs["decoder_input_ids"].shape[1] :]}

    def _encode(self, embedded: Tensor, mask: Tensor) -> Tensor:
        return self.encoder(inputs_embeds=embedded, attention_mask=mask).last_hidden_state

    def _encode_with_entity(
        self, history: Tensor, encoded: Tensor, mask: Tensor, entity: Tensor, entity_mask: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Enc([C; U; E]). Padding moves to the end, so that no position depends on the batch."""
        if self.config.embed_message_age:
            entity = entity + self.age_embedding.weight[0]
        if not self.config.reread_history:
            encoded = torch.cat([encoded, self._encode(entity, entity_mask)], 1)
            return encoded, torch.cat([mask, entity_mask.to(mask.dtype)], 1)
        embedded = torch.cat([history, entity.to(history.dtype)], 1)
        mask = torch.cat([mask, entity_mask.to(mask.dtype)], 1)
        order = mask.argsort(dim=1, descending=True, stable=True)[:, : int(mask.sum(1).max())]
        mask = mask.gather(1, order)
        return self._encode(embedded.take_along_dim(order[..., None], 1), mask), mask

    def _head(self, states: Tensor) -> Tensor:
        return self.lm_head(states * backbone.output_scale(self.config.backbone))

    def _pad_entities(self, entities: Sequence[Sequence[int]]) -> tuple[Tensor, Tensor]:
        ended = [[*entity, self.config.eos_token_id] for entity in entities]
        ids, mask = pad(ended, self.config.pad_token_id), padding_mask(ended).bool()
        return ids.to(self.device), mask.to(self.device)

    def search_entities(
        self,
        encoded: Tensor,
        mask: Tensor,
        constraint: Constraint | None,
        options: GenerationConfig | None = None,
        items: Tensor | None = None,
    ) -> list[list[int]]:
        """One path for each encoded history, without its end token. Greedy unless told."""
        options = options or GenerationConfig()
        beams, eos = options.num_beams or 1, self.config.eos_token_id
        if constraint is None or not self.config.use_trie:
            depth = constraint.depth if constraint else self.config.max_reply_length
            free = GenerationConfig(
                num_beams=beams, do_sample=options.do_sample, max_new_tokens=depth
            )
            outputs = BaseModelOutput(last_hidden_state=encoded)
            paths = self._write(
                free, encoder_outputs=outputs, attention_mask=mask, decoder_stage="entity"
            ).sketches
            return [path[: depth - 1] for path in until_end(paths, eos)]
        items = torch.arange(len(encoded), device=encoded.device) if items is None else items
        encoded, mask = (tensor.repeat_interleave(beams, 0) for tensor in (encoded, mask))
        start = self.config.decoder_start_token_id
        decoder = CachedDecoder(self.entity_decoder, self._head, encoded, mask, start)
        return until_end(search(decoder, constraint, items, beams, sampler(options)), eos)

    @torch.no_grad()
    def generate(
        self,
        input_ids: Tensor,
        attention_mask: Tensor | None = None,
        message_ages: Tensor | None = None,
        turns: Turns | None = None,
        generation_config: GenerationConfig | None = None,
        logits_processor: LogitsProcessors | None = None,
        streamer: Any = None,
        **kwargs: Any,
    ) -> Any:
        """Both stages. Beams and sampling apply to both; all other options to the reply alone."""
        turns = require_turns(turns, kwargs)
        options = self._generation_options(generation_config, kwargs)
        mask = torch.ones_like(input_ids) if attention_mask is None else attention_mask
        history = self._embed(input_ids, message_ages)
        encoded = self._encode(history, mask)

        stage = turns.choose_entities(
            lambda legal: self.search_entities(encoded, mask, legal.to(self.device), options)
        )
        entity_ids, entity_mask = self._pad_entities(stage.entities)
        if self.config.logit_eval:
            trie = turns.constraint.to(self.device)
            followed = self._follow(encoded, mask, entity_ids, entity_mask, trie)
            entity = self._logit_concat(*followed, entity_ids)
        else:
            entity = self.encoder.embed_tokens(entity_ids)
        with_entity, reply_mask = self._encode_with_entity(
            history, encoded, mask, entity, entity_mask
        )

        output = self._write(
            options,
            logits_processor,
            stage.guards,
            encoder_outputs=BaseModelOutput(last_hidden_state=with_entity),
            attention_mask=reply_mask,
            statement_ids=pad(stage.statements, self.config.pad_token_id).to(self.device),
            **kwargs,
        )
        per_item = len(output.sketches) // len(input_ids)
        written = until_end(output.sketches, self.config.eos_token_id)
        replies = [stage.reply(number // per_item, ids) for number, ids in enumerate(written)]
        return self._output(replies, options, streamer, **output, entities=entity_ids)


def _decode(
    decoder: nn.Module,
    embedded: Tensor,
    encoded: Tensor,
    mask: Tensor,
    cache: Cache | None = None,
    use_cache: bool = False,
) -> Any:
    return decoder(
        inputs_embeds=embedded,
        encoder_hidden_states=encoded,
        encoder_attention_mask=mask,
        cache=cache,
        use_cache=use_cache,
    )


@contextmanager
def _evaluating(module: nn.Module) -> Iterator[None]:
    """No dropout, and no activation checkpointing, which would switch the cache off."""
    was_training = module.training
    module.eval()
    try:
        yield
    finally:
        module.train(was_training)
