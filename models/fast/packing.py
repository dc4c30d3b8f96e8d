"""Sequences laid out without padding: all first tokens, then all second tokens, and so on."""

import numpy as np


class Packing:
    """For lengths in falling order. Lengths 3 and 1 pack as a0 b0 a1 a2.

    A state array has a row for each sequence's starting state, then a row for each token.
    """

    def __init__(self, lengths: np.ndarray, from_zero: bool = True) -> None:
        self.sequences, self.tokens, self.from_zero = len(lengths), int(lengths.sum()), from_zero
        self.lengths = lengths
        real = np.arange(lengths[0])[:, None] < lengths
        self.times, self.rows = np.nonzero(real)
        sizes = real.sum(axis=1)
        self.starts = np.cumsum(sizes) - sizes
        self.last_tokens = self.starts[lengths - 1] + np.arange(self.sequences)
        after = self.starts + self.sequences
        before = np.concatenate([[0], after[:-1]])
        # For each step: its size, its first token, and its first row of the state before and after.
        self.steps = np.stack([sizes, self.starts, before, after], 1)
        # A zero starting state adds nothing to any product, so those tokens are left out.
        self.with_past = slice(self.sequences if from_zero else 0, self.tokens)
        self.pasts: slice | np.ndarray = self.with_past
        if lengths[0] != lengths[-1]:
            self.pasts = (before[self.times] + self.rows)[self.with_past].astype(np.int32)


def length_groups(lengths: np.ndarray, tokens: int) -> list[np.ndarray]:
    """Row numbers, longest first, in even groups of at most about this many tokens."""
    order = np.argsort(-lengths, kind="stable")
    total = np.cumsum(lengths[order])
    shares = np.linspace(0, total[-1], -(-total[-1] // tokens) + 1)[1:-1]
    return [group for group in np.split(order, np.searchsorted(total, shares)) if len(group)]
