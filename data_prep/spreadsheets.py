"""Writing tables that a spreadsheet can open safely."""

import re
from pathlib import Path
from typing import Any

import pandas as pd

from data_prep.files import replacing

_FORMULA = re.compile(r"\s*[=+@-](?![\d.,]*$).*[\w(]", re.S)
_ROWS_AT_ONCE = 100_000


def _as_text(cell: Any) -> Any:
    """Put an apostrophe before a cell that a spreadsheet would run as a formula."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell


def as_written(cell: str) -> str:
    """Remove the apostrophe that `write_table` put before a cell."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell[1:]) else cell


def _safe(table: pd.DataFrame, float_format: str | None) -> pd.DataFrame:
    safe = table.copy(deep=False)
    for name, cells in table.select_dtypes(["object", "string"]).items():
        if not isinstance(cells.dtype, pd.StringDtype):
            safe[name] = cells.map(_as_text)
        elif changed := {one: new for one in cells.unique() if (new := _as_text(one)) is not one}:
            safe[name] = cells.mask(cells.isin(changed), cells.map(changed))
    if float_format:  # which pandas takes three times as long to apply
        for name, cells in table.select_dtypes("floating").items():
            written = [float_format % one for one in cells.fillna(0).tolist()]
            safe[name] = pd.Series(written, table.index, object).mask(cells.isna())
    return safe.rename(columns=_as_text)


def write_table(
    table: pd.DataFrame, path: Path, separator: str = ",", float_format: str | None = None
) -> None:
    """Write a CSV or TSV file, in which no cell can run as a formula."""
    with replacing(path) as temporary, temporary.open("w", encoding="utf-8", newline="") as file:
        for first in range(0, max(len(table), 1), _ROWS_AT_ONCE):
            rows = _safe(table.iloc[first : first + _ROWS_AT_ONCE], float_format)
            rows.to_csv(file, sep=separator, index=False, header=not first)
