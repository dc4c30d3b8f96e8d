"""Train or test a language model on text with a sentence to a line, as TF-NNLM-TK does."""

import json
import math
from argparse import SUPPRESS, Namespace
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock

from data_prep import token_stream
from data_prep.cli import Parser, note, run_command, show
from data_prep.errors import InputError
from data_prep.files import codec, content_digest, replacing
from data_prep.runtime import load_tensorflow
from data_prep.workers import core_count
from replication.nnlm.settings import NnlmSettings
from replication.runs import CHECKPOINT, METRICS, MODEL, Job, check_models_package, write_json

FORMAT_VERSION = 1
CONFIG = "config.json"


def _parse() -> Namespace:
    parser = Parser("replication.nnlm", __doc__)
    commands = parser.add_subparsers(dest="command", required=True, parser_class=Parser)
    train = commands.add_parser("train", command="replication.nnlm train", description="Train.")
    test = commands.add_parser("test", command="replication.nnlm test", description="Test.")
    for one in (train, test):
        one.set_defaults(json=SUPPRESS)  # or it would undo a --json before the command
        one.add_argument("--test_file", type=Path, default="data/ptb/ptb.test.txt")
        one.add_argument("--encoding", default="utf-8")
    train.add_argument("--train_file", type=Path, default="data/ptb/ptb.train.txt")
    train.add_argument("--save_dir", "--out", type=Path, default="lstm_small")
    NnlmSettings.add_flags(train)
    on_demand = "accepted; GPU memory always grows on demand"
    train.add_argument("--gpu_allow_growth", action="store_true", help=on_demand)
    train.add_argument("--gpu_memory_factor", type=float, default=1.0, help=on_demand)
    train.add_argument("--use_peepholes", action="store_true", help=SUPPRESS)
    train.add_argument("--lstmp_proj_size", help=SUPPRESS)
    test.add_argument("--model_file", type=Path, required=True, help="SAVE_DIR/model.ckpt")
    test.add_argument("--batch_size", type=int, default=20, help="rows (default: 20)")
    test.add_argument("--seq_length", type=int, default=1, help="(default: 1)")
    flags = parser.parse_args()
    flags.json, flags.encoding = flags.json is True, codec(flags.encoding)
    return flags


def _stream(path: Path, flags: Namespace, words: list[str], rows: int, window: int) -> np.ndarray:
    if min(rows, window) < 1:
        raise InputError("--batch_size and --seq_length must be at least 1")
    ids = token_stream.encode(path, flags.encoding, words)
    if len(ids) <= rows * window:
        raise InputError(f"{path}: its {len(ids)} tokens do not fill {rows} rows of {window}")
    return ids


def _read_config(folder: Path) -> dict[str, Any]:
    try:
        config: dict[str, Any] = json.loads((folder / CONFIG).read_bytes())
        if config["format_version"] > FORMAT_VERSION:
            raise ValueError("a newer release wrote it")
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{folder / CONFIG}: unreadable ({error})") from None
    return config


def _train(flags: Namespace) -> dict[str, Any]:
    refused = {"--use_peepholes": flags.use_peepholes, "--lstmp_proj_size": flags.lstmp_proj_size}
    refused["--model lstmp"] = getattr(flags, "model", "").lower() == "lstmp"
    if names := [name for name, given in refused.items() if given]:
        raise InputError(f"{', '.join(names)}: lstmp, peepholes and projection are not supported")
    if flags.gpu_memory_factor != 1:
        note("--gpu_memory_factor sets no limit here: GPU memory grows on demand.")
    s, folder = NnlmSettings.from_flags(flags), flags.save_dir
    words = token_stream.vocabulary_of(flags.train_file, flags.encoding)
    train = _stream(flags.train_file, flags, words, s.batch_size, s.seq_length)
    test = _stream(flags.test_file, flags, words, s.validation_rows, 1)
    config = {"format_version": FORMAT_VERSION, "settings": s.changed(), "words": words}
    config["text"] = [content_digest(path) for path in (flags.train_file, flags.test_file)]
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / ".lock"):
        if any((folder / name).exists() for name in (CHECKPOINT, MODEL)):
            if _read_config(folder) != config:
                raise InputError(
                    f"{folder}: holds a model of other flags or text; change --save_dir"
                )
        else:
            write_json(folder / CONFIG, config)
        if not (folder / METRICS).exists():
            load_tensorflow(core_count())
            from replication.nnlm.course import NnlmCourse
            from replication.training import complete

            job = Job(folder, folder, core_count(), verbose=True)
            outcome = complete(NnlmCourse(s, len(words), train, test), s, job)
            with replacing(folder / MODEL) as file:
                outcome.model.save(file)
            write_json(
                folder / METRICS, outcome.metrics | {"history": outcome.documents["history.json"]}
            )
            (folder / CHECKPOINT).unlink()
    metrics = json.loads((folder / METRICS).read_bytes())
    return {
        "perplexity": metrics["perplexity"],
        "history": metrics["history"],
        "save_dir": str(folder),
    }


def _test(flags: Namespace) -> dict[str, Any]:
    folder = flags.model_file.parent
    if flags.model_file.name not in ("model.ckpt", MODEL):
        raise InputError(
            f"{flags.model_file}: only the final model is kept; name SAVE_DIR/model.ckpt"
        )
    if not (folder / METRICS).exists():
        old = "; TensorFlow 1's checkpoints cannot be read" * (folder / "config.pkl").exists()
        raise InputError(f"{folder}: holds no finished model from `replication.nnlm train`{old}")
    config = _read_config(folder)
    ids = _stream(flags.test_file, flags, config["words"], flags.batch_size, flags.seq_length)
    load_tensorflow(core_count())
    import keras

    from replication.nnlm.course import mean_loss, trainer_for

    try:
        model = keras.saving.load_model(folder / MODEL)
    except ValueError:
        raise InputError(f"{folder / MODEL}: missing or damaged") from None
    trainer = trainer_for(model, NnlmSettings(**config["settings"]))
    return {
        "perplexity": math.exp(mean_loss(trainer, ids, flags.batch_size, flags.seq_length)),
        "tokens": len(ids),
        "unknown_tokens": int((ids == config["words"].index(token_stream.UNKNOWN)).sum()),
    }


def main() -> None:
    flags = _parse()
    check_models_package()
    result = _train(flags) if flags.command == "train" else _test(flags)
    show(f"test perplexity {result['perplexity']:.3f}", result, flags.json)


if __name__ == "__main__":
    run_command(main)
