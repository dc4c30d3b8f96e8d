"""Train the runs behind the papers' figures and tables, and build the report."""

from argparse import SUPPRESS, Namespace
from pathlib import Path

from data_prep.cli import Parser, run_command
from data_prep.corpora.options import add_corpus_flags
from replication.analysis.results import SCALES
from replication.runs.sweep_command import (
    add_sweep_flags,
)


def _parse() -> Namespace:
    parser = Parser("replication.reproduce", __doc__)
    parser.add_argument(
        "figures",
        nargs="*",
        metavar="FIGURE",
        help="which to draw, from --list (default: all of the papers' own)",
    )
    parser.add_argument(
        "--beyond", action="store_true", help="add our experiments beyond the papers"
    )
    parser.add_argument(
        "--scale",
        type=str.lower,
        choices=SCALES,
        default="quick",
        help="; ".join(f"{name}: {scale.about}" for name, scale in SCALES.items()),
    )
    parser.add_argument(
        "--seeds",
        type=int,
        default=1,
        help="repeats of each run (default: 1); at overnight and paper, 3 gives some Elman runs 40",
    )
    parser.add_argument("--list", action="store_true", help="list the figures and tables")
    parser.add_argument(
        "--reuse",
        type=Path,
        action="append",
        default=[],
        metavar="FOLDER",
        help="take finished runs from this folder too, such as results/",
    )
    parser.add_argument("--welcome", action="store_true", help=SUPPRESS)  # from run_all.sh
    add_corpus_flags(parser)
    add_sweep_flags(parser)
    return parser.parse_intermixed_args()


def main() -> None:
    flags = _parse()
    from replication.reproducing import run  # --help need not wait for it

    run(flags)


if __name__ == "__main__":
    run_command(main)
