"""A probe's results are kept as a run, so that the report finds them."""

from dataclasses import dataclass
from typing import Any

from replication.runs.folder import Run
from replication.runs.task import Task

TARGETS = {
    "number": "the subject's number",
    "depth": "the depth",
    "top-bracket": "the innermost open bracket",
}


@dataclass(frozen=True, kw_only=True)
class ProbeSettings(Task):
    kind = "probe"
    is_seeded = False

    run: str = ""  # the hash of the run that is probed
    target: str = ""
    corpus: str = ""
    items: int = 0
    ablate: bool = False

    @property
    def corpus_id(self) -> str:
        return self.corpus

    def headline(self) -> dict[str, Any]:
        return {"target": f"_{self.target}"}

    def unpublished_columns(self) -> list[str]:
        return ["row", "time", "label", "distance", "hard", "layer"]

    def describe(self) -> str:
        return f"probe for {TARGETS[self.target]}"

    def main_scores(self, run: Run) -> dict[str, float]:
        return {key: run.metrics[key] for key in ("accuracy", "control_accuracy")}
