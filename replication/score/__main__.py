"""Score a saved run, or a Hugging Face model, on corpora, test sets or typed sentences."""

import hashlib
import re
import sys
from argparse import Namespace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from data_prep.agreement.prepare import prepare
from data_prep.agreement.store import Store
from data_prep.agreement.tfds_treebank import TFDS
from data_prep.cli import Parser, count, note, run_command, show
from data_prep.errors import InputError
from data_prep.files import codec, find_files
from data_prep.items.corpus import choose_cases, corpus_items
from data_prep.items.formats import read_typed
from data_prep.items.item import Item
from data_prep.items.reading import in_place_of, is_test_set, read_items
from replication import encoders
from replication.runs import Outcome, Run, check_models_package, save_finished
from replication.score.settings import ScoredSettings

_SHOWN = 20  # items; with more, only the summary is printed
_HINT = "Type a sentence, or a pair such as: the keys [are/is] here. Ctrl-D ends."


def _parse() -> Namespace:
    parser = Parser("replication.score", __doc__)
    parser.add_argument("run", metavar="RUN", help="a run's folder, or hf:NAME")
    parser.add_argument("files", nargs="*", metavar="FILE", help="(default: read what you type)")
    parser.add_argument("--text", action="append", default=[], help='"the keys [are/is] here"')
    parser.add_argument("--test-only", action="store_true", help="of a corpus, its test cases")
    parser.add_argument(
        "--per-count",
        default="0",
        metavar="N",
        help="of a corpus, N cases for each attractor count",
    )
    parser.add_argument("--encoding", default="utf-8", help="of the files (default: utf-8)")
    parser.add_argument("--skip-bad", action="store_true", help="skip a corpus's bad sentences")
    parser.add_argument(
        "--import",
        dest="imports",
        metavar="MODULE:FUNCTION",
        help="a model with layers of your own",
    )
    parser.add_out()
    return parser.parse_intermixed_args()


def _model(flags: Namespace) -> Any:
    from replication.score.hugging_face import HF, HuggingFaceModel
    from replication.score.saved import SavedRun

    if flags.run.startswith(HF):
        return HuggingFaceModel(flags.run)
    check_models_package()
    return SavedRun(Run(flags.run), flags.imports and partial(encoders.builder, flags.imports))


def _gather(flags: Namespace, model: Any) -> tuple[list[Item], Store | None]:
    """The items of every file that is no corpus, and all the others as one corpus."""
    items = list(read_typed(enumerate(flags.text, 1), "--text", "typed"))
    corpus, encoding = [], codec(flags.encoding)
    seen: set[Path] = set()
    for name in flags.files:
        if name.startswith(TFDS):
            corpus.append(name)
            continue
        found = find_files(
            [in_place_of(Path(name))], partial(is_test_set, encoding=encoding), "test"
        )
        files = [file for file in found if file.resolve() not in seen]
        seen.update(file.resolve() for file in files)
        read = {file: read_items(file, encoding) for file in files}
        items += [item for own in read.values() for item in own or ()]
        parsed = [str(file) for file, own in read.items() if own is None]
        corpus += [name] if len(parsed) == len(found) else parsed
    options = {"encoding": encoding, "skip_bad": flags.skip_bad, "feature": model.features}
    return items, prepare(corpus, flags.out, **options) if corpus else None


def _converse(model: Any) -> list[Item]:
    """At a terminal each line is answered at once, and a bad one costs only itself."""
    from replication.score.scores import Scores

    if not sys.stdin.isatty():
        lines = sys.stdin.buffer.read().decode("utf-8-sig", "replace").splitlines()
        return list(read_typed(enumerate(lines, 1), "standard input", "typed"))
    note(_HINT)
    items = []
    for line in enumerate(sys.stdin, 1):
        try:
            typed = list(read_typed([line], "line", "typed"))
        except InputError as error:
            note(str(error))
            continue
        if typed:
            note(*Scores(model, typed).item_lines())
        items += typed
    return items


def _predictions_for_figures(table: Any, store: Store, rows: np.ndarray) -> Any:
    return table[["attractors"]].assign(
        test_row=np.searchsorted(choose_cases(store, True, 0), rows),
        sentence=store.cases["sentence"][rows],
        correct=table["correct"].to_numpy(bool, na_value=False),
    )


def main() -> None:
    flags = _parse()
    per_count, model = count(flags.per_count), _model(flags)
    items, store = _gather(flags, model)
    only_corpus, test_only = not items, flags.test_only
    if store:
        if store.id == model.corpus and not test_only:
            note("The run was trained on this corpus, so only its test cases are scored.")
            test_only = True
        rows = choose_cases(store, test_only, per_count)
        items += corpus_items(store, rows, model.is_language_model)
    if not (flags.files or flags.text):
        items = _converse(model)
    if not items:
        raise InputError("there is nothing to score")
    from replication.score.scores import Scores, summary_lines

    scores = Scores(model, items)
    summary = scores.summary()
    digest = hashlib.sha256(repr((flags.run, items)).encode()).hexdigest()[:12]
    readable = re.sub(r"[^\w.-]", "_", f"{model.name[:90]}-{items[0].group[:40]}", flags=re.ASCII)
    folder = flags.out / "scores" / f"{readable}-{digest}"
    scores.write(folder, summary)
    if store and only_corpus and test_only and not model.corpus:
        settings = ScoredSettings(model=model.name, corpus=store.id, per_count=per_count)
        predictions = _predictions_for_figures(scores.table, store, rows)
        save_finished(settings, flags.out, Outcome(summary, predictions))
    lines = [*(scores.item_lines() if len(items) <= _SHOWN else ()), *summary_lines(summary)]
    text = "\n".join([*lines, f"results for each item: {folder}"])
    show(text, summary | {"folder": str(folder)}, flags.json)


if __name__ == "__main__":
    run_command(main)
