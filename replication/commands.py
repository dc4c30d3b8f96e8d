"""What the commands that train one run share."""

from argparse import Namespace
from typing import Any

from data_prep.cli import Parser, at_least_one, show
from replication.runs import Run, ensure
from replication.settings import Settings


def training_parser(command: str, description: str | None, kind: type[Settings]) -> Parser:
    parser = Parser(command, description)
    kind.add_flags(parser)
    parser.add_out()
    parser.add_argument("--threads", type=int, help="(default: one for each core)")
    return parser


def train_one(settings: Settings, flags: Namespace) -> Run:
    return ensure(settings, flags.out, at_least_one(flags.threads, "--threads"), verbose=True)


def show_run(run: Run, lines: list[str], flags: Namespace) -> None:
    result: dict[str, Any] = {key: value for key, value in run.metrics.items() if key != "layers"}
    result |= {key: run.record[key] for key in ("settings", "corpus")}
    text = "\n".join([*lines, f"run folder: {run.folder}"])
    show(text, result | {"run_dir": str(run.folder)}, flags.json)


def percent_interval(score: dict[str, Any]) -> str:
    low, high = score["interval"]
    return f"{100 * low:.1f} to {100 * high:.1f}"
