"""Train a language model on Dyck words, and print its perplexity and last-bracket accuracy."""

from typing import Any

from data_prep.cli import run_command
from replication.dyck.ranges import in_ranges
from replication.dyck.settings import DyckSettings
from replication.runs.command import percent_interval, show_run, train_one, training_parser

_SHARES = {
    "last_bracket": "The last bracket is",
    "completed": "All symbols that the language leaves no choice about, the end included, are",
}


def _closing_table(closing: dict[str, Any], name: str) -> list[str]:
    rows = [
        f"{label:>10} {n:>9,} {100 * correct / n:>11.1f}"
        for label, n, correct in in_ranges(closing[f"by_{name}"], name)
    ]
    return [f"{name:>10} {'brackets':>9} {'accuracy %':>11}", *rows]


def main() -> None:
    flags = training_parser("replication.dyck", __doc__, DyckSettings).parse_args()
    settings = DyckSettings.from_flags(flags)
    run = train_one(settings, flags)
    metrics = run.metrics
    gap = metrics["perplexity"] / metrics["oracle_perplexity"] - 1
    lines = [
        f"{settings.describe()}: {settings.trainer} trainer, {settings.train_words:,} training "
        f"words, {metrics['epochs']} epoch{'s' * (metrics['epochs'] > 1)}, seed {settings.seed}",
        f"The test perplexity is {metrics['perplexity']:.4f}, "
        f"which is {gap:+.2%} from the oracle's.",
        "The oracle is the rule that generated the words. Its perplexity on them is "
        f"{metrics['oracle_perplexity']:.4f}.",
    ]
    if baseline := metrics["baseline_perplexity"]:
        lines.append(f"The paper's formula for that perplexity (Equation 7) gives {baseline:.4f}.")
    for key, what in _SHARES.items():
        if share := metrics.get(key):
            lines.append(
                f"{what} right in {share['accuracy']:.2%} of {share['n']:,} words "
                f"(95% interval {percent_interval(share)})."
            )
    if closing := metrics.get("closing"):
        lines += [
            "",
            f"{closing['accuracy']:.2%} of all {closing['n']:,} closing brackets are right",
        ]
        lines += [*_closing_table(closing, "distance"), *_closing_table(closing, "depth")]
    show_run(run, lines, flags)


if __name__ == "__main__":
    run_command(main)
