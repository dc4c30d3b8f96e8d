"""Train a language model on Dyck words, and print its perplexity and last-bracket accuracy."""

from typing import Any

from data_prep.cli import run_command
from replication.commands import percent_interval, show_run, train_one, training_parser
from replication.dyck.ranges import in_ranges
from replication.dyck.settings import MODELS, DyckSettings, sixteenths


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
    network = MODELS.get(settings.model, settings.model)
    baseline = metrics["baseline_perplexity"]
    lines = [
        f"{network}, {settings.trainer} trainer, n = {settings.n}, "
        f"p = {sixteenths(settings.p)}: {settings.train_words:,} training words, "
        f"{metrics['epochs']} epoch{'s' * (metrics['epochs'] > 1)}, seed {settings.seed}",
        f"perplexity    {metrics['perplexity']:.4f}  ({gap:+.2%} from the oracle)",
        f"oracle        {metrics['oracle_perplexity']:.4f}  (the true model, on these test words)",
        "baseline      "
        + (f"{baseline:.4f}  (Equation 7)" if baseline else "none for this language"),
        f"last bracket  {metrics['last_bracket_accuracy']:.2%} of {metrics['words']:,} words "
        f"(95% interval {percent_interval(metrics['last_bracket'])})",
    ]
    if closing := metrics.get("closing"):
        lines += [
            "",
            f"{closing['accuracy']:.2%} of all {closing['n']:,} closing brackets are right",
        ]
        lines += [*_closing_table(closing, "distance"), *_closing_table(closing, "depth")]
    show_run(run, lines, flags)


if __name__ == "__main__":
    run_command(main)
