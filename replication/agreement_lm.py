"""Train a language model, and read each verb's number from its next-word distribution."""

from data_prep.cli import run_command
from replication.agreement.command import accuracy_table, heading, train_from_flags
from replication.agreement.settings import CLASSIFIERS, METHODS, LanguageModelSettings
from replication.commands import show_run


def main() -> None:
    run, flags = train_from_flags("replication.agreement_lm", __doc__, LanguageModelSettings)
    metrics, targeted = run.metrics, run.metrics["verb_targeted"]
    s = run.settings
    network = f"{s.layers}x{s.units} {CLASSIFIERS.get(s.model, s.model)} language model"
    lines = [heading(run, network, "sentences"), f"test perplexity {metrics['perplexity']:.3f}"]
    for method in ("summing", "verb_targeted"):
        lines += ["", METHODS[method], *accuracy_table(metrics[method])]
    lines += [
        f"pairs of {pair.replace('_', ' ')}: {score['accuracy']:.1%} of {score['n']:,}"
        for pair, score in targeted["by_pair"].items()
    ]
    lines += [
        f"both forms are words of the vocabulary in {targeted['real_pair_share']:.1%} of cases"
    ]
    lines += [f"pairs with one id for both forms, counted wrong: {targeted['unscorable']:,}", ""]
    lines += [
        f"{label}: {metrics[method]['accuracy']:.1%}"
        for method, label in METHODS.items()
        if method.startswith("released")
    ]
    show_run(run, lines, flags)


if __name__ == "__main__":
    run_command(main)
