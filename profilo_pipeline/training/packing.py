"""A batch as one row of tokens: no padding, and a start that several sequences share is there only once.

In a causal model a token's state depends only on the tokens before it, so sharing changes no result. It saves the
system message in SFT, and the whole prompt of each pair in DPO.
"""

from collections import defaultdict
from dataclasses import dataclass

import torch

# Smaller blocks skip more of the masked half of the attention; larger ones multiply faster.
QUERIES_IN_A_BLOCK = 64


@dataclass(frozen=True)
class AttentionPlan:
    """Consecutive blocks of queries, each with the keys that it may see."""

    keys: torch.Tensor  # rows, block after block
    masks: list[torch.Tensor]  # to add to a block's scores: queries by keys


class Pack:
    def __init__(self, sequences: list[list[int]]) -> None:
        self.tokens: list[int] = []
        self.positions: list[int] = []
        self.paths: list[list[int]] = []  # for each sequence, the row of each of its tokens
        self._owners: list[int] = []  # for each row, the first sequence that has it
        row_after: dict[tuple[int, int], int] = {}
        for owner, sequence in enumerate(sequences):
            path, row = [], -1
            for position, token in enumerate(sequence):
                row = row_after.setdefault((row, token), len(self.tokens))
                if row == len(self.tokens):
                    self.tokens.append(token)
                    self.positions.append(position)
                    self._owners.append(owner)
                path.append(row)
            self.paths.append(path)

    def attention(self, rows: list[int], heads_a_key: int) -> AttentionPlan:
        """For the queries at `rows`, ascending. Heads that share a key head count as further queries."""
        positions_by_owner = defaultdict(list)
        for row in rows:
            positions_by_owner[self._owners[row]].append(self.positions[row])
        keys, masks = [], []
        for owner, positions in positions_by_owner.items():
            for block in torch.tensor(positions).tensor_split(-(-len(positions) // QUERIES_IN_A_BLOCK)):
                seen = int(block[-1]) + 1
                keys += self.paths[owner][:seen]
                later = torch.arange(seen) > block.repeat_interleave(heads_a_key)[:, None]
                masks.append(torch.where(later, -torch.inf, 0.0))
        return AttentionPlan(torch.tensor(keys), masks)
