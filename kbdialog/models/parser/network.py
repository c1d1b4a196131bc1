"""The network: one pass of an encoder gives every decision of a frame."""

from typing import Any, NamedTuple

from torch import Tensor, nn

from .bert import Bert, Settings, rounded_up, unpack, without_autocast
from .layers import Heads, LinkBias, LinkEmbeddings, token_pairs
from .losses import frame_loss


class Output(NamedTuple):
    loss: Tensor | None
    logits: dict[str, Tensor]  # by decision


class Network(nn.Module):
    """`TableParserForDialogue` is this, with Transformers' ways of loading and saving."""

    output_class: Any = Output

    def add_layers(self, encoder: Settings) -> None:
        self.encoder = Bert(encoder)
        self.link_embeddings = LinkEmbeddings(self.encoder.width)
        self.link_biases = nn.ModuleList(
            LinkBias(layer.heads) for layer in self.encoder.encoder.layer
        )
        self.heads = Heads(self.encoder.width)

    def forward(
        self,
        input_ids: Tensor,  # (batch, token)
        position_ids: Tensor,
        slot_ids: Tensor,  # 0 in the message, and from 1 the header that a token belongs to
        attention_mask: Tensor,
        token_features: Tensor,  # (batch, word, feature), where a word is a token of the message
        links: Tensor,  # (batch, word, slot, kind)
        slot_features: Tensor,  # (batch, slot, feature)
        table_ids: Tensor,  # each slot's table, as a slot
        relations: Tensor,  # (batch, 1 + slot, 1 + slot)
        **labels: Tensor,
    ) -> Any:
        dtype = self.heads.word.weight.dtype
        token_features, links, slot_features = (
            each.to(dtype) for each in (token_features, links, slot_features)
        )
        members = nn.functional.one_hot(slot_ids, links.shape[2] + 1)[..., 1:].to(dtype)
        with without_autocast(links):
            added = self.link_embeddings(token_features, slot_features, links, members)
        states = self.encoder.embeddings(input_ids, position_ids, (slot_ids > 0).long(), added)
        pairs = token_pairs(relations, links, slot_ids, attention_mask)
        is_packed = rounded_up(attention_mask)
        states = states[is_packed]
        for layer, link_bias in zip(self.encoder.encoder.layer, self.link_biases, strict=True):
            states = layer(states, is_packed, link_bias(pairs))
        states = unpack(states, is_packed)

        is_word = ((slot_ids == 0) & attention_mask)[:, : links.shape[1]]
        words = states[:, : links.shape[1]]
        with without_autocast(links):
            slots = members.mT @ states / members.sum(1).clamp(min=1)[..., None]
            logits = self.heads(words, is_word, slots, slot_features, table_ids, links)
        return self.output_class(frame_loss(logits, labels) if labels else None, logits)
