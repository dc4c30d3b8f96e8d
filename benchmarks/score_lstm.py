"""Time `score english-lstm` as a whole command, beside a plain PyTorch loop of the same shape."""

import json
import subprocess
import sys
import tempfile
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.workloads import seconds
from replication import pretrained

NAME, MODEL, BATCH = "score-lstm", "english-lstm", 64


def _pytorch_loop(files: list[str]) -> None:
    """Sum each sentence's log-probability, in batches of one length. The weights are random."""
    import torch
    from tokenizers import Tokenizer

    folder = pretrained.folder_of(MODEL)
    shape = json.loads((folder / "run.json").read_bytes())["settings"]
    units, size = shape["units"], shape["vocab"]
    lines = (line for file in files for line in Path(file).read_text("utf-8").splitlines())
    texts = [row[f"sentence_{side}"] for row in map(json.loads, lines) for side in ("good", "bad")]
    encoded = Tokenizer.from_file(str(folder / "tokenizer.json")).encode_batch(texts)
    embedding, head = torch.nn.Embedding(size, units), torch.nn.Linear(units, size)
    lstm = torch.nn.LSTM(units, units, shape["layers"], batch_first=True)
    with torch.inference_mode():
        for _, alike in groupby(sorted(([0, *one.ids] for one in encoded), key=len), len):
            for ids in torch.tensor(list(alike)).split(BATCH):
                logs = head(lstm(embedding(ids[:, :-1]))[0]).log_softmax(-1)
                logs.gather(-1, ids[:, 1:, None]).sum((1, 2))


def _command(*arguments: str) -> float:
    run = partial(subprocess.run, [sys.executable, "-m", *arguments], check=True)
    return seconds(partial(run, capture_output=True))


def measure(folder: Path) -> dict[str, Any]:
    """Time both commands on a folder of BLiMP's files, and a warm call on one sentence."""
    files = sorted(map(str, folder.glob("*.jsonl")))
    _command("models.fast.tree")  # compiles the kernels, if this is their first use
    with tempfile.TemporaryDirectory() as out:
        found = {"ours": _command("replication.score", MODEL, *files, "--out", out)}
    found["pytorch"] = _command("benchmarks.score_lstm", *files)
    from replication import api

    call = partial(api.load_model(MODEL).surprisals, "The keys to the cabinet are on the table.")
    return found | {"warm_call": float(np.median([seconds(call) for _ in range(31)]))}


def lines(found: dict[str, Any]) -> list[str]:
    return [
        f"Scoring BLiMP with {MODEL}: {found['ours']:.0f} s, and a PyTorch loop takes "
        f"{found['pytorch'] / found['ours']:.2f} times as long.",
        f"A warm call on one sentence: {1000 * found['warm_call']:.0f} ms.",
    ]


if __name__ == "__main__":
    _pytorch_loop(sys.argv[1:])
