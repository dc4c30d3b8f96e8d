"""Reading a run's files as this release would have written them.

No other module knows an old format. Nothing here changes a stored file.
"""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from pyarrow.parquet import ParquetFile

from data_prep.agreement.fingerprints import outside_the_test_set
from data_prep.agreement.vocabulary import Inputs, Vocabulary
from data_prep.cli import note
from data_prep.corpora.cases import MAX_WORDS
from data_prep.corpora.splits import is_test, sentence_hash, split
from data_prep.errors import InputError
from data_prep.text.notation import Notation
from replication.runs.folder import (
    HISTORY,
    METRICS,
    PREDICTIONS,
    RECORD,
    SENTENCES,
    VOCABULARY,
    read_json,
    unreadable,
)

if TYPE_CHECKING:
    from replication.runs.run import Run

_NNLM_CONFIG = "config.json"


def _is_first_nnlm_folder(folder: Path) -> bool:
    """Recognise a folder of `nnlm` in format 1, which had a config file and no record."""
    return (folder / _NNLM_CONFIG).exists() and not (folder / RECORD).exists()


def record(folder: Path) -> Any:
    if not _is_first_nnlm_folder(folder):
        return read_json(folder / RECORD)
    config = read_json(folder / _NNLM_CONFIG)
    try:
        settings = config["settings"] | {"text": "+".join(config["text"])}
        versions = {"format_version": config["format_version"], "results_version": 1}
    except (KeyError, TypeError) as error:
        raise unreadable(folder / _NNLM_CONFIG, f"it has no {error}") from None
    return versions | {"kind": "nnlm", "settings": settings, "corpus": None}


def predictions(folder: Path) -> pd.DataFrame:
    if _is_first_nnlm_folder(folder):
        return pd.DataFrame({"token": [], "loss": []})
    with ParquetFile(folder / PREDICTIONS) as file:  # three times as fast as pandas on a small one
        return file.read(use_threads=False).to_pandas()


def metrics(run: "Run") -> dict[str, Any]:
    stored: dict[str, Any] = read_json(run.folder / METRICS)
    settings = run.settings
    if settings.kind in ("dyck", "dyck-language"):
        stored.setdefault("training_examples", settings.train_words)
    if settings.kind == "dyck" and settings.bounds_training and "within_bound" not in stored:
        return stored | run.task.scores(run.predictions)
    if settings.kind == "agreement-lm":
        targeted = stored["verb_targeted"]
        counted_ties_wrong = targeted.get("unscorable") and targeted["n"] == stored["summing"]["n"]
        if counted_ties_wrong and "same_ids" in run.predictions:
            return stored | run.task.scores(run.predictions)
    return stored


def document(run: "Run", name: str) -> Any:
    if _is_first_nnlm_folder(run.folder) and name == VOCABULARY:
        return {"words": read_json(run.folder / _NNLM_CONFIG)["words"]}
    if _is_first_nnlm_folder(run.folder) and name == HISTORY:
        return read_json(run.folder / METRICS)["history"]
    stored = read_json(run.folder / name)
    if name == VOCABULARY and "tags" in stored and "padded_to" not in stored:
        return stored | _input_layout(run.settings) | _tag_shares(run, stored)
    if name == VOCABULARY and run.settings.kind == "lm" and "notation" not in stored:
        return stored | {"notation": _notation(run)._asdict()}
    return stored


def _notation(run: "Run") -> Notation:
    """Learn an old run's notation from its prepared text, if that is still beside it."""
    try:
        notation: Notation = run.task.store(run.folder.resolve().parent.parent).notation
    except InputError:
        return Notation()
    return notation


def _input_layout(settings: Any) -> dict[str, Any]:
    """Return how a stored run's input was padded and started.

    At first the --original language model had a start symbol, and padding before that.
    """
    if settings.kind == "agreement-lm" and settings.original and not settings.revision:
        return {"padded_to": MAX_WORDS + 1, "start_symbol": True}
    return settings.input_layout


def _tag_shares(run: "Run", stored: dict[str, Any]) -> dict[str, Any]:
    """Count again how often training read each tag, if the corpus is beside the run."""
    if run.settings.kind != "agreement-lm" or not (store := run.store):
        return {}
    s = run.settings
    trained = split(store.hashes, s.train_share, s.max_train, s.max_test).train
    vocabulary = Vocabulary(stored["tags"], stored["words"])
    return vocabulary.counts_under_tags(Inputs.of_sentences(store, trained))


def seen_fingerprints(run: "Run") -> np.ndarray | None:
    """Load the fingerprints of a run's sentences, or make them from its corpus if it kept none."""
    if not (path := run.folder / SENTENCES).exists():
        return outside_the_test_set(run.store) if run.store else None
    try:
        return np.asarray(np.load(path, mmap_mode="r"))
    except (ValueError, EOFError) as error:
        raise unreadable(path, error) from None


def guess_seen(sentences: Sequence[Sequence[str]], knows: Callable[[str], bool]) -> np.ndarray:
    """Guess which sentences a run with no fingerprints may have trained on.

    Its corpus kept curly apostrophes, which hash otherwise.
    """
    note(
        "This run does not list its sentences, and its corpus is not beside it. So a sentence "
        "counts as seen if it lies outside the test set and the run's corpus had all its words."
    )

    def may_have(words: Sequence[str]) -> bool:
        text = "\t".join(words)
        hashes = [sentence_hash(form.encode()) for form in (text, text.replace("'", "’"))]
        return not is_test(np.array(hashes)).all() and all(map(knows, words))

    return np.array([may_have(words) for words in sentences], bool)


def trainer_state(saved: list[np.ndarray], fresh: list[np.ndarray], model: Any) -> list[np.ndarray]:
    """Convert a checkpoint that Keras wrote for the stack RNN or Transformer to our kernels'.

    Keras kept the variables, steps, rate and each weight's two moments. The kernels keep the steps
    first, then all weights, all means and all squares.
    """
    if fresh[0].ndim or not saved[0].ndim:
        return saved
    count = len(model.variables)
    values = dict(zip(map(id, model.variables), saved[:count], strict=True))
    steps, _, *moments = saved[count:]
    converted = [steps, *(values[id(weight)] for weight in model.weights)]
    for own in (moments[::2], moments[1::2]):
        trained = dict(zip(map(id, model.trainable_weights), own, strict=True))
        converted += [trained.get(id(w), np.zeros(w.shape, np.float32)) for w in model.weights]
    return converted
