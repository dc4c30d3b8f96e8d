"""Train the next english-lstm, carrying its checkpoint between machines in this folder."""

import argparse
import hashlib
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from data_prep.cli import note, run_command
from data_prep.errors import InputError
from data_prep.files import replacing
from data_prep.lm.store import prepare_text
from data_prep.lm.tokens import Tokens
from replication import api
from replication.lm.settings import TextModelSettings
from replication.runs.folder import CHECKPOINT, run_folder

CARRIED = Path(__file__).with_name("english-lstm.npz")
SETTINGS: dict[str, Any] = {"units": 512, "batch_size": 192, "max_epochs": 1}
MOST_WORDS = 50  # in a sentence
# A checkpoint would load over other sentences or subwords too, and go on training wrongly.
TEXT_ID, TOKENS_DIGEST = "075a2b9a444a", "6b9206d0de2b"


def write_sentences(folders: list[Path], path: Path) -> None:
    """Write each different sentence of at most 50 words in WikiExtractor's files, a line each."""
    files = [file for folder in folders for file in folder.rglob("wiki_[0-9][0-9]")]
    with tempfile.TemporaryDirectory() as cache, replacing(path) as partial:
        store = prepare_text(files, Path(cache))
        _, firsts = np.unique(store.fingerprints, return_index=True)
        with partial.open("w", encoding="utf-8", newline="\n") as file:
            kept = store.sentences(firsts[store.words[firsts] <= MOST_WORDS])
            file.writelines(f"{sentence}\n" for sentence in kept)


def shrink(checkpoint: Path, small: Path) -> None:
    """Copy a checkpoint with its numbers rounded to bfloat16, and each different array once."""
    arrays, first_with = {}, dict[bytes, str]()
    with np.load(checkpoint) as saved:
        for name, array in saved.items():
            if array.dtype != np.float32:
                arrays[name] = array
            elif first := first_with.get(array.tobytes()):  # its key names the original
                arrays[f"{name}={first}"] = np.array(array.shape)
            elif first := first_with.get(array.T.tobytes()):  # the tied output matrix
                arrays[f"{name}={first}.T"] = np.array(array.shape)
            else:
                first_with[array.tobytes()] = name
                arrays[name] = ((array.view(np.uint32) + 0x8000) >> 16).astype(np.uint16)
    with replacing(small) as file:
        np.savez_compressed(file, **arrays)


def expand(small: Path, checkpoint: Path) -> None:
    """Turn what `shrink` wrote into a checkpoint that a run resumes from."""
    arrays = dict[str, Any]()
    with np.load(small) as saved:
        for key, array in saved.items():
            name, _, first = key.partition("=")
            if first:
                source = arrays[first.removesuffix(".T")]
                array = (source.T if first.endswith(".T") else source).reshape(array)
            elif array.dtype == np.uint16:
                array = (array.astype(np.uint32) << 16).view(np.float32)
            arrays[name] = array
    checkpoint.parent.mkdir(parents=True, exist_ok=True)
    with replacing(checkpoint) as file:
        np.savez(file, **arrays)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=("train", "keep"))
    parser.add_argument("work", type=Path, help="a folder with the articles in its `wikipedia/`")
    flags = parser.parse_args()
    text, out = flags.work / "wikipedia-sentences.txt", flags.work / "runs"
    settings = TextModelSettings(corpus=TEXT_ID, **SETTINGS)
    checkpoint = run_folder(settings, out) / CHECKPOINT
    if flags.action == "keep":
        shrink(checkpoint, CARRIED)
        return
    if not text.exists():
        write_sentences([flags.work / "wikipedia"], text)
    store = prepare_text(text, out, layout="lines")
    ids = Tokens(store, settings.tokens, settings.vocab).ids
    if (store.id, hashlib.sha256(ids.data).hexdigest()[:12]) != (TEXT_ID, TOKENS_DIGEST):
        raise InputError(f"{text}: these are not the sentences and subwords that the run began on")
    if not checkpoint.exists():
        expand(CARRIED, checkpoint)
    note(f"Finished: {api.train('lm', text, out, layout='lines', device='cpu', **SETTINGS).folder}")


if __name__ == "__main__":
    run_command(main)
