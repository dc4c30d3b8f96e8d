"""Perplexity and the closing of brackets, from a model's logits over a stream of words."""

import math
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logsumexp

from data_prep.dyck.language import END
from data_prep.dyck.sampler import pairs, task_lengths, word_ends, word_lengths
from data_prep.dyck.variants import Variant
from replication.intervals import proportion


def after_end(symbols: np.ndarray) -> np.ndarray:
    """The inputs from which every symbol is predicted, the first included."""
    return np.concatenate([[END], symbols[:-1]]).astype(np.int32)


def symbol_losses(logits: np.ndarray, symbols: np.ndarray) -> np.ndarray:
    chosen = np.take_along_axis(logits, symbols[..., None], axis=-1)[..., 0]
    losses: np.ndarray = (logsumexp(logits, axis=-1) - chosen).astype(float)
    return losses


def describe_words(language: Variant, symbols: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "length": word_lengths(symbols),
            "task_length": task_lengths(symbols, language.base.n),
            "oracle_loss": -language.log_probabilities(symbols),
        }
    )


def predict_words(language: Variant, symbols: np.ndarray, logits: np.ndarray) -> pd.DataFrame:
    """`logits[i]` predicts `symbols[i]`. A word's loss is in nats, its end symbol included."""
    words, ends = describe_words(language, symbols), word_ends(symbols)
    words["loss"] = np.add.reduceat(symbol_losses(logits, symbols), ends - words["length"])
    words["last_bracket"] = symbols[ends - 1]
    words["predicted"] = logits[ends - 1].argmax(axis=1)
    words["correct"] = words["predicted"] == words["last_bracket"]
    return words


def _perplexity(words: pd.DataFrame, loss: str) -> float:
    return math.exp(words[loss].sum() / (words["length"] + 1).sum())


def language_statistics(language: Variant, words: pd.DataFrame) -> dict[str, Any]:
    return {
        "words": len(words),
        "mean_length": float(words["length"].mean()),
        "mean_task_length": float(words["task_length"].mean()),
        "oracle_perplexity": _perplexity(words, "oracle_loss"),
        "baseline_perplexity": language.base.baseline_perplexity if language.is_papers else None,
    }


def score(language: Variant, words: pd.DataFrame) -> dict[str, Any]:
    last_bracket = proportion(words["correct"])
    return language_statistics(language, words) | {
        "perplexity": _perplexity(words, "loss"),
        "last_bracket_accuracy": last_bracket["accuracy"],
        "last_bracket": last_bracket,
    }


def score_closing(language: Variant, symbols: np.ndarray, logits: np.ndarray) -> dict[str, Any]:
    """Every closing bracket, where the model chooses among the closing brackets alone."""
    first = language.base.n + 1
    closing, distances, depths = pairs(symbols, language.base.n)
    correct = pd.Series(logits[closing, first:].argmax(axis=1) + first == symbols[closing])

    def by(name: str, values: np.ndarray) -> list[dict[str, int]]:
        groups = correct.groupby(values).agg(n="size", correct="sum").rename_axis(name)
        return list(groups.reset_index().to_dict("records"))

    return proportion(correct) | {
        "baseline": max(language.type_probabilities),
        "by_distance": by("distance", distances),
        "by_depth": by("depth", depths),
    }
