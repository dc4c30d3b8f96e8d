"""Ask what a trained network's states hold, and which of its units it needs."""

import textwrap
from argparse import Namespace
from pathlib import Path
from typing import Any

from data_prep.cli import Parser, count, run_command, show
from data_prep.errors import InputError
from replication.agreement.settings import ClassifierSettings, LanguageModelSettings
from replication.analysis import exports, plotting
from replication.dyck.settings import DyckSettings
from replication.joint import probed
from replication.joint.probe_settings import TARGETS, ProbeSettings
from replication.probe import traces
from replication.probe.examples import Brackets, Subject, Verbs
from replication.registry import load_run
from replication.runs.folder import run_folder, write_outcome
from replication.runs.task import Outcome
from replication.score.models import saved_scorer
from replication.score.scorer import ModelOptions

_SUBJECTS: dict[type, Any] = {
    ClassifierSettings: Verbs,
    LanguageModelSettings: Verbs,
    DyckSettings: Brackets,
}
_TRACED = 3  # units


def _parse() -> Namespace:
    parser = Parser("replication.probe", __doc__)
    add = parser.add_argument
    add("run", type=Path, metavar="RUN", help="an agreement or Dyck run's folder")
    add("--target", type=str.lower, choices=TARGETS, help="(default: number, or top-bracket)")
    add("--ablate", action="store_true", help="silence each unit in turn, and rank the units")
    add("--text", action="append", default=[], help="draw the first three units over this text")
    add("--items", default="3000", metavar="N", help="cases or words at most (default: 3000)")
    add("--import", dest="imports", metavar="MODULE:FUNCTION", help="a model with your own layers")
    parser.add_out()
    return parser.parse_args()


def main() -> None:
    flags = _parse()
    run, items = load_run(flags.run), count(flags.items)
    if type(run.settings) not in _SUBJECTS:
        raise InputError(f"{flags.run}: only agreement and Dyck runs have something to probe for")
    if items < 1:
        raise InputError("--items must be at least 1")
    scorer = saved_scorer(run, ModelOptions(imports=flags.imports))
    subject: Subject = _SUBJECTS[type(run.settings)](scorer)
    if (target := flags.target or subject.targets[0]) not in subject.targets:
        raise InputError(f"--target must be {' or '.join(subject.targets)} for this run")
    inside = traces.inside_of(scorer)
    if flags.ablate and not inside.can_be_silenced:
        raise InputError("--ablate silences units of an LSTM, GRU or Elman network only")
    from replication.probe.ablation import ablate
    from replication.probe.linear import probe

    states = [traces.states_over(scorer, inside, text) for text in flags.text]
    sets = [subject.examples(stream, target, items) for stream in ("validation", "test")]
    scores, table = probe(inside, *sets)
    corpus = f" on {run.record['corpus']['name']}" if run.record["corpus"] else ""
    source = (
        f"{run.settings.describe()}{corpus}; {run.settings.training_size(run):,} training "
        f"{run.settings.unit}; seed {run.settings.seed}; up to {items:,} test items"
    )
    result = {"target": target, "source": source, **subject.words, **scores}
    result |= ablate(inside, sets[0], sets[1], subject.words["asked"]) if flags.ablate else {}
    settings = ProbeSettings(
        run=run.settings.hash,
        target=target,
        corpus=run.settings.corpus_id,
        items=items,
        ablate=flags.ablate,
    )
    folder = run_folder(settings, flags.out)
    write_outcome(settings, folder, run.record["corpus"], Outcome(result, table))
    with plotting.drawing():
        displays = {"probe": probed.draw([result]), "units": probed.unit_table(result)}
        displays |= {"traces": traces.draw(states, result["units"][:_TRACED])} if states else {}
    for name, display in displays.items():
        exports.export(display, folder / name, source)
    lines = [
        f"{source}.",
        textwrap.fill(probed.finding(result), 100),
        f"tables and figures: {folder}",
    ]
    show("\n".join(lines), result | {"folder": str(folder)}, flags.json)


if __name__ == "__main__":
    run_command(main)
