"""The two agreement commands' common ground: flags in, a table of accuracy out."""

from argparse import Namespace
from dataclasses import replace
from typing import Any

from data_prep.agreement.options import add_corpus_flags, open_corpus, warn_if_small
from replication.agreement.settings import AgreementSettings
from replication.commands import percent_interval, train_one, training_parser
from replication.runs import Run


def train_from_flags(
    command: str, description: str | None, kind: type[AgreementSettings]
) -> tuple[Run, Namespace]:
    parser = training_parser(command, description, kind)
    add_corpus_flags(parser)
    flags = parser.parse_args()
    settings = kind.from_flags(flags)  # bad flags stop here, before a corpus is read
    store = open_corpus(flags)
    settings.check_corpus(store)
    warn_if_small(store)
    return train_one(replace(settings, corpus=store.id), flags), flags


def heading(run: Run, network: str, examples: str) -> str:
    metrics = run.metrics
    return (
        f"{network} on {run.record['corpus']['name']}: {metrics['training_examples']:,} training "
        f"{examples}, {metrics['vocabulary']:,} words, "
        f"{metrics['epochs']} epoch{'s' * (metrics['epochs'] > 1)}, seed {run.settings.seed}"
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
