"""Accuracy by attractors, with its baselines, and the errors that a model is surest of."""

from typing import Any

import numpy as np
import pandas as pd

from data_prep.agreement.cases import NO_NOUN, UNKNOWN, attractor_positions
from data_prep.agreement.splits import Split
from data_prep.agreement.store import Store
from replication.intervals import proportion

WORST_KEPT = 20
BASELINES = ("majority", "last_noun")


def describe_cases(store: Store, split: Split) -> pd.DataFrame:
    """A row for each test case, with whether each baseline gets it right."""
    cases = store.cases[split.test]
    majority = store.cases["plural"][split.train].mean() > 0.5
    last_noun = np.where(cases["last_noun_plural"] == NO_NOUN, majority, cases["last_noun_plural"])
    return pd.DataFrame(
        {
            "case": split.test,
            "sentence": cases["sentence"],
            "plural": cases["plural"] == 1,
            "attractors": cases["attractors"],
            "nouns_between": cases["nouns_between"],
            "distance": np.where(
                cases["subject"] == UNKNOWN, UNKNOWN, cases["verb"] - cases["subject"]
            ),
            "majority_correct": cases["plural"] == majority,
            "last_noun_correct": cases["plural"] == last_noun,
        }
    )


def score(predictions: pd.DataFrame, column: str = "correct") -> dict[str, Any]:
    def of(rows: pd.DataFrame) -> dict[str, Any]:
        baselines: dict[str, Any] = {
            name: float(rows[f"{name}_correct"].mean()) for name in BASELINES
        }
        if (rows["attractors"] == UNKNOWN).any():
            baselines["last_noun"] = None  # numpred files do not say which words are nouns
        return proportion(rows[column]) | {"baselines": baselines}

    groups = predictions[predictions["attractors"] != UNKNOWN].groupby("attractors")
    return of(predictions) | {"by_attractors": [{"attractors": k} | of(rows) for k, rows in groups]}


def validation_accuracy(correct: np.ndarray, attractors: np.ndarray) -> dict[str, float]:
    """TensorBoard's tags and their values."""
    return {"validation_accuracy/all": float(correct.mean())} | {
        f"validation_accuracy/attractors_{count:02}": float(correct[attractors == count].mean())
        for count in np.unique(attractors[attractors != UNKNOWN])
    }


def worst_errors(store: Store, predictions: pd.DataFrame) -> list[dict[str, Any]]:
    wrong = predictions[~predictions["correct"] & (predictions["attractors"] != UNKNOWN)]
    wrong = wrong.assign(confidence=(wrong["probability_plural"] - wrong["plural"]).abs())
    surest = wrong.sort_values("confidence", ascending=False, kind="stable")
    # Half of them have attractors: those without are mostly the parser's mistakes.
    chosen = surest.groupby(surest["attractors"] > 0).head(WORST_KEPT // 2)
    errors = []
    for row, confidence in zip(chosen["case"], chosen["confidence"], strict=True):
        case = store.cases[row]
        words, tags = store.sentence(case["sentence"])
        subject, verb = int(case["subject"]), int(case["verb"])
        errors.append(
            {"words": words, "subject": subject, "verb": verb, "plural": bool(case["plural"])}
            | {"attractors": attractor_positions(tags, subject, verb), "confidence": confidence}
        )
    return errors
