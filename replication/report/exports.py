"""An exhibit's files: its figure as PNG and PDF, its numbers as CSV, its table as LaTeX."""

import textwrap
from pathlib import Path

from replication.experiment import Exhibit
from replication.plotting import GREY

SUFFIXES = ("png", "pdf", "csv", "tex")


def export(exhibit: Exhibit, stem: Path, source: str) -> list[str]:
    """Each file says what made it, since it will travel alone. Returns their suffixes."""
    # `source` begins with the scale, so no corpus's name can start a spreadsheet formula.
    exhibit.numbers.assign(source=source).to_csv(stem.with_suffix(".csv"), index=False)
    if exhibit.table is not None:
        latex = exhibit.table.to_latex(index=False, escape=True).replace("±", r"$\pm$")
        stem.with_suffix(".tex").write_text(f"% {source}\n% Needs booktabs.\n{latex}", "utf-8")
        return ["csv", "tex"]
    exhibit.figure.supxlabel(textwrap.fill(source, 130), size=7, color=GREY)
    exhibit.figure.savefig(stem.with_suffix(".png"), dpi=130, metadata={"Software": None})
    exhibit.figure.set_layout_engine(None)  # laying it out again would double the PDF's time
    exhibit.figure.savefig(stem.with_suffix(".pdf"), metadata={"CreationDate": None})
    return ["png", "pdf", "csv"]
