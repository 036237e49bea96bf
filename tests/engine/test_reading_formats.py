"""Packed files, workbooks, Parquet, SPSS, Stata and SAS, and the limits on them all."""

import gzip
import random
import zipfile
from datetime import date, datetime

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest

from linkage.errors import InputError
from linkage.reading import ReadOptions, as_table, limits, read_table

TYPED = {
    "id": ["001", "002", "003"],
    "surname": ["Müller", "NA", ""],
    "age": [41.0, None, 7.0],
    "born": [date(1909, 8, 10), date(2001, 2, 3), None],
    "sex": [1, 2, 9],
}
TEXT = TYPED | {
    "age": ["41", "", "7"],
    "born": ["1909-08-10", "2001-02-03", ""],
    "sex": ["1", "2", "9"],
}
CSV = "".join(f"{','.join(row)}\n" for row in [TEXT, *zip(*TEXT.values(), strict=True)]).encode()
SHEET = [list(TYPED), *map(list, zip(*TYPED.values(), strict=True))]


def write_workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in (sheets or {"People": SHEET}).items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def write_zip(path, members):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as package:
        for name, content in members.items():
            package.writestr(name, content)
    return path


WRITERS = {
    "gzip": lambda path: path.write_bytes(gzip.compress(CSV)),
    "zip": lambda path: write_zip(path, {"a/p.csv": CSV, "__MACOSX/._p.csv": "x", "a.pdf": "x"}),
    "xlsx": write_workbook,
    "zipped xlsx": lambda path: write_zip(path, {"p.xlsx": write_workbook(path).read_bytes()}),
    "parquet": lambda path: pq.write_table(pa.table(TYPED), path),
    "sav": lambda path: pyreadstat.write_sav(pd.DataFrame(TYPED), path),
    "zsav": lambda path: pyreadstat.write_sav(pd.DataFrame(TYPED), path, compress=True),
    "dta": lambda path: pyreadstat.write_dta(pd.DataFrame(TYPED), path),
    "xpt": lambda path: pyreadstat.write_xport(pd.DataFrame(TYPED), path),
}


@pytest.fixture
def path(tmp_path):
    """Its ending says nothing of its kind."""
    return tmp_path / "people.data"


def values(path, **options):
    return read_table(path, ReadOptions(**options)).data.to_pydict()


@pytest.mark.parametrize("kind", WRITERS)
def test_every_format_gives_the_same_text(path, kind):
    WRITERS[kind](path)
    assert values(path) == TEXT


@pytest.mark.parametrize("kind", WRITERS)
def test_a_file_cut_short_is_refused(path, kind):
    WRITERS[kind](path)
    whole = path.read_bytes()
    for size in (len(whole) - 30, *random.Random(1).sample(range(30, len(whole) - 30), 15)):
        path.write_bytes(whole[:size])
        with pytest.raises(InputError, match=r"people\.data"):
            read_table(path)


def test_frames_and_arrow_tables():
    assert as_table(pd.DataFrame(TYPED).set_index("id"), "t").data.to_pydict() == TEXT
    assert as_table(pa.table(TYPED), "t").data.to_pydict() == TEXT
    odd = pd.DataFrame(
        {
            "mixed": [7, "7a"],
            "long": [2**62 + 1, 1],
            "when": [datetime(2001, 2, 3), datetime(2001, 2, 3, 4, 5)],
            "kind": pd.Categorical(["a", None]),
        }
    )
    assert as_table(odd, "t").data.to_pydict() == {
        "mixed": ["7", "7a"],
        "long": [str(2**62 + 1), "1"],
        "when": ["2001-02-03", "2001-02-03 04:05:00"],
        "kind": ["a", ""],
    }


@pytest.mark.parametrize("write", [pyreadstat.write_sav, pyreadstat.write_dta])
def test_value_labels_replace_codes(path, write):
    write(pd.DataFrame(TYPED), path, variable_value_labels={"sex": {1: "Male", 2: "Female"}})
    assert values(path)["sex"] == ["Male", "Female", "9"]
    assert values(path, value_labels=False)["sex"] == ["1", "2", "9"]


def test_codes_declared_missing_are_blank(path):
    pyreadstat.write_sav(pd.DataFrame(TYPED), path, missing_ranges={"sex": [9]})
    assert values(path)["sex"] == ["1", "2", ""]


def test_a_case_of_missing_codes_is_a_record_and_an_empty_one_is_not(path):
    pyreadstat.write_sav(pd.DataFrame({"sex": [1, 9]}), path, missing_ranges={"sex": [9]})
    assert values(path) == {"sex": ["1", ""]}
    pyreadstat.write_sav(pd.DataFrame({"sex": [1, None]}), path, missing_ranges={"sex": [9]})
    assert values(path) == {"sex": ["1"]}
    assert "empty rows were skipped (row 2)" in read_table(path).notes[0]


def test_the_sheet_and_its_table_are_found(path):
    framed = [["Census 2030"], [], *([None, *row] for row in SHEET), [], ["Source: the office"]]
    write_workbook(path, Cover=[["Read me first"]], People=framed, Codes=[["a", "b"], [1, 2]])
    table = read_table(path)
    assert table.data.to_pydict() == TEXT
    assert (table.options.sheet, table.options.header_row, table.row_number(0)) == ("People", 3, 4)
    assert table.sheets == ("Cover", "People", "Codes")
    assert 'of 3 sheets, "People" was read' in table.notes[0]
    assert values(path, sheet="Codes") == {"a": ["1"], "b": ["2"]}
    with pytest.raises(InputError, match="Its sheets are: Cover, People, Codes"):
        values(path, sheet="Other")


def test_a_table_that_starts_far_from_the_first_cell(path):
    write_workbook(path, People=[[], [], *([None, None, *row] for row in SHEET)])
    table = read_table(path)
    assert (table.data.to_pydict(), table.row_number(0)) == (TEXT, 4)


def test_a_cell_merged_over_a_household_belongs_to_each_member(path):
    book = openpyxl.Workbook()
    rows = [["name", "street", "age"], ["Ann", "Bay Rd", 30], ["Bob", None, 3], ["Cy", None, 41]]
    for row in ([], *([None, *row] for row in rows)):
        book.active.append(row)
    book.active.merge_cells("C3:C4")
    book.save(path)
    assert values(path)["street"] == ["Bay Rd", "Bay Rd", ""]


def test_an_opendocument_sheet(path):
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    rows = (f"<table:table-row>{cell * 2}</table:table-row>" * 2).format("id", "name", 1, "Ann")
    content = f'<table:table table:name="People">{rows}</table:table>'
    kind = "application/vnd.oasis.opendocument.spreadsheet"
    write_zip(path, {"mimetype": kind, "META-INF/manifest.xml": "<a/>", "content.xml": content})
    assert values(path) == {"id": ["1"], "name": ["Ann"]}


def test_a_zip_of_several_tables_asks_which(path):
    write_zip(path, {"a.csv": "x,y\n1,2\n", "b.csv": CSV})
    with pytest.raises(InputError, match=r"holds these files: a\.csv, b\.csv"):
        read_table(path)
    assert values(path, member="b.csv") == TEXT


def test_what_is_not_a_file(tmp_path):
    for absent in (tmp_path / "absent.csv", tmp_path):
        with pytest.raises(InputError, match="cannot be read"):
            read_table(absent)


@pytest.mark.parametrize("kind", ["csv", *WRITERS])
@pytest.mark.parametrize(
    ("limit", "value"), [("ROWS", 2), ("COLUMNS", 4), ("FIELD_LENGTH", 9), ("FILE_BYTES", 50)]
)
def test_limits_hold_in_every_format(path, monkeypatch, kind, limit, value):
    path.write_bytes(CSV) if kind == "csv" else WRITERS[kind](path)
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(InputError, match=r"people\.data.* limit"):
        read_table(path)


@pytest.mark.parametrize("kind", ["csv", *WRITERS])
def test_a_file_at_the_limits_is_read(path, monkeypatch, kind):
    path.write_bytes(CSV) if kind == "csv" else WRITERS[kind](path)
    for limit, value in (("ROWS", 3), ("COLUMNS", 5), ("FIELD_LENGTH", 10)):
        monkeypatch.setattr(limits, limit, value)
    assert values(path) == TEXT


def test_a_file_that_unpacks_too_far_is_refused(path, monkeypatch):
    monkeypatch.setattr(limits, "PACKING_FLOOR", 10**5)
    for write in (
        lambda: path.write_bytes(gzip.compress(b"1" * 10**6)),
        lambda: write_zip(path, {"a.csv": b"1" * 10**6}),
        lambda: pq.write_table(pa.table({"a": pa.repeat(1, 10**6)}), path),
    ):
        write()
        with pytest.raises(InputError, match="unpacks to more than the limit"):
            read_table(path)


def test_a_stray_cell_far_away_is_refused_before_the_sheet_is_read(path):
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["XFD1000000"] = "x"
    book.save(path)
    with pytest.raises(InputError, match="reaches cell XFD1000000"):
        read_table(path)


@pytest.fixture
def public(shared_data):
    return shared_data / "formats"


class TestPublicSamples:
    @pytest.mark.parametrize(
        "name", ["sav", "zsav", "por", "dta", "sas7bdat", "xpt", "_bincompressed.sas7bdat"]
    )
    def test_numbers_dates_and_labels(self, public, name):
        found = values(public / "pyreadstat" / f"sample{'.' * ('.' not in name)}{name}")
        found = {heading.lower(): column for heading, column in found.items()}
        expected = values(public / "pyreadstat" / "sample.csv")
        for column in ("mychar", "mynum", "mydate"):
            assert found[column] == expected[column]
        assert (found["dtime"][1], found["mytime"][1]) == ("1880-05-06 10:10:10", "23:10:10")
        in_sas = "sas" in name or name == "xpt"
        assert found["mylabl"][:2] == (["1", "2"] if in_sas else ["Male", "Female"])

    @pytest.mark.parametrize(
        ("name", "shape", "column", "first"),
        [
            ("pyreadstat/hebrews.sav", (99, 1), "ותק_ב", "33"),
            ("pyreadstat/test_width.sav", (5, 4), "ResponseId", "R_0001xAxQxIo2PVH"),
            ("pyreadstat/dates.sas7bdat", (50, 3), "date", "2061-04-15"),
            ("pyreadstat/dates_xpt_v8.xpt", (19, 9), "dt", "1959-12-30 23:59:59"),
            ("pyreadstat/sas.xpt5", (10, 1), "I", "1"),
            ("pyreadstat/sample_missing.sav", (7, 7), "mylabl", "Male"),
            ("pyreadstat/missing_char.sav", (2, 1), "mychar", ""),
            ("pyreadstat/missing_test.dta", (1, 9), "var1", ""),
            ("pyreadstat/test_data_linux.sas7bdat", (3, 3), "SEXA", "Male"),
            ("haven/iris.sav", (150, 5), "Species", "setosa"),
            ("haven/iris.dta", (150, 5), "sepallength", "5.1"),
            ("haven/iris.sas7bdat", (150, 5), "Petal_Width", "0.2"),
            ("haven/umlauts.sav", (4, 1), "var1", "the ä umlaut"),
            ("haven/labelled-str.sav", (2, 1), "gender", "Male"),
            ("haven/labelled-num-na.sav", (2, 1), "VAR00002", "This is one"),
            ("haven/types.dta", (2, 8), "vdatetime", "2015-12-01 03:14:15"),
            ("haven/datetime-d.dta", (1, 1), "date", "2015-11-02"),
            ("haven/datetime.sas7bdat", (4, 5), "VAR3", "2015-02-02"),
            ("readxl/datasets.xls", (32, 11), "wt", "2.62"),
            ("readxl/datasets.xlsx", (32, 11), "wt", "2.62"),
            ("readxl/deaths.xls", (10, 6), "Date of birth", "1947-01-08"),
            ("readxl/deaths.xlsx", (10, 6), "Date of birth", "1947-01-08"),
            ("readxl/type-me.xls", (10, 2), "description", "empty"),
            ("readxl/type-me.xlsx", (10, 2), "description", "empty"),
        ],
    )
    def test_shapes_and_values(self, public, name, shape, column, first):
        data = read_table(public / name).data
        assert (data.shape, data[column][0].as_py()) == (shape, first)

    @pytest.mark.parametrize("ending", ["xls", "xlsx"])
    def test_a_sheet_with_notes_round_it(self, public, ending):
        found = values(public / "readxl" / f"deaths.{ending}", sheet="other")
        assert (len(found), len(found["Name"])) == (6, 10)

    def test_a_sas_catalogue_travels_in_a_zip(self, public, path):
        names = ("test_data_linux.sas7bdat", "test_formats_linux.sas7bcat")
        write_zip(path, {name: (public / "pyreadstat" / name).read_bytes() for name in names})
        assert values(path)["SEXA"] == ["Male", "Female", "Male"]
