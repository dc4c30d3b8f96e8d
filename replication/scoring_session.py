"""What the `score` command does once its flags are read: open the models, score, and print."""

import atexit
import gc
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager

from data_prep.cli import note, show
from data_prep.errors import InputError
from data_prep.items.formats.typed import read_lines
from data_prep.items.item import Item
from replication.loading.hugging_face import HF
from replication.loading.opening import open_model
from replication.pretrained import folder_of
from replication.runs.folder import RECORD
from replication.runs.keywords import taken
from replication.score.gathering import ItemOptions, read_inputs
from replication.score.printing import answer_lines, result_lines
from replication.score.scorer import ModelOptions, Scorer
from replication.score.scores import Scores
from replication.score.scoring import score_and_save
from replication.score.several import together

_HINT = "Type a sentence, or a pair such as: the keys [are/is] here. Ctrl-D ends."


def _piped(encoding: str) -> list[Item]:
    try:
        text = sys.stdin.buffer.read().decode(encoding).removeprefix("\ufeff")
    except UnicodeError:
        text = "\0"
    if "\0" in text:
        raise InputError(f"standard input: not {encoding} text; name its encoding with --encoding")
    return list(read_lines(enumerate(text.splitlines(), 1), "standard input", "typed"))


def _converse(model: Scorer) -> list[Item]:
    """Answer each typed line at once, and return the items. A bad line costs only itself."""
    note(_HINT)
    items = []
    for line in enumerate(sys.stdin, 1):
        try:
            if typed := list(read_lines([line], "line", "typed")):
                note(*answer_lines(Scores(model, typed)))
                items += typed
        except InputError as error:
            note(str(error))
    return items


@contextmanager
def _few_searches_for_garbage() -> Iterator[None]:
    """Spare Python most passes over a suite's millions of small objects, which are all in use."""
    usual = gc.get_threshold()
    gc.set_threshold(3_000_000)
    try:
        yield
    finally:
        gc.set_threshold(*usual)
        atexit.register(gc.freeze)


@_few_searches_for_garbage()
def run(flags: Namespace) -> None:
    options, how = taken(ItemOptions, vars(flags)), taken(ModelOptions, vars(flags))
    others = [n for n in flags.files if n.startswith(HF) or (folder_of(n) / RECORD).is_file()]
    names = [flags.run, *others]
    files = [name for name in flags.files if name not in others]
    if (is_typed := not (files or flags.text)) and names[1:]:
        raise InputError("several models need a file of items, or --text")
    saved = {name: open_model(name, how) for name in names if not name.startswith(HF)}
    inputs = read_inputs(files, flags.text, options, flags.out)  # before any download
    if inputs.read_as:  # at once, so that a misreading need not be waited for
        print(inputs.read_as, file=sys.stderr if flags.json else sys.stdout, flush=True)
    each = []
    for name in names:
        model = saved.get(name) or open_model(name, how)
        if is_typed:
            inputs.items = _converse(model) if sys.stdin.isatty() else _piped(flags.encoding)
            inputs.read_as = "Read standard input as a sentence to a line."
        method = ", ".join(f"{key.replace('_', ' ')} {one}" for key, one in model.method.items())
        note(f"Scoring {model.name} ({method}).")
        each.append(score_and_save(model, inputs, options, flags.out))
    scores = together(each, flags.out)
    text = "\n".join(result_lines(scores, not (is_typed and sys.stdin.isatty())))
    show(text, scores.summary | {"folder": str(scores.folder)}, flags.json)
