"""Build the report from finished runs, without training."""

from pathlib import Path

from data_prep.cli import Parser, note, run_command, show
from replication.report.page import build_report
from replication.scales import SCALES


def main() -> None:
    parser = Parser("replication.report", __doc__)
    parser.add_argument("runs", nargs="?", type=Path, default=Path("runs"), help="(default: runs)")
    parser.add_argument("--out", type=Path, help="folder for the page (default: RUNS/report)")
    parser.add_argument("--scale", choices=SCALES, help="(default: the one with the most runs)")
    parser.add_argument("--corpus-id", help="a name under RUNS/corpora (default: likewise)")
    flags = parser.parse_args()
    report = build_report(
        flags.runs, flags.out or flags.runs / "report", flags.scale, flags.corpus_id
    )
    for problem in report["problems"]:
        note(f"warning: {problem}")
    lines = [f"{claim['id']:4}{claim['verdict']:15}{claim['claim']}" for claim in report["claims"]]
    lines.append(f"{report['scale'].name} scale, {report['finished']} of {report['planned']} runs")
    result = {key: report[key] for key in ("report", "claims", "problems")}
    show("\n".join([*lines, f"report: {report['report']}"]), result, flags.json)


if __name__ == "__main__":
    run_command(main)
