"""Delimited text, in the forms in which people, Windows and spreadsheets save it."""

import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from linkage.errors import InputError
from linkage.reading import ReadOptions, read_table, record_ids

HEADER = ["id", "first name", "surname", "postcode", "age", "street"]
PEOPLE = [
    ["001", "José", "NULL", "01234", "41", "High St, Flat 2"],
    ["002", "Zoë", "NA", "00501", "7", "Mill Lane"],
    ["003", "Ann", "NAN", "02134", "", "Bay Road"],
    ["004", 'Bob "Bo"', "O\u2019Brien", "10001", "68", "Rue de l'Église"],
]


def text_of(rows, separator=",", ending="\n", **dialect):
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator=ending, **dialect).writerows(rows)
    return text.getvalue()


CLEAN = text_of([HEADER, *PEOPLE])
LINES = CLEAN.splitlines(keepends=True)


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("text") / "people.csv"

    def read_content(content, **options):
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, ReadOptions(**options))

    return read_content


def rows_of(table):
    return [table.data.column_names, *(list(row.values()) for row in table.data.to_pylist())]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-16-be"])
@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
def test_encodings_separators_and_line_ends(read, encoding, separator, ending):
    table = read(text_of([HEADER, *PEOPLE], separator, ending).encode(encoding))
    assert rows_of(table) == [HEADER, *PEOPLE]
    assert (table.options.separator, table.options.header_row) == (separator, 1)
    assert bool(table.notes) == (encoding == "cp1252")


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_one_accent_far_down_a_file(read, encoding):
    text = "id,phone,name\n" + "".join(f'{n},"(0{n})-#{n}",Ann\n' for n in range(30_000))
    assert read(f"{text}x,,Zoë\n".encode(encoding)).data["name"][-1].as_py() == "Zoë"


@pytest.mark.parametrize(
    ("text", "note"),
    [
        (CLEAN.rstrip("\n"), None),
        (CLEAN + "\n\n,,,,,\n  \n\x1a", None),
        ("".join([*LINES[:2], "\n", ",,,,,\n", *LINES[2:]]), None),
        (text_of([HEADER, *PEOPLE], quoting=csv.QUOTE_ALL), None),
        (text_of([[*row, ""] for row in (HEADER, *PEOPLE)]), None),
        (text_of([HEADER, *([*row, ""] for row in PEOPLE)]), None),
        (text_of([[*HEADER, ""], *PEOPLE]), None),
        ("sep=;\n" + text_of([HEADER, *PEOPLE], ";"), "starts in row 2"),
        ("Census 2030\n\n" + CLEAN, "starts in row 3"),
        ("Census 2030,,,,,\nExported,2030-04-01,,,,\n,,,,,\n" + CLEAN, "starts in row 4"),
        ("# made by a script, on a Monday\n" + CLEAN, "starts in row 2"),
        ("Key,Name,,Other,,\n" + CLEAN, "starts in row 2"),
        (f"```csv\n{CLEAN}```\n", "starts in row 2"),
        ("".join([LINES[0], ",,,,(years),\n", *LINES[1:]]), "skipped (row 2)"),
        (CLEAN + "Total,,,,116,\n", "skipped (row 6)"),
        (CLEAN + "\n(4 rows affected)\n", "skipped (row 7)"),
        ("".join([*LINES[:3], LINES[0], *LINES[3:]]), "header is repeated in row 4"),
    ],
)
def test_what_surrounds_a_table_is_skipped_and_said(read, text, note):
    table = read(text)
    assert rows_of(table) == [HEADER, *PEOPLE]
    assert note in " ".join(table.notes) if note else not table.notes


def test_a_space_after_each_separator_is_no_part_of_a_value(read):
    assert rows_of(read("id, name\n1, Ann\n2, Bob\n"))[1:] == [["1", "Ann"], ["2", "Bob"]]
    assert rows_of(read('id, street\n1, "High St, 2"\n2, "Bay"\n'))[1:] == [
        ["1", "High St, 2"],
        ["2", "Bay"],
    ]
    assert rows_of(read("id,name\n1, Ann\n2,Bob \n"))[1:] == [["1", " Ann"], ["2", "Bob "]]


def test_a_record_with_nothing_but_an_id_is_kept(read):
    table = read("".join([LINES[0], "000,,,,,\n", *LINES[1:], "005,,,,,\n"]))
    assert table.data["id"].to_pylist() == ["000", "001", "002", "003", "004", "005"]


def test_headings_are_kept_and_told_apart(read):
    table = read('" Prénom ","the ""name""",weight,weight,\nAnn,Lee,1,2,x\nBob,Ng,3,4,y\n')
    assert table.data.column_names == ["Prénom", 'the "name"', "weight", "weight (2)", "column 5"]


def test_a_file_with_no_header_loses_no_record(read):
    table = read("".join(LINES[1:]))
    assert rows_of(table)[1:] == PEOPLE
    assert "no header row" in table.notes[0]


def test_each_choice_can_be_made_by_hand(read):
    content = "made~by\nnr~name\n1~Иван\n".encode("cp1251")
    table = read(content, encoding="windows-1251", separator="~", header_row=2)
    assert rows_of(table) == [["nr", "name"], ["1", "Иван"]]
    assert rows_of(read("a,b\nc,d\n", header_row=0))[1:] == [["a", "b"], ["c", "d"]]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "people.csv is empty"),
        ("\n,,\n", {}, "people.csv is empty"),
        (LINES[0], {}, "people.csv has a header but no rows"),
        (LINES[0] + ",,,,,\n", {}, "people.csv has a header but no rows"),
        (CLEAN.replace("Mill Lane", "Mill, Lane"), {}, "people.csv: row 3 has 7 values"),
        (CLEAN.replace("Zoë,", ""), {}, "people.csv: row 3 has 5 values"),
        ("Title\n\n" + CLEAN.replace("Zoë,", ""), {}, "row 5 has 5 values"),
        (CLEAN + "005,Cy", {}, "row 6 has 2 values.*cut short"),
        (CLEAN + "00", {}, "row 6 has 1 value.*cut short"),
        (CLEAN + '005,Cy,Ng,1,2,"Bay Ro', {}, "row 6.*cut short"),
        ('id,name\n1,Ann\n2,"Bob\n3,Cy\n4,Di\n', {}, "quote opens in row 3"),
        ('[{"id": 1}]', {}, "JSON or markup"),
        ("<html><table></table></html>", {}, "JSON or markup"),
        (b"%PDF-1.7\n", {}, "not a kind of file"),
        (bytes(range(256)) * 9, {}, "another kind of file"),
        (CLEAN.encode("cp1252"), {"encoding": "utf-8"}, "not utf-8 text"),
        (CLEAN, {"encoding": "klingon"}, "not the name of a text encoding"),
        (CLEAN, {"separator": "::"}, "one plain character"),
        (CLEAN, {"header_row": 9}, "nothing in row 9"),
        (CLEAN, {"header_row": -1}, "nothing in row -1"),
    ],
)
def test_refusals_name_the_cause(read, content, options, message):
    with pytest.raises(InputError, match=message):
        read(content, **options)


def test_a_ragged_row_far_down_is_named(read):
    rows = [f"{number},Ann,Lee\n" for number in range(200_000)]
    rows[190_000] = "x,Ann\n"
    with pytest.raises(InputError, match="row 190002 has 2 values"):
        read("id,first,last\n" + "".join(rows))


def test_ids(read):
    assert record_ids(read(CLEAN), "id").to_pylist() == ["001", "002", "003", "004"]
    assert record_ids(read(CLEAN), None).to_pylist() == ["1", "2", "3", "4"]
    with pytest.raises(InputError, match='repeated ids: "001" in rows 4 and 6'):
        record_ids(read("Title\n\n" + CLEAN.replace("003", " 001")), "id")
    with pytest.raises(InputError, match="blank in rows 3 and 5"):
        record_ids(read(CLEAN.replace("002,", ",").replace("004,", " ,")), "id")


values = st.text("ab1 ,;|\t\"'\né#=", max_size=6) | st.sampled_from(["NA", "Total", "Müller"])


@given(
    st.lists(st.tuples(values, values, values), min_size=1, max_size=8),
    st.sampled_from(",;\t|"),
    st.sampled_from(["\n", "\r\n"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
)
@settings(derandomize=True, max_examples=300, deadline=None)
def test_any_values_come_back_as_typed(read, people, separator, ending, encoding):
    rows = [HEADER[:4], *([f"P{number}", *person] for number, person in enumerate(people))]
    assert rows_of(read(text_of(rows, separator, ending).encode(encoding))) == rows


@given(st.binary(max_size=40) | st.text('a1,;"\n\r #\0', max_size=30))
@settings(derandomize=True, max_examples=300, deadline=None)
def test_any_content_is_read_or_refused(read, content):
    try:
        assert read(content).data.num_rows
    except InputError as error:
        assert "people.csv" in str(error)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
@pytest.mark.parametrize("stretch", [4000, 4002, 4004])
def test_a_large_file_s_encoding_is_told_from_its_first_accents(
    tmp_path, monkeypatch, encoding, stretch
):
    monkeypatch.setattr("linkage.reading.parsing.BLOCK", 1024)
    monkeypatch.setattr("linkage.reading.delimited.MOST_TELLING", stretch)
    names = ["Ann"] * 1000 + ["Zoë Muñoz"] * 1000
    lines = ["id,name", *(f"{number},{name}" for number, name in enumerate(names))]
    (tmp_path / "people.csv").write_text("\n".join(lines), encoding)
    assert read_table(tmp_path / "people.csv").data["name"].to_pylist() == names


@pytest.mark.parametrize("last", ["Mariaé", "Anna Zoë", "Ana Muñoz", "Anna José", "Ana Maria José"])
def test_a_large_file_s_only_accent_may_be_in_its_last_bytes(tmp_path, monkeypatch, last):
    monkeypatch.setattr("linkage.reading.parsing.BLOCK", 1024)
    monkeypatch.setattr("linkage.reading.delimited.MOST_TELLING", 4096)
    names = ["Ann"] * 1022 + [last]
    lines = ["id,name", *(f"{number:05},{name}" for number, name in enumerate(names)), ""]
    (tmp_path / "people.csv").write_bytes("\n".join(lines).encode("cp1252"))
    assert read_table(tmp_path / "people.csv").data["name"].to_pylist() == names
