"""Sequences laid out without padding: all first tokens, then all second tokens, and so on."""

import numpy as np


class Packing:
    """For lengths in falling order. Lengths 3 and 1 pack as a0 b0 a1 a2.

    A state array has a row for each sequence's starting state, then a row for each token.
    The `members` of a stack each have sequences of these lengths, and lie one after another.
    """

    def __init__(self, lengths: np.ndarray, from_zero: bool = True, members: int = 1) -> None:
        self.lengths, self.from_zero = lengths, from_zero
        self.sequences, self.tokens = members * len(lengths), members * int(lengths.sum())
        real = np.arange(lengths[0])[:, None] < lengths
        self.times, rows = np.nonzero(real)
        firsts = np.arange(0, self.sequences, len(lengths))[:, None]
        self.rows = (firsts + rows).astype(np.int32).ravel()
        sizes = np.tile(real.sum(axis=1), members)
        self.starts = np.cumsum(sizes) - sizes
        after = self.starts.reshape(members, -1) + self.sequences
        self.last_tokens = (after[:, lengths - 1] - self.sequences + rows[: len(lengths)]).ravel()
        before = np.hstack([firsts, after[:, :-1]])
        # For each step: its size, its first token, and its first row of the state before and after.
        self.steps = np.stack([sizes, self.starts, before.ravel(), after.ravel()], 1)


def length_groups(lengths: np.ndarray, tokens: int) -> list[np.ndarray]:
    """Row numbers, longest first, in even groups of at most about this many tokens."""
    order = np.argsort(-lengths, kind="stable")
    total = np.cumsum(lengths[order])
    shares = np.linspace(0, total[-1], -(-total[-1] // tokens) + 1)[1:-1]
    return [group for group in np.split(order, np.searchsorted(total, shares)) if len(group)]
