"""Files as particular programs export them, and as people leave them."""

import struct
import uuid
from datetime import date
from decimal import Decimal

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest
import xlsxwriter

from linkage.errors import InputError
from linkage.reading import ReadOptions, read_table
from tests.engine.test_reading_formats import SHEET, TEXT, values, write_workbook, write_zip


@pytest.fixture
def path(tmp_path):
    return tmp_path / "people.data"


@pytest.mark.parametrize("row_names", [("", ""), ('"1" ', '"2" ')])
def test_what_r_writes_is_read(path, row_names):
    text = '"id" "name" "age"\n{}"a1" "Lee, Ann" 30\n{}"a2" "" 7\n'
    path.write_text(text.format(*row_names))
    found = values(path)
    assert (found["id"], found["name"], found["age"]) == (
        ["a1", "a2"],
        ["Lee, Ann", ""],
        ["30", "7"],
    )


@pytest.mark.parametrize(("separator", "called"), [(" ", "spaces"), ("~", "tildes")])
def test_another_separator_is_asked_for(path, separator, called):
    path.write_text("id,name,age\n1,Ann,30\n2,Bob,7\n".replace(",", separator))
    with pytest.raises(InputError, match=f"parted by {called}. Name its separator"):
        read_table(path)
    assert values(path, separator=separator)["name"] == ["Ann", "Bob"]


def test_one_column_of_full_names_is_read(path):
    path.write_text("full name\nAnn B Lee\nBob C Day\n")
    assert values(path) == {"full name": ["Ann B Lee", "Bob C Day"]}


@pytest.mark.parametrize("name", ["Émile", "Łukasz", "Иван", "李明"])
def test_garbled_accents_are_pointed_out(path, name):
    spoilt = name.encode().decode("cp1252", "replace")
    path.write_text(f"id,name\n1,JOSÉ»\n2,{spoilt}\n3,JOÃO Ångström\n", "utf-8")
    (note,) = read_table(path).notes
    assert "accents look garbled in row 3," in note


def test_a_template_before_the_records_is_passed_over(path):
    write_workbook(path, Template=SHEET[:1], People=SHEET)
    assert values(path) == TEXT


@pytest.mark.parametrize("stray", ["x", None])
def test_a_far_cell_is_refused_only_if_it_holds_something(path, stray):
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        sheet.write_column("A1", ["name", "Ann"])
        sheet.write("CL1048576", stray, book.add_format({"bold": True}))
    if stray:
        with pytest.raises(InputError, match="reaches cell CL1048576, though nearly all"):
            read_table(path)
    else:
        assert values(path) == {"name": ["Ann"]}


def test_workbook_dates_before_1900_are_blank_with_a_note(path):
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        sheet.write_column("A1", ["name", "Ann", "Bob"])
        sheet.write_column("B1", ["born", -5000, 18622], book.add_format({"num_format": 14}))
    table = read_table(path)
    assert table.data["born"].to_pylist() == ["", "1950-12-25"]
    assert '"born" has dates before 1900, or of zero, in row 2' in table.notes[0]


@pytest.mark.parametrize(
    ("write", "display", "unit"),
    [
        (pyreadstat.write_dta, "%tdDD/NN/CCYY", 1),
        (pyreadstat.write_dta, "%tcDDmonCCYY_HH:MM", 86_400_000),
        (pyreadstat.write_xport, "WORDDATE18.", 1),
        (pyreadstat.write_xport, "NLDATM20.", 86_400),
    ],
)
def test_dates_with_a_display_format_of_their_own(path, write, display, unit):
    days = (date(1950, 12, 25) - date(1960, 1, 1)).days
    write(pd.DataFrame({"born": [float(days * unit)]}), path, variable_format={"born": display})
    assert values(path) == {"born": ["1950-12-25"]}


def test_parquet_s_rarer_types(path):
    key = uuid.UUID(int=7)
    data = pa.Table.from_pandas(
        pd.DataFrame({"month": pd.PeriodIndex(["1950-12", None], freq="M")})
    )
    for name, column in {
        "key": pa.array([key.bytes, None], pa.uuid()),
        "extra": pa.array(["{}", None], pa.json_()),
        "small": pa.array([Decimal("4.50"), Decimal(0)], pa.decimal32(5, 2)),
        "age": pa.array([Decimal(41), Decimal(100)], pa.decimal128(38, 10)),
    }.items():
        data = data.append_column(name, column)
    pq.write_table(data, path)
    assert values(path) == {
        "month": ["1950-12", ""],
        "key": [str(key), ""],
        "extra": ["{}", ""],
        "small": ["4.5", "0"],
        "age": ["41", "100"],
    }


def test_a_header_row_that_cannot_be_used_is_not_ignored(path):
    path.write_text("id,name\n1,Ann\n")
    for row in (-500, 3, 10**30):
        with pytest.raises(InputError, match="Choose another header row"):
            read_table(path, ReadOptions(header_row=row))
    pq.write_table(pa.table({"id": [1]}), path)
    assert "has no header row to choose" in read_table(path, ReadOptions(header_row=9)).notes[0]


def test_a_far_cell_in_other_workbooks(path):
    row = '<table:table-row><table:table-cell office:value-type="string"><text:p>a</text:p>'
    row += "</table:table-cell></table:table-row>"
    gap = (
        '<table:table-row table:number-rows-repeated="999999"><table:table-cell/></table:table-row>'
    )
    sheet = '<table:table table:name="{}">{}</table:table>'.format
    kind = {
        "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
        "META-INF/manifest.xml": "<a/>",
    }
    write_zip(
        path,
        kind | {"content.xml": sheet("A", row + row.replace(">a<", ">b<") + gap) + sheet("B", row)},
    )
    assert values(path) == {"a": ["b"]}
    write_zip(path, kind | {"content.xml": sheet("A", row + gap + row)})
    with pytest.raises(InputError, match="a stray cell far below"):
        read_table(path)
    extent = b"\x94\x01\x10" + struct.pack("<4I", 0, 1_048_575, 0, 89)
    write_zip(path, {"xl/workbook.bin": "", "xl/worksheets/sheet1.bin": extent})
    with pytest.raises(InputError, match="reaches cell CL1048576"):
        read_table(path)
