"""Both files of a small project, saved in other ways, through `hearthlink link`."""

import csv
import gzip
import subprocess
import sys

import pandas as pd
import pyreadstat
import pytest

from linkage.cli import main
from linkage.simulate import simulate


@pytest.fixture(scope="module")
def frames(tmp_path_factory):
    folder = tmp_path_factory.mktemp("intake")
    simulate(folder, people=150)
    return [
        pd.read_csv(folder / f"{side}.csv", dtype=str, keep_default_na=False).replace(
            "Torres", "Muñoz"
        )
        for side in ("census", "survey")
    ]


def as_csv(frame, path, **options):
    frame.to_csv(path, index=False, **options)


def arguments(folder, frames, save=as_csv):
    paths = [folder / "census.data", folder / "survey.data"]
    for frame, path in zip(frames, paths, strict=True):
        save(frame, path)
    return ["link", *map(str, paths), "--out", str(folder / "out.csv")]


def linked(folder, frames, *options, save=as_csv):
    assert main([*arguments(folder, frames, save), *options]) == 0
    with (folder / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def links(rows):
    return {(census, survey) for census, survey, _, _, decision, *_ in rows if decision == "link"}


@pytest.fixture(scope="module")
def clean(frames, tmp_path_factory):
    return linked(tmp_path_factory.mktemp("clean"), frames)


def as_workbook(frame, path):
    with path.open("wb") as file:
        frame.to_excel(file, index=False, startrow=2, startcol=1, engine="openpyxl")


SAVINGS = {
    "Windows": lambda frame, path: as_csv(
        frame, path, sep=";", encoding="cp1252", lineterminator="\r\n"
    ),
    "Unicode text": lambda frame, path: as_csv(frame, path, sep="\t", encoding="utf-16"),
    "titled and gzipped": lambda frame, path: path.write_bytes(
        gzip.compress(f"\ufeffPeople\n\n{frame.to_csv(index=False, sep='|')}\n\n".encode())
    ),
    "other headings": lambda frame, path: as_csv(
        frame.rename(columns=lambda name: f" {name.replace('_', ' ').upper()}"), path
    ),
    "Excel": as_workbook,
    "Parquet": pd.DataFrame.to_parquet,
    "SPSS": pyreadstat.write_sav,
    "Stata": pyreadstat.write_dta,
}


@pytest.mark.parametrize("saving", SAVINGS)
def test_the_decisions_are_those_of_the_clean_files(tmp_path, frames, clean, saving):
    assert len(links(clean)) > 120
    assert linked(tmp_path, frames, save=SAVINGS[saving]) == clean


def test_odd_headings_extras_and_odd_values_travel_to_the_export(tmp_path, frames):
    census, survey = (frame.copy() for frame in frames)
    census["weight"], census["decision"], survey['Où "né"'] = "1.50", "later", "NA"
    survey.loc[:2, "last_name"] = ["NULL", "NA", "NAN"]
    survey["id"] = survey["id"].str[1:]
    header, *rows = linked(tmp_path, [census, survey[survey.columns[::-1]]], "--with-fields")
    assert len(set(header)) == len(header)
    assert header[2:5:2] == ["weight", "decision"]
    by_id = {row[1]: dict(zip(header, row, strict=True)) for row in rows}
    assert [by_id[f"0000000{n}"]["survey_last_name"] for n in "123"] == ["NULL", "NA", "NAN"]
    first = dict(zip(header, rows[0], strict=True))
    assert (first["census_weight"], first["census_decision"]) == ("1.50", "later")
    assert (first['survey_Où "né"'], first["survey_cluster"][:3]) == ("NA", "000")


def test_codes_can_be_read_in_place_of_their_labels(tmp_path, frames):
    def save(frame, path):
        pyreadstat.write_sav(frame, path, variable_value_labels={"sex": {"M": "Man", "F": "Woman"}})

    header, first, *_ = linked(tmp_path, frames, "--with-fields", "--survey-codes", save=save)
    sexes = first[header.index("census_sex")], first[header.index("survey_sex")]
    assert sexes in (("Man", "M"), ("Woman", "F"))


def test_row_numbers_serve_as_ids(tmp_path, frames, clean, capsys):
    rows = linked(tmp_path, [frame.drop(columns="id") for frame in frames])
    assert links(rows) == {(one.lstrip("C0"), other.lstrip("S0")) for one, other in links(clean)}
    assert "row numbers serve as ids" in capsys.readouterr().err


def test_the_same_ids_in_both_files_are_no_evidence(tmp_path, frames, clean):
    rows = linked(tmp_path, [frame.assign(id=frame["id"].str[1:]) for frame in frames])
    assert links(rows) == {(one[1:], other[1:]) for one, other in links(clean)}


@pytest.mark.parametrize(
    ("value", "message"), [("S00000001", '"S00000001" in rows 2 and 7'), ("", "blank in row 7")]
)
def test_repeated_or_blank_ids_are_refused(tmp_path, frames, capsys, value, message):
    survey = frames[1].copy()
    survey.loc[5, "id"] = value
    assert main(arguments(tmp_path, [frames[0], survey])) == 1
    (said,) = capsys.readouterr().err.splitlines()
    assert "survey.data" in said and message in said
    assert not (tmp_path / "out.csv").exists()


def test_csv_files_need_no_slow_library(tmp_path, frames):
    code = "import sys, review.server.cli as cli; cli.main(); print(*sys.modules)"
    command = [sys.executable, "-c", code, *arguments(tmp_path, frames)]
    loaded = set(subprocess.check_output(command, text=True).split())
    assert (tmp_path / "out.csv").exists()
    assert not loaded & {"pandas", "scipy.stats", "django", "pyreadstat", "python_calamine"}
