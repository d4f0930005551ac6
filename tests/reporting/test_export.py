import csv

import pandas as pd
import pytest

from pelican_lib.errors import PelicanError
from pelican_lib.reporting.export import write_table


def read_csv(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def test_csv_keeps_row_names_and_numbers(tmp_path):
    index = pd.MultiIndex.from_tuples([("a", 1), ("b", 2)], names=[None, "seed"])
    write_table(
        pd.DataFrame({"lead": [-1.5, None], "n": ["-3", "é, \n"]}, index), tmp_path / "t.CSV"
    )
    assert read_csv(tmp_path / "t.CSV") == [
        ["", "seed", "lead", "n"],
        ["a", "1", "-1.5", "-3"],
        ["b", "2", "", "é, \n"],
    ]


@pytest.mark.parametrize("text", ["=1+1", "+5.1 [3, 7]", "-x", "@SUM(A1)", " \t=A1", "-1+A1"])
def test_a_spreadsheet_finds_no_formula(tmp_path, text):
    write_table(pd.DataFrame({text: [text]}), tmp_path / "t.csv")
    assert read_csv(tmp_path / "t.csv") == [[f"'{text}"]] * 2


def test_latex_takes_every_cell_as_text(tmp_path):
    table = pd.DataFrame({"p_skip, %": [r"\input{x} & $", None]}, index=["[a]", "2 × 3"])
    write_table(table, tmp_path / "t.tex")
    lines = (tmp_path / "t.tex").read_text().splitlines()
    assert lines[2] == r" & p\_skip, \% \\"
    assert lines[4:6] == [
        r"{[a]} & {\textbackslash}input\{x\} \& \$ \\",
        r"2 {\texttimes} 3 & {\textendash} \\",
    ]


def test_another_suffix_is_refused(tmp_path):
    with pytest.raises(PelicanError, match=r"\.csv or \.tex"):
        write_table(pd.DataFrame(), tmp_path / "t.xlsx")
