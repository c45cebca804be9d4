import csv
import io

import polars as pl

from profilo_pipeline.profiles.spreadsheet import csv_bytes


def test_formulas_become_text_and_numbers_stay_numbers():
    cells = ["=1+1", " @SUM(A1)", "--size 3", "+A1", "\tx", "-1", "-2.5e3", "a,\r=b", None]
    written = csv_bytes(pl.DataFrame({"=name": cells, "figure": -1.5})).decode()
    names, figures = zip(*csv.reader(io.StringIO(written, newline="")), strict=True)
    assert names == ("'=name", "'=1+1", "' @SUM(A1)", "'--size 3", "'+A1", "'\tx", "-1", "-2.5e3", "a,\r=b", "")
    assert set(figures[1:]) == {"-1.5"}
