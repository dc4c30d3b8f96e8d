"""Train a language model on Dyck words, and print its perplexity and last-bracket accuracy."""

from data_prep.cli import run_command
from replication.commands import percent_interval, show_run, train_one, training_parser
from replication.dyck.settings import MODELS, DyckSettings, sixteenths


def main() -> None:
    flags = training_parser("replication.dyck", __doc__, DyckSettings).parse_args()
    settings = DyckSettings.from_flags(flags)
    run = train_one(settings, flags)
    metrics = run.metrics
    gap = metrics["perplexity"] / metrics["oracle_perplexity"] - 1
    lines = [
        f"{MODELS[settings.model]}, {settings.trainer} trainer, n = {settings.n}, "
        f"p = {sixteenths(settings.p)}: {settings.train_words:,} training words, "
        f"{metrics['epochs']} epochs, seed {settings.seed}",
        f"perplexity    {metrics['perplexity']:.4f}  ({gap:+.2%} from the oracle)",
        f"oracle        {metrics['oracle_perplexity']:.4f}  (the true model, on these test words)",
        f"baseline      {metrics['baseline_perplexity']:.4f}  (Equation 7)",
        f"last bracket  {metrics['last_bracket_accuracy']:.2%} of {metrics['words']:,} words "
        f"(95% interval {percent_interval(metrics['last_bracket'])})",
    ]
    show_run(run, lines, flags)


if __name__ == "__main__":
    run_command(main)
