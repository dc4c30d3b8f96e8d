"""The two agreement commands' common ground: flags in, a table of accuracy out."""

from argparse import Namespace
from typing import Any

from data_prep.agreement.options import add_corpus_flags, open_corpus, warn_if_small
from data_prep.cli import note
from replication.agreement.settings import NEVER_TRAINED_LIMIT, AgreementSettings
from replication.runs.command import percent_interval, train_one, training_parser
from replication.runs.folder import Run
from replication.runs.launch import check_memory


def train_from_flags(
    command: str, description: str | None, kind: type[AgreementSettings]
) -> tuple[Run, Namespace]:
    parser = training_parser(command, description, kind)
    add_corpus_flags(parser)
    flags = parser.parse_args()
    settings = kind.from_flags(flags)  # bad flags stop here, before a corpus is read
    check_memory(settings)
    store = open_corpus(flags)
    settings = settings.on_corpus(store)
    warn_if_small(store)
    run = train_one(settings, flags)
    if (share := run.metrics.get("words_never_trained", 0)) > NEVER_TRAINED_LIMIT:
        remedy = "--vocab-from training" if settings.vocab_from == "corpus" else "More data"
        note(
            f"warning: {share:.1%} of the test cases hold a word or tag that no training input "
            f"had, so its embedding was never trained. {remedy} avoids that."
        )
    return run, flags


def heading(run: Run) -> str:
    metrics = run.metrics
    return (
        f"{run.settings.describe()} on {run.record['corpus']['name']}: "
        f"{metrics['training_examples']:,} training {run.settings.unit}, "
        f"a vocabulary of {metrics['vocabulary']:,} words, "
        f"{metrics['epochs']} epoch{'s' * (metrics['epochs'] > 1)}, seed {run.settings.seed}"
    )


KEY = (
    "An attractor is a noun between subject and verb that has the other number. The last two\n"
    "columns are for comparison: always guessing the commoner number, and copying the last noun's."
)


def accuracy_table(score: dict[str, Any]) -> list[str]:
    layout = "{:>10} {:>9} {:>11} {:>15} {:>11} {:>12}"
    header = ("attractors", "cases", "accuracy %", "95% interval", "majority %", "last noun %")
    return [layout.format(*header)] + [
        layout.format(
            row.get("attractors", "all"),
            f"{row['n']:,}",
            f"{100 * row['accuracy']:.1f}",
            percent_interval(row),
            *("-" if rate is None else f"{100 * rate:.1f}" for rate in row["baselines"].values()),
        )
        for row in (score, *score["by_attractors"])
    ]
