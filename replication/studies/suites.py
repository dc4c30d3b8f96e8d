"""Giving a study's suites to a run's model, and to each of its checkpoints."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

import pandas as pd

from data_prep.cli import WARNING, note
from data_prep.files import content_digest
from replication import __version__
from replication.loading.opening import open_model
from replication.loading.saved import SavedRun
from replication.runs import suite_scores
from replication.runs.folder import MODEL, folder_name
from replication.runs.run import Run
from replication.score.accuracy import constant_on, part_name, parts_by
from replication.score.gathering import Inputs, ItemOptions, choose, read_inputs
from replication.score.judging import NO_PAIR
from replication.score.scorer import ModelOptions
from replication.score.scores import Scores
from replication.score.scoring import score_and_save
from replication.studies.study_file import Study


class Suites:
    def __init__(self, study: Study, out: Path, device: str) -> None:
        self.out, self.model_options = out, ModelOptions(device)
        self.options = study.of_items
        self.whole = self.for_curves = self._read(study, self.options)
        if study.curve_sample:
            self.for_curves = self._read(study, replace(self.options, sample=study.curve_sample))
        self.with_effects: dict[Run, Scores] = {}

    def _read(self, study: Study, options: ItemOptions) -> Inputs:
        """Read a study's suites. Each part that `by` names becomes a suite of its own."""
        inputs = read_inputs(study.suites, (), options, self.out)
        if options.by:
            parts = zip(inputs.items, parts_by(inputs.items, options.by), strict=True)
            inputs.items = [
                one._replace(group=f"{one.group} ({part_name(own)})") for one, own in parts
            ]
        return inputs

    def answers(self, run: Run, warned: Sequence[str]) -> pd.DataFrame:
        """Return a run's answer to each pair. They are stored in its folder for next time."""
        asked = f"{self._digest} {content_digest(run.folder / MODEL)[:12]}"
        if (table := self._stored(run, asked)) is None:
            table = self._scored(run).assign(asked=asked)
            table["of_rows"] = len(table)
            suite_scores.save(run.folder, table)
        elif any(item.name for item in self.whole.items):  # effects need each word's surprisal
            self._score_own_model(run)
        for text in "\n".join(table["warnings"].iloc[:1]).splitlines():
            if text not in warned:
                note(WARNING + text)
        return table

    @cached_property
    def _digest(self) -> str:
        corpus = map(content_digest, self.whole.corpus_files)
        return folder_name(__version__, self.whole.items, len(self.for_curves.items), *corpus)

    def _stored(self, run: Run, asked: str) -> pd.DataFrame | None:
        """Load a run's stored answers, if they are to these very items."""
        if (stored := suite_scores.load(run.folder)) is None or "asked" not in stored:
            return None
        own = stored[stored["asked"] == asked].reset_index(drop=True)
        # Another study may have replaced some of them.
        return own if len(own) and len(own) == own["of_rows"][0] else None

    def _score_own_model(self, run: Run) -> Scores:
        scores = score_and_save(
            open_model(run, self.model_options), self.whole, self.options, self.out
        )
        if scores.designs:
            self.with_effects[run] = scores
        return scores

    def _scored(self, run: Run) -> pd.DataFrame:
        scores = self._score_own_model(run)
        own = _pairs(scores, suite_scores.OWN_MODEL)
        table = pd.concat([own, *self._on_the_way(run)], ignore_index=True)
        return table.assign(warnings="\n".join(scores.summary["warnings"]))

    def _on_the_way(self, run: Run) -> Iterator[pd.DataFrame]:
        """Score each of a run's checkpoints, with one model so that items are read once."""
        if not run.checkpoints:
            return
        scorer = SavedRun.of(run.at_checkpoint(min(run.checkpoints)), self.model_options)
        chosen = choose(scorer, self.for_curves, self.options, self.out)
        for words in run.checkpoints if chosen.items else ():
            run.at_checkpoint(words).restore(scorer.forward.model)
            yield _pairs(Scores(scorer, chosen.items, chosen.seen, chosen.left_out), words)


def _pairs(scores: Scores, words_seen: int) -> pd.DataFrame:
    pairs = scores.answers[scores.answers["unscorable"] != NO_PAIR]
    texts = (pairs["good"] + "\t" + pairs["bad"]).groupby(pairs["group"])
    constants = {suite: constant_on(own) for suite, own in pairs.groupby("group")}
    return pd.DataFrame(
        {"suite": pairs["group"], "words_seen": words_seen}
        | {"correct": pairs["correct"].to_numpy(bool, na_value=False)}
        | {"unscorable": pairs["unscorable"] != "", "left_out": scores.left_out}
        | {"pairs": texts.transform(_digest), "unit": pd.factorize(pairs["unit"])[0]}
        | {"constant_answer": pairs["group"].map(constants).astype(float)}
    )


def _digest(texts: pd.Series) -> str:
    """Digest the pairs that a run answered, in order."""
    return hashlib.sha256("\n".join(texts).encode()).hexdigest()[:12]
