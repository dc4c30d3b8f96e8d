"""A linear probe beside its two controls: shuffled labels, and an untrained network."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import log_softmax

from data_prep.errors import InputError
from replication.analysis.estimates import ratio
from replication.probe.examples import Examples
from replication.probe.network import Inside

FEWEST_SHOWN = 30  # places at one distance
_PENALTY = 1e-3  # on squared weights; fixed beforehand, and never tuned
_COLUMNS = ["row", "time", "label", "distance", "hard"]
_SCORES = ["accuracy", "control_accuracy", "untrained_accuracy"]


class Probe(NamedTuple):
    mean: np.ndarray
    spread: np.ndarray
    weights: np.ndarray  # [units and a bias, classes]

    @classmethod
    def fitted(cls, states: np.ndarray, labels: np.ndarray) -> "Probe":
        """Logistic regression on standardised states."""
        unfitted = cls(states.mean(axis=0), states.std(axis=0) + 1e-6, np.empty(0))
        x, truth = unfitted.features(states), np.eye(labels.max() + 1, dtype=np.float32)[labels]

        def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
            logs = log_softmax(x @ flat.reshape(x.shape[1], -1).astype(np.float32), axis=1)
            gradient = (x.T @ (np.exp(logs) - truth)).ravel() / len(x) + _PENALTY * flat
            return -(logs * truth).sum(dtype=float) / len(x) + _PENALTY * flat @ flat / 2, gradient

        start = np.zeros(x.shape[1] * truth.shape[1])
        best = minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 200})
        return unfitted._replace(weights=best.x.reshape(x.shape[1], -1))

    def features(self, states: np.ndarray) -> np.ndarray:
        return np.pad((states - self.mean) / self.spread, ((0, 0), (0, 1)), constant_values=1)

    def predict(self, states: np.ndarray) -> np.ndarray:
        return np.asarray((self.features(states) @ self.weights).argmax(axis=1))


def _score(rows: pd.DataFrame) -> dict[str, Any]:
    right = ratio(rows["accuracy"].to_numpy(), np.ones(1), rows["row"].to_numpy(), None)
    low, high = right.interval
    return {"n": len(rows), **rows[_SCORES].mean().to_dict(), "low": low, "high": high}


def probe(
    inside: Inside, validation: Examples, test: Examples
) -> tuple[dict[str, Any], pd.DataFrame]:
    """Its scores, whose headline is the last layer's, and a row for each layer and test place."""
    fit, scored = (pd.DataFrame(own.labelled, columns=_COLUMNS) for own in (validation, test))
    if fit["label"].nunique() < 2 or scored.empty:
        raise InputError("the validation items have only one label, so there is nothing to probe")
    labels = fit["label"].to_numpy()

    def states(network: Inside) -> list[tuple[np.ndarray, ...]]:
        sides = (
            network.states(own.inputs, (table["row"].to_numpy(), table["time"].to_numpy()))
            for own, table in ((validation, fit), (test, scored))
        )
        return list(zip(*sides, strict=True))

    tables, units = [], []
    shuffled = np.random.default_rng(0).permutation(labels)
    layers = zip(states(inside), states(inside.untrained()), strict=True)
    for layer, (trained, untrained) in enumerate(layers, 1):
        trials = ((trained, labels), (trained, shuffled), (untrained, labels))
        probes = [(Probe.fitted(pair[0], wanted), pair[1]) for pair, wanted in trials]
        right = [fitted.predict(held_out) == scored["label"] for fitted, held_out in probes]
        tables.append(scored.assign(layer=layer, **dict(zip(_SCORES, right, strict=True))))
        weights = np.linalg.norm(probes[0][0].weights[:-1], axis=1).tolist()
        units += [{"layer": layer, "unit": k, "probe_weight": w} for k, w in enumerate(weights)]
    table, last = pd.concat(tables, ignore_index=True), tables[-1]
    by_distance = [
        {"layer": int(layer), "distance": int(distance), **_score(rows)}
        for (layer, distance), rows in table.groupby(["layer", "distance"])
        if len(rows) >= FEWEST_SHOWN or not distance
    ]
    return _score(last) | {
        "hard": _score(last[last["hard"]]) if last["hard"].any() else None,
        "by_layer": [{"layer": layer, **_score(rows)} for layer, rows in enumerate(tables, 1)],
        "by_distance": by_distance,
        "units": sorted(units, key=lambda unit: -unit["probe_weight"])[:10],
    }, table
