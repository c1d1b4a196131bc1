"""The context-aware memory generator (section 3.3), in time and memory linear in the rows.

M^mem lets an entity see its own row and the summary, and the summary see everything. Rows are
packed whole into blocks, so the mask is needed only within each block.
"""

import torch
from torch import Tensor, nn

from .configuration import CmetConfig
from .layers import EncoderLayer

PADDING_ROW = -1


class MemoryLayer(EncoderLayer):
    def __init__(self, config: CmetConfig) -> None:
        super().__init__(config)
        self.summaries = int(config.use_summary)
        self.use_mask = config.memory_mask

    def attend(self, states: Tensor, rows: Tensor) -> Tensor:
        """`states` is the summary, then the blocks end to end; `rows` is (batch, blocks, width)."""
        batch, blocks, width = rows.shape
        first = self.summaries
        keys, values = self.attention.project(states)
        is_real = visible(rows, first)[:, None, None]
        if not self.use_mask:
            return self.attention(states, keys, values, is_real)

        def by_block(projected: Tensor) -> Tensor:
            """-> (batch * blocks, heads, summary + width, head)"""
            cells = projected[:, :, first:].unflatten(2, (blocks, width))
            summary = projected[:, :, None, :first].expand(-1, -1, blocks, -1, -1)
            return torch.cat([summary, cells], 3).transpose(1, 2).flatten(0, 1)

        rows = rows.flatten(0, 1)
        mask = nn.functional.pad(rows[:, :, None] == rows[:, None, :], (first, 0), value=True)
        queries = states[:, first:].reshape(batch * blocks, width, -1)
        cells = self.attention(queries, by_block(keys), by_block(values), mask[:, None])
        cells = cells.reshape(batch, blocks * width, -1)
        if not first:
            return cells
        return torch.cat([self.attention(states[:, :first], keys, values, is_real), cells], 1)


class MemoryGenerator(nn.Module):
    def __init__(self, config: CmetConfig) -> None:
        super().__init__()
        self.summaries = int(config.use_summary)
        self.layers = nn.ModuleList(MemoryLayer(config) for _ in range(config.num_memory_layers))

    def forward(self, entities: Tensor, rows: Tensor, history: Tensor) -> tuple[Tensor, Tensor]:
        """E_K and its mask, from embedded entities (batch, blocks, width, hidden)."""
        states = torch.cat([history[:, : self.summaries], entities.flatten(1, 2)], 1)  # E_0
        for layer in self.layers:
            states = layer(states, rows)
        return states, visible(rows, self.summaries)


def visible(rows: Tensor, summaries: int) -> Tensor:
    return nn.functional.pad(rows.flatten(1) != PADDING_ROW, (summaries, 0), value=True)
