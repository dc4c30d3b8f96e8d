"""Train a classifier to predict a verb's number, and print its accuracy by attractors."""

from data_prep.cli import run_command
from replication.agreement.command import accuracy_table, heading, train_from_flags
from replication.agreement.settings import CLASSIFIERS, ClassifierSettings
from replication.commands import show_run


def main() -> None:
    run, flags = train_from_flags("replication.agreement", __doc__, ClassifierSettings)
    network = CLASSIFIERS.get(run.settings.model, run.settings.model)
    show_run(run, [heading(run, network, "cases"), *accuracy_table(run.metrics)], flags)


if __name__ == "__main__":
    run_command(main)
