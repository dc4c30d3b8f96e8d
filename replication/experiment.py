"""An experiment is data: a name, its runs, and its figure or table."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import pandas as pd

from replication.results import Results
from replication.scales import Plan
from replication.settings import Settings


@dataclass
class Exhibit:
    numbers: pd.DataFrame  # all that is shown, unrounded
    figure: Any = None
    table: pd.DataFrame | None = None  # of text, as it is to be printed
    note: str = ""
    source: str = ""  # if the scale and corpus are not what made it


@dataclass(frozen=True)
class Experiment:
    name: str
    title: str
    runs: Callable[[Plan], Iterable[Settings]]
    show: Callable[[Results], Exhibit]  # called only if at least one of the runs is finished
    departure: str = ""
    in_paper: bool = True
    found: Callable[[Results], Iterable[Settings]] = lambda results: ()  # runs that no sweep plans
    command: str = ""  # if not `reproduce`
