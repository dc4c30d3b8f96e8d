"""A run's states over one text, and the figure of some of them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from data_prep.errors import InputError
from data_prep.items.item import Item, Text, checked
from replication.analysis import plotting
from replication.analysis.experiment import Display
from replication.score.saved import SavedRun
from replication.score.scorer import Unreadable

if TYPE_CHECKING:
    from replication.probe.network import Inside


def inside_of(scorer: SavedRun) -> "Inside":
    if getattr(scorer.run.settings, "pads_left", False):
        raise InputError(
            f"{scorer.run.folder}: the CNN and --original classifiers read padding, so they have "
            "no state for each word"
        )
    model = scorer.model
    from replication.probe.network import Inside

    return Inside(model, scorer.start_state)


def states_over(scorer: SavedRun, inside: "Inside", typed: str) -> pd.DataFrame:
    """A row for each word and layer, and a column for each unit."""
    text = checked(Item("--text", "", Text.typed(typed))).good
    try:
        tokens = list(scorer.tokens(text))
    except Unreadable as error:
        raise InputError(f"--text: {error}") from None
    pieces, count = iter(text.words), len(tokens)
    words = ["".join(next(pieces) for _ in range(token.words)) for token in tokens]
    ids = (*scorer.start, *(token.id for token in tokens))
    layers = inside.states([ids], (np.zeros(count, int), len(scorer.start) + np.arange(count)))
    about = {"position": range(1, count + 1), "word": words, "read_as": [t.read_as for t in tokens]}
    tables = (
        pd.DataFrame({"layer": layer, **about}).join(pd.DataFrame(states).add_prefix("unit_"))
        for layer, states in enumerate(layers, 1)
    )
    return pd.concat(tables, ignore_index=True)


def draw(states: Sequence[pd.DataFrame], units: Sequence[dict[str, Any]]) -> Display:
    figure, panels = plotting.canvas(
        len(states), height=0.6 + 2.4 * len(states), squeeze=False, sharey=True
    )
    for (axes,), table in zip(panels, states, strict=True):
        for index, unit in enumerate(units):
            rows, name = table[table["layer"] == unit["layer"]], f"unit_{unit['unit']}"
            label = f"layer {unit['layer']}, unit {unit['unit']}"
            axes.plot(
                rows["position"], rows[name], "o-", c=plotting.colour(index), ms=3, label=label
            )
        tilt = {"rotation": 35, "ha": "right"} if rows["word"].str.len().max() > 2 else {}
        axes.set_xticks(rows["position"], rows["word"], **tilt)
        axes.set_ylabel("activation after the word")
    plotting.legend_above(figure, panels[:, 0])
    return Display(pd.concat(table.assign(text=k) for k, table in enumerate(states, 1)), figure)
