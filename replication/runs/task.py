"""What shared code may ask of a task. `replication.registry` lists the tasks."""

from abc import ABC, abstractmethod
from collections.abc import Hashable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, NamedTuple

from data_prep.agreement.store import Store
from data_prep.errors import InputError
from data_prep.runtime import Device
from replication.runs.settings import Settings

if TYPE_CHECKING:
    import pandas as pd

    from replication.runs.folder import Run
    from replication.runs.training import Training


@dataclass(frozen=True)
class Machine:
    """What a run may use. Nothing here changes its result beyond rounding."""

    threads: int = 1
    device: str = "auto"
    worker: int = 0
    verbose: bool = False


@dataclass(frozen=True)
class Job:
    out: Path
    folder: Path
    machine: Machine = Machine()
    device: Device = Device("/device:CPU:0", False, "CPU")


@dataclass
class Outcome:
    metrics: dict[str, Any]
    predictions: "pd.DataFrame"
    model: Any = None
    documents: dict[str, Any] = field(default_factory=dict)  # JSON files, by name
    arrays: dict[str, Any] = field(default_factory=dict)  # NumPy files, by name
    made_by: dict[str, str] = field(default_factory=dict)  # joins run.json


class Measure(NamedTuple):
    """The sum of `above` over the sum of `below`, each with a value for every test item."""

    above: Any
    below: Any
    units: Any  # items of one unit, such as a sentence, are not independent
    in_nats: bool = False  # so that its exponential is shown


@dataclass(frozen=True, kw_only=True)
class Task(Settings, ABC):
    """A subclass is a task, and an instance is the settings of one of its runs."""

    reads_corpus: ClassVar[bool] = False
    takes_features: ClassVar[bool] = True  # whether a sweep with --feature includes it
    is_seeded: ClassVar[bool] = True  # whether another seed gives another result
    item_columns: ClassVar[tuple[str, ...]] = ()  # that describe its test items
    unit: ClassVar[str] = "examples"  # what its training data is counted in

    def training(self, job: Job) -> "Training":
        """Its data, network and trainer. It imports them inside, since that loads TensorFlow."""
        raise InputError(f"a run of the kind {self.kind} is not trained")

    def train(self, job: Job) -> Outcome:
        from replication.runs.training import train_to_the_end

        return train_to_the_end({self: job})[0]

    @property
    def stacks(self) -> bool:
        """Whether its seeds read the same batches, and gain from training side by side."""
        return False

    @abstractmethod
    def describe(self) -> str:
        """Its network and data in a few words."""

    @abstractmethod
    def main_scores(self, run: "Run") -> dict[str, float]:
        """For a list of runs."""

    @property
    def corpus_id(self) -> str:
        return ""

    def on_corpus(self, store: Store) -> "Task":
        """These settings for that corpus. One that cannot serve is refused."""
        return self

    def training_size(self, run: "Run") -> int:
        return int(run.metrics.get("training_examples", 0))

    def departures(self, run: "Run") -> list[str]:
        """A sentence for each way in which it falls short of its paper's network and training."""
        return []

    def upgraded(self, run: "Run", metrics: dict[str, Any]) -> dict[str, Any]:
        """Stored metrics as this release computes them."""
        return metrics

    def unpublished_columns(self) -> list[str]:
        """Of its predictions: those that no figure needs."""
        return []

    def test_set(self) -> Hashable:
        """Equal for two runs only if their predictions are about the same items, row by row."""
        return self

    def measures(self, run: "Run") -> dict[str, Measure]:
        """What runs are compared on, the main one first."""
        return {}

    def described_items(self, run: "Run") -> "pd.DataFrame":
        """Its predictions, with all else that is known of each test item."""
        return run.predictions

    def cost(self, corpus: dict[str, Any]) -> float:
        """A rough count of core-seconds, to order a sweep and estimate its time."""
        return 1.0

    def weight_count(self) -> int:
        """Of the recurrent or attention layers, to refuse what cannot fit in memory."""
        return 0
