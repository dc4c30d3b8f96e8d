"""Formal languages other than Dyck, each given by the probability of every next symbol.

A word is some opening symbols and then their partners. After each opening symbol another follows
with probability 2p, so the mean length is that of a Dyck word.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Protocol

END = ""


class Grammar(Protocol):
    """A user's class has these too, and is called with n and p."""

    opening: Sequence[str]
    closing: Sequence[str]
    crossing: bool  # whether a closing symbol's partner is the earliest open one, not the latest

    def next_symbols(self, word: Sequence[str]) -> Mapping[str, float]: ...


class Mirror:
    """Nested dependencies, as in German: a1 a2 a3 b3 b2 b1."""

    crossing = False

    def __init__(self, n: int, p: float) -> None:
        self.opening: Sequence[str] = [f"a{kind + 1}" if n > 1 else "a" for kind in range(n)]
        self.closing: Sequence[str] = [name.replace("a", "b") for name in self.opening]
        self._partners, self._more = dict(zip(self.opening, self.closing, strict=True)), 2 * p

    def next_symbols(self, word: Sequence[str]) -> Mapping[str, float]:
        if not word:
            return dict.fromkeys(self.opening, 1 / len(self.opening))
        opened = [symbol for symbol in word if symbol in self._partners]
        closed = len(word) - len(opened)
        if closed == len(opened):
            return {END: 1.0}
        due = self._partners[opened[closed if self.crossing else -1 - closed]]
        if closed:
            return {due: 1.0}
        return dict.fromkeys(self.opening, self._more / len(self.opening)) | {due: 1 - self._more}


class Copy(Mirror):
    """Crossing dependencies, as in Dutch: a1 a2 a3 b1 b2 b3."""

    crossing = True


GRAMMARS: dict[str, Callable[[int, float], Grammar]] = {
    "anbn": lambda n, p: Mirror(1, p),
    "mirror": Mirror,
    "copy": Copy,
}
