"""CMET's network: history encoder, memory generator, gated decoder and linker (figure 1)."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from transformers import EncoderDecoderCache, GenerationConfig
from transformers import initialization as init
from transformers.modeling_outputs import Seq2SeqLMOutput

from ..common.modeling import (
    DialogueModel,
    LogitsProcessors,
    new_cache,
    require_labels,
    require_turns,
    until_end,
)
from .configuration import CmetConfig
from .features import FEATURE_COUNT
from .layers import DecoderLayer, EncoderLayer, sinusoids
from .linking import NO_LINK, CmetEncoderOutput, Linker, l21_norm, linking_loss
from .memory import MemoryGenerator
from .planning import Planner
from .processing import CmetProcessor, CmetTurns

_PLAN_WEIGHT = 2


@dataclass
class CmetOutput(Seq2SeqLMOutput):
    sketch_loss: Tensor | None = None
    link_loss: Tensor | None = None
    l21_loss: Tensor | None = None


class CmetForDialogue(DialogueModel):
    """Reads a table cell by cell, writes a sketch, and links the sketch's tags to cells."""

    config: CmetConfig
    config_class = CmetConfig
    processor_class = CmetProcessor

    def __init__(self, config: CmetConfig) -> None:
        super().__init__(config)
        size, depth = config.hidden_size, config.num_hidden_layers
        self.word_embedding = nn.Embedding(config.vocab_size, size)
        self.kind_embedding = nn.Embedding(config.num_kinds, size)
        if config.match_features:
            self.feature_embedding = nn.Linear(FEATURE_COUNT, size, bias=False)
        self.dropout = nn.Dropout(config.dropout)
        self.history_layers = nn.ModuleList(EncoderLayer(config) for _ in range(depth))
        self.memory_generator = MemoryGenerator(config)
        self.decoder_layers = nn.ModuleList(DecoderLayer(config, index) for index in range(depth))
        self.lm_head = nn.Linear(size, config.vocab_size)
        self.linker = Linker(config)
        self.planner = Planner(config) if config.plan_first else None
        self.gradient_checkpointing = False
        self.post_init()

    def _init_weights(self, module: nn.Module) -> None:
        super()._init_weights(module)
        if isinstance(module, nn.Embedding) or module is getattr(self, "feature_embedding", None):
            init.normal_(module.weight, std=self.config.hidden_size**-0.5)
        elif isinstance(module, nn.Linear):
            init.xavier_uniform_(module.weight)

    def get_input_embeddings(self) -> nn.Embedding:
        return self.word_embedding

    def encode(
        self,
        input_ids: Tensor,
        attention_mask: Tensor,
        input_kinds: Tensor,
        input_features: Tensor,
        memory_ids: Tensor,
        memory_kinds: Tensor,
        memory_features: Tensor,
        memory_rows: Tensor,
        memory_tags: Tensor,
        memory_values: Tensor,
    ) -> CmetEncoderOutput:
        """Sections 3.2 and 3.3. The memory's tensors are (batch, blocks, width)."""
        kinds = input_kinds if self.config.match_features else None
        history = self._embed(input_ids, kinds, input_features)
        history = self.dropout(history + sinusoids(0, history.shape[1], history))
        history_mask = attention_mask.bool()
        for layer in self.history_layers:
            history = layer(history, history_mask)

        entities = self.dropout(self._embed(memory_ids, memory_kinds, memory_features))  # u_i + t_i
        memory, memory_mask = self.memory_generator(entities, memory_rows, history)
        flat = (t.flatten(1) for t in (memory_rows, memory_kinds, memory_tags, memory_values))
        context = CmetEncoderOutput(history, history_mask, memory, memory_mask, *flat)
        if self.planner:
            context.plan = self.planner.choose(context)
        return context

    def forward(
        self,
        input_ids: Tensor | None = None,
        attention_mask: Tensor | None = None,
        labels: Tensor | None = None,
        link_labels: Tensor | None = None,
        num_items_in_batch: Tensor | int | None = None,
        decoder_input_ids: Tensor | None = None,
        encoder_outputs: CmetEncoderOutput | None = None,
        cache: EncoderDecoderCache | None = None,
        use_cache: bool | None = None,
        **inputs: Any,
    ) -> CmetOutput:
        """With `labels`, the loss of equation 1. Without, the logits, as `generate` needs them.

        `inputs` are the other tensors of `encode`. `link_labels` gives each tag's entity.
        """
        require_labels(labels, link_labels)
        context = encoder_outputs or self._context(input_ids, attention_mask, inputs)
        if labels is None or link_labels is None:
            assert decoder_input_ids is not None
            cache = new_cache() if cache is None else cache
            logits = self.lm_head(self._decode_linking(decoder_input_ids, context, cache))
            return CmetOutput(logits=logits, cache=cache if use_cache else None)

        if self.planner:
            context.plan = self.planner.stated(link_labels, context)[:, -1]
        earlier = nn.functional.pad(link_labels[:, :-1], (1, 0), value=NO_LINK)
        states = self._decode(self._shift_right(labels), earlier, context)
        logits = self.lm_head(states)  # p^v
        log_probs = self.linker(states, labels, earlier, context)
        tokens = self._token_count(labels, num_items_in_batch)
        sketch = self._reply_loss(logits, labels) / tokens  # L_v
        link = linking_loss(log_probs, link_labels) / tokens
        l21 = l21_norm(log_probs, link_labels) / tokens
        loss = sketch + link + self.config.l21_weight * l21
        if self.planner:
            loss = loss + _PLAN_WEIGHT * self.planner.loss(context) / tokens
        return CmetOutput(
            loss=loss, logits=logits, sketch_loss=sketch, link_loss=link, l21_loss=l21
        )

    def _context(
        self, input_ids: Any, attention_mask: Any, inputs: dict[str, Any]
    ) -> CmetEncoderOutput:
        tensors = {name: t for name, t in inputs.items() if name.startswith(("input_", "memory_"))}
        return self.encode(input_ids, attention_mask, **tensors)

    def _embed(
        self, ids: Tensor, kinds: Tensor | None = None, features: Tensor | None = None
    ) -> Tensor:
        embedded = self.word_embedding(ids)
        if kinds is not None:
            embedded = embedded + self.kind_embedding(kinds)
        if features is not None and self.config.match_features:
            embedded = embedded + self.feature_embedding(features.to(embedded.dtype))
        return embedded * self.config.hidden_size**0.5

    def _decode(
        self,
        ids: Tensor,
        links: Tensor,
        context: CmetEncoderOutput,
        cache: EncoderDecoderCache | None = None,
    ) -> Tensor:
        """Section 3.4.1. `links` gives the entity of each tag so far, ending with `ids`."""
        steps = ids.shape[1]
        states = self._embed(ids)
        states = states + sinusoids(cache.get_seq_length() if cache else 0, steps, states)
        if self.config.feed_links:
            states = states + self.linker.embed(links[:, -steps:], context)
        if self.planner:
            states = states + self.planner.embed(links, context)[:, -steps:]
        states = self.dropout(states)
        sources = (
            context.last_hidden_state,
            context.history_mask,
            context.memory,
            context.memory_mask,
        )
        for layer in self.decoder_layers:
            states = layer(states, *sources, cache=cache)
        return states

    def _decode_linking(
        self, ids: Tensor, context: CmetEncoderOutput, cache: EncoderDecoderCache
    ) -> Tensor:
        """Decode, linking each tag as it comes, from the state that wrote it.

        States and links are kept as one more layer of the cache, so that beams carry their own.
        """
        trail = cache.self_attention_cache
        is_tag = (ids[..., None] == context.tags[:, None]).any(-1)
        cuts = [step for step, cut in enumerate(is_tag.any(0).tolist()) if cut and step]
        states = []
        for chunk, starts_with_tag in zip(
            ids.tensor_split(cuts, 1), is_tag[:, [0, *cuts]].T, strict=True
        ):
            links = torch.full_like(chunk, NO_LINK)
            written_by, earlier = (
                self._trail(cache) if cache.get_seq_length() else (None, ids[:, :0])
            )
            if written_by is not None and starts_with_tag.any():
                log_probs = self.linker(written_by[:, -1:], chunk[:, :1], earlier, context)
                links[:, 0] = log_probs[:, 0].argmax(1).where(starts_with_tag, NO_LINK)
            states.append(self._decode(chunk, torch.cat([earlier, links], 1), context, cache))
            kept = states[-1][:, None].float(), links[:, None, :, None].float()
            trail.update(*kept, len(self.decoder_layers))
        return torch.cat(states, 1)

    def _trail(self, cache: EncoderDecoderCache) -> tuple[Tensor, Tensor]:
        kept = cache.self_attention_cache.layers[len(self.decoder_layers)]
        return kept.keys[:, 0].to(self.dtype), kept.values[:, 0, :, 0].long()

    def link(self, sketches: Tensor, context: CmetEncoderOutput) -> Tensor:
        """The entity of each tag of finished sketches, as the decoder was told while writing."""
        cache = new_cache()
        start = torch.full_like(sketches[:, :1], self.config.decoder_start_token_id)
        self._decode_linking(torch.cat([start, sketches], 1), context, cache)
        return self._trail(cache)[1][:, 1:]

    @torch.no_grad()
    def generate(
        self,
        input_ids: Tensor,
        attention_mask: Tensor,
        turns: CmetTurns | None = None,
        generation_config: GenerationConfig | None = None,
        logits_processor: LogitsProcessors | None = None,
        streamer: Any = None,
        **kwargs: Any,
    ) -> Any:
        """Write a sketch, with beams or sampling as asked, and fill its tags."""
        turns = require_turns(turns, kwargs)
        options = self._generation_options(generation_config, kwargs)
        context = self._context(input_ids, attention_mask, kwargs)
        kwargs = {key: v for key, v in kwargs.items() if not key.startswith(("input_", "memory_"))}
        output = self._write(
            options,
            logits_processor,
            [turns.guard(context)],
            encoder_outputs=CmetEncoderOutput(**context),  # beam search expands this one in place
            attention_mask=attention_mask,
            **kwargs,
        )
        per_item = len(output.sketches) // len(input_ids)
        context = CmetEncoderOutput(
            **{k: v.repeat_interleave(per_item, 0) for k, v in context.items()}
        )
        links = self.link(output.sketches, context).tolist()
        written = until_end(output.sketches, self.config.eos_token_id)
        replies = [turns.reply(n // per_item, ids, links[n]) for n, ids in enumerate(written)]
        return self._output(replies, options, streamer, **output)
