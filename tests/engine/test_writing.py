import csv

import openpyxl
import pyarrow as pa
import pyarrow.parquet
import pyreadstat
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from python_calamine import CalamineWorkbook

from linkage.errors import InputError
from linkage.writing import excel
from linkage.writing.formats import FORMATS, with_fields, write_table

AWKWARD = ["00024", "NA", "Muñoz", 'say "hi", twice', "two\nlines", "李", "-3.5", "<r>x</r>"]
FORMULAS = ["=1+1", "+cmd|' /C calc'!A0", "-2+3", "@SUM(A1)", "\t=A1"]


def sheets(path):
    book = CalamineWorkbook.from_path(path)
    return [
        book.get_sheet_by_name(name, load_merged_cells=False).to_python()
        for name in book.sheet_names
    ]


def read(path):
    """The header and the rows, by a reader that shares nothing with the writer."""
    if path.suffix == ".csv":
        with path.open(newline="", encoding="utf-8") as file:
            return list(csv.reader(file))
    if path.suffix == ".xlsx":
        return sheets(path)[0]
    if path.suffix == ".parquet":
        frame = pyarrow.parquet.read_table(path).to_pandas()
    else:
        frame, _ = getattr(pyreadstat, f"read_{path.suffix[1:]}")(path)
    return [list(frame.columns), *frame.to_numpy().tolist()]


@pytest.mark.parametrize("ending", FORMATS)
def test_values_come_out_as_they_went_in(tmp_path, ending):
    values = [*AWKWARD, "é" * 1500]
    weights = [-1.25 * row for row in range(len(values))]
    path = tmp_path / f"out.{ending}"
    write_table(pa.table({"name": pa.array(values).dictionary_encode(), "weight": weights}), path)
    header, *rows = read(path)
    assert header == ["name", "weight"]
    assert [row[0] for row in rows] == values
    assert [float(row[1]) for row in rows] == weights


@pytest.mark.parametrize("ending", FORMATS)
def test_a_table_without_rows_keeps_its_header(tmp_path, ending):
    path = tmp_path / f"out.{ending}"
    write_table(pa.schema({"a": pa.string(), "b": pa.float64()}).empty_table(), path)
    assert read(path) == [["a", "b"]]


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=6)))
def test_csv_changes_nothing_but_a_leading_apostrophe(tmp_path_factory, values):
    path = tmp_path_factory.mktemp("csv") / "out.csv"
    write_table(pa.table({"a": pa.array(values, pa.string()), "n": [1] * len(values)}), path)
    for value, (written, _) in zip(values, read(path)[1:], strict=True):
        assert written == value or (written == f"'{value}" and value.lstrip()[0] in "=+-@")


def test_csv_marks_formulas_and_leaves_numbers_and_ids_usable(tmp_path):
    ids = ["-Nx3_a", "+12", "@7", "007", "=HYPERLINK(A1)"]
    plain = ["-3.5", "+44 20 7946 0958", "-", "a=b", "+1e5"]
    notes = write_table(
        pa.table({"census_id": ids, "=text": FORMULAS, "plain": plain}), tmp_path / "out.csv"
    )
    columns = [list(column) for column in zip(*read(tmp_path / "out.csv"), strict=True)]
    assert columns[0][1:] == [*ids[:4], "'=HYPERLINK(A1)"]
    assert columns[1] == [f"'{text}" for text in ["=text", *FORMULAS]]
    assert columns[2][1:] == plain
    assert "(6)" in notes[0]


def test_excel_keeps_formulas_as_text(tmp_path):
    write_table(pa.table({"text": FORMULAS}), tmp_path / "out.xlsx")
    assert [row[0] for row in read(tmp_path / "out.xlsx")[1:]] == FORMULAS
    cells = openpyxl.load_workbook(tmp_path / "out.xlsx").active["A"][1:]
    assert {(cell.data_type, cell.number_format) for cell in cells} == {("s", "@")}


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.lists(st.text(st.characters(codec="utf-8") | st.sampled_from("<>&_ \r\n"), max_size=6)))
@example(["_x0041_", "_x005F_x0041_", "_x0041\r", "]]>", "\uffff", " a"])
def test_excel_holds_any_text_exactly(tmp_path_factory, values):
    path = tmp_path_factory.mktemp("excel") / "out.xlsx"
    table = pa.table({"<r>a</r>": pa.array(values, pa.string()), "n": [1e-7] * len(values)})
    write_table(table, path)
    assert read(path) == [table.column_names, *([value, 1e-7] for value in values)]


def test_excel_continues_on_further_sheets_and_says_so(tmp_path, monkeypatch):
    monkeypatch.setattr(excel, "SHEET_ROWS", 4)
    notes = write_table(pa.table({"n": range(9)}), tmp_path / "out.xlsx", about=["Provisional"])
    book = CalamineWorkbook.from_path(tmp_path / "out.xlsx")
    assert book.sheet_names == ["Part 1 of 3", "Part 2 of 3", "Part 3 of 3", "About"]
    *parts, about = sheets(tmp_path / "out.xlsx")
    assert [row for part in parts for row in part[1:]] == [[n] for n in range(9)]
    assert "3 sheets" in notes[0]
    assert about == [["Provisional"], [notes[0]]]


@pytest.mark.parametrize("ending", ["sav", "dta"])
def test_headers_become_valid_names_and_survive_as_labels(tmp_path, ending):
    headers = ["Prénom usuel", "prenom_usuel", "2nd", "by", "x" * 70, "x" * 71, "?"]
    write_table(pa.table({header: ["a"] for header in headers}), tmp_path / f"out.{ending}")
    _, meta = getattr(pyreadstat, f"read_{ending}")(tmp_path / f"out.{ending}")
    assert meta.column_labels == headers
    assert meta.column_names[:4] == ["Prenom_usuel", "prenom_usuel_2", "v_2nd", "v_by"]


@pytest.mark.parametrize("ending", FORMATS)
def test_a_failure_leaves_the_earlier_file_and_nothing_else(tmp_path, ending):
    def batches():
        yield pa.record_batch({"a": ["x"]})
        raise InputError("stopped")

    path = tmp_path / f"out.{ending}"
    path.write_text("earlier")
    with pytest.raises(InputError, match="stopped"):
        write_table(pa.RecordBatchReader.from_batches(pa.schema({"a": "string"}), batches()), path)
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text() == "earlier"


@pytest.mark.parametrize(
    ("name", "cause"), [("no/out.csv", "does not exist"), (".", "folder"), ("a.xls", r"\.xlsx")]
)
def test_a_bad_destination_names_the_cause(tmp_path, name, cause):
    with pytest.raises(InputError, match=cause):
        write_table(pa.table({"a": [1]}), tmp_path / name)


def test_original_fields_stay_apart_from_our_columns():
    decisions = pa.table(
        {
            "census_id": ["b", None],
            "weight": [9.0, None],
            "census_row": [1, None],
            "survey_row": [0, 1],
        }
    )
    census = pa.table({"id": ["a", "b"], "weight": ["70", "080"]})
    table = with_fields(decisions, census, pa.table({"Name": ["Ann", "Bo"]})).read_all()
    assert table.to_pydict() == {
        "census_id": ["b", None],
        "weight": [9.0, None],
        "census_id_original": ["b", None],
        "census_weight": ["080", None],
        "survey_Name": ["Ann", "Bo"],
    }


@pytest.mark.parametrize("ending", ["sav", "dta"])
def test_statistical_files_carry_no_time_of_writing_and_cut_nothing_short(tmp_path, ending):
    path = tmp_path / f"out.{ending}"
    write_table(pa.table({"a": ["x"]}), path, about=["Review is finished."])
    _, meta = getattr(pyreadstat, f"read_{ending}")(path)
    assert (meta.creation_time.year, meta.file_label) == (2000, "Review is finished.")
    with pytest.raises(InputError, match="zero byte"):
        write_table(pa.table({"a": ["x\0y"]}), path)
