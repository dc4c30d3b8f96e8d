"""Writing tables."""

import numpy as np
import pandas as pd

from data_prep import spreadsheets


def test_a_table_is_written_the_same_in_parts_with_no_formula_in_any(tmp_path, monkeypatch):
    table = pd.DataFrame(
        {
            "=word": ["a, b", "-", None, "=SUM(A1)", "é"],
            "bits": [-0.5, np.nan, 1 / 3, np.inf, 2],
            "share": pd.array([None, 0.25, 1, 0, None], "Float64"),
            "mixed": [1, "@x(", 2.5, None, True],
        },
        index=[3, 3, 1, 0, 0],
    )
    monkeypatch.setattr(spreadsheets, "_ROWS_AT_ONCE", 2)
    spreadsheets.write_table(table, path := tmp_path / "table.csv", float_format="%.2f")
    assert path.read_text("utf-8").splitlines() == [
        "'=word,bits,share,mixed",
        '"a, b",-0.50,,1',
        "-,,0.25,'@x(",
        ",0.33,1.00,2.5",
        "'=SUM(A1),inf,0.00,",
        "é,2.00,,True",
    ]
    spreadsheets.write_table(table[:0], path)
    assert path.read_text("utf-8").splitlines() == ["'=word,bits,share,mixed"]
