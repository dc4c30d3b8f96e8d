"""What a probe is asked about, and what a silenced network is tested on, for each task."""

from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from data_prep.agreement.splits import thin
from data_prep.dyck.sampler import word_ends
from data_prep.errors import InputError
from data_prep.items.corpus import corpus_items
from replication.agreement.sentences import attractors_in, store_beside
from replication.score.agreement import AgreementLanguageModel
from replication.score.scorer import Ids

DISTANT = 8  # brackets
DEEPEST = 8  # depths from here up are one class


@dataclass
class Examples:
    inputs: list[Ids] = field(default_factory=list)
    # For a probe: row, time, label, distance, and whether that place is a hard one.
    labelled: list[tuple[int, int, int, int, bool]] = field(default_factory=list)
    # For silencing: row, time, and the ids to choose among, the right one first.
    questions: list[tuple[int, ...]] = field(default_factory=list)


class Subject(Protocol):
    targets: tuple[str, ...]
    words: dict[str, str]  # for the results: distance_means, hard_means and asked

    def examples(self, stream: str, target: str, items: int) -> Examples:
        """Of "validation" or "test"."""


class Verbs:
    targets: tuple[str, ...] = ("number",)

    def __init__(self, scorer: Any) -> None:
        self.scorer, self.store = scorer, store_beside(scorer.run)
        self.words = {
            "distance_means": "words since the subject",
            "asked": "verbs with an attractor",
        }
        self.words["hard_means"] = "after an attractor"
        if self.store.summary["unparsed_cases"]:
            raise InputError("a probe needs to know the subject, which numpred files do not mark")

    def examples(self, stream: str, target: str, items: int) -> Examples:
        """Up to `items` cases of any kind for the probe, and as many with an attractor to ask."""
        store, scorer, found = self.store, self.scorer, Examples()
        chosen = np.zeros(len(store.cases), bool)
        chosen[getattr(scorer.run.settings.split_cases(store), stream)] = True
        hashes, is_model = store.case_hashes(), isinstance(scorer, AgreementLanguageModel)
        probed = thin(hashes, chosen, items)
        asked = thin(hashes, chosen & (store.cases["attractors"] > 0), items)
        rows, start = np.union1d(probed, asked), scorer.start if is_model else ()
        kinds = zip(np.isin(rows, probed), np.isin(rows, asked), strict=True)
        cases = zip(rows, corpus_items(store, rows, is_model), kinds, strict=True)
        for number, (row, item, (is_probed, is_asked)) in enumerate(cases):
            *ids, verb = scorer.encode(item.good)[0]
            found.inputs.append((*start, *ids))
            subject, label = int(store.cases["subject"][row]), int(store.labels[row])
            first = min(
                attractors_in(store, list(item.good.tags), subject, len(ids)), default=len(ids)
            )
            for at in range(subject, len(ids)) if is_probed else ():
                found.labelled.append((number, len(start) + at, label, at - subject, at >= first))
            if item.bad:
                choices = [verb, scorer.encode(item.bad)[0][-1]]
            else:
                choices = [label, *(other for other in range(len(store.values)) if other != label)]
            if is_asked and choices[0] != choices[1]:
                found.questions.append((number, len(start) + len(ids) - 1, *choices))
        return found


class Brackets:
    """Each word is read by itself, as if another had just ended."""

    targets: tuple[str, ...] = ("top-bracket", "depth")

    def __init__(self, scorer: Any) -> None:
        self.settings, self.start = scorer.run.settings, scorer.start
        self.language = self.settings.test_language
        self.n = len(self.language.symbols) // 2
        self.targets = self.targets[self.n == 1 :]
        self.words = {"distance_means": "symbols since the innermost open bracket"}
        self.words["hard_means"] = f"over {DISTANT} symbols from that bracket"
        self.words["asked"] = f"brackets over {DISTANT} from their partner"

    def examples(self, stream: str, target: str, items: int) -> Examples:
        s, n, found = self.settings, self.n, Examples()
        symbols = self.language.sample(min(items, s.test_words), s.data_seed, stream)
        closing, distances, _ = self.language.pairs(symbols)
        is_distant = np.isin(np.arange(len(symbols)), closing[distances > DISTANT])
        # With one type of bracket, what is left to know is whether the word may end.
        choices = range(n + 1, 2 * n + 1) if n > 1 else range(3)
        is_distant[1:] |= (n == 1) & is_distant[:-1] & (symbols[1:] == 0)
        cuts, offset = word_ends(symbols)[:-1] + 1, self.start[0]
        words = zip(np.split(symbols, cuts), np.split(is_distant, cuts), strict=True)
        for row, (word, distant) in enumerate(words):
            found.inputs.append((*self.start, *(word[:-1] + offset).tolist()))
            unclosed: list[int] = []
            for at, symbol in enumerate(word.tolist()):
                if distant[at]:
                    others = (offset + other for other in choices if other != symbol)
                    found.questions.append((row, at, offset + symbol, *others))
                unclosed = [*unclosed, at] if 0 < symbol <= n else unclosed[:-1]
                if symbol and (unclosed or target == "depth"):
                    label = min(len(unclosed), DEEPEST) if target == "depth" else word[unclosed[-1]]
                    distance = at - unclosed[-1] if unclosed else 0
                    found.labelled.append((row, at + 1, label, distance, distance > DISTANT))
        return found
