"""Perplexity and the last-bracket task, from a model's logits over a stream of words."""

import math
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import logsumexp

from data_prep.dyck.language import END, Dyck
from data_prep.dyck.sampler import task_lengths, word_ends, word_lengths
from replication.intervals import proportion


def after_end(symbols: np.ndarray) -> np.ndarray:
    """The inputs from which every symbol is predicted, the first included."""
    return np.concatenate([[END], symbols[:-1]]).astype(np.int32)


def symbol_losses(logits: np.ndarray, symbols: np.ndarray) -> np.ndarray:
    chosen = np.take_along_axis(logits, symbols[..., None], axis=-1)[..., 0]
    losses: np.ndarray = (logsumexp(logits, axis=-1) - chosen).astype(float)
    return losses


def describe_words(language: Dyck, symbols: np.ndarray) -> pd.DataFrame:
    lengths = word_lengths(symbols)
    return pd.DataFrame(
        {
            "length": lengths,
            "task_length": task_lengths(symbols, language.n),
            "oracle_loss": -language.log_probability(lengths),
        }
    )


def predict_words(language: Dyck, symbols: np.ndarray, logits: np.ndarray) -> pd.DataFrame:
    """`logits[i]` predicts `symbols[i]`. A word's loss is in nats, its end symbol included."""
    words, ends = describe_words(language, symbols), word_ends(symbols)
    words["loss"] = np.add.reduceat(symbol_losses(logits, symbols), ends - words["length"])
    words["last_bracket"] = symbols[ends - 1]
    words["predicted"] = logits[ends - 1].argmax(axis=1)
    words["correct"] = words["predicted"] == words["last_bracket"]
    return words


def language_statistics(language: Dyck, words: pd.DataFrame) -> dict[str, Any]:
    return {
        "words": len(words),
        "mean_length": float(words["length"].mean()),
        "mean_task_length": float(words["task_length"].mean()),
        "oracle_perplexity": language.oracle_perplexity(words["length"].to_numpy()),
        "baseline_perplexity": language.baseline_perplexity,
    }


def score(language: Dyck, words: pd.DataFrame) -> dict[str, Any]:
    last_bracket = proportion(words["correct"])
    return language_statistics(language, words) | {
        "perplexity": math.exp(words["loss"].sum() / (words["length"] + 1).sum()),
        "last_bracket_accuracy": last_bracket["accuracy"],
        "last_bracket": last_bracket,
    }
