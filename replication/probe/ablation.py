"""Silencing each unit in turn, after Lakretz et al. (2019)."""

from typing import Any

import numpy as np
from scipy.special import log_softmax
from tqdm import tqdm

from data_prep.errors import InputError
from replication.analysis.intervals import proportion
from replication.probe.examples import Examples
from replication.probe.network import Inside, Unit

REPORTED = 10  # units


def _answers(inside: Inside, examples: Examples, silenced: Unit | None) -> dict[str, Any]:
    questions = np.array(examples.questions)
    states = inside.states(examples.inputs, (questions[:, 0], questions[:, 1]), silenced)[-1]
    logs = log_softmax(inside.logits(states, questions[:, 2:]), axis=1)
    return proportion(logs[:, 0] > logs[:, 1:].max(axis=1)) | {"loss": float(-logs[:, 0].mean())}


def ablate(inside: Inside, validation: Examples, test: Examples, asked: str) -> dict[str, Any]:
    """Units are ranked on validation data, and only the first few are scored on test data."""
    if not (validation.questions and test.questions):
        raise InputError(f"--ablate needs {asked}, and the validation or test items have none")
    every = [(layer, unit) for layer, size in enumerate(inside.sizes) for unit in range(size)]
    steps = tqdm(every, "silencing units", leave=False, delay=1)
    losses = {unit: _answers(inside, validation, unit)["loss"] for unit in steps}
    units = []
    for rank, unit in enumerate(sorted(every, key=lambda unit: -losses[unit])):
        tested = _answers(inside, test, unit) if rank < REPORTED else {}
        units.append(
            {"layer": unit[0] + 1, "unit": unit[1], "validation_loss": losses[unit]}
            | {f"test_{key}": tested[key] for key in ("loss", "accuracy", "interval") if tested}
        )
    return {"intact": _answers(inside, test, None), "units": units}
