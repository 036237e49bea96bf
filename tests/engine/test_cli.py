"""`hearthlink link`: the decisions file, and what bad input does."""

import shutil
import subprocess
import sys
import threading
from typing import get_args

import pandas as pd
import pyarrow as pa
import pytest

from linkage.cli import main
from linkage.reading import workbook
from linkage.spec import MethodName
from linkage.writing.formats import write_table

COLUMNS = ["census_id", "survey_id", "weight", "probability", "decision", "decided_by"]
FILES = ("census.csv", "survey.csv")


@pytest.fixture(autouse=True)
def in_a_folder(simulated_files, tmp_path, monkeypatch):
    for name in FILES:
        shutil.copy(simulated_files / name, tmp_path)
    monkeypatch.chdir(tmp_path)


def read(name):
    return pd.read_csv(name, dtype=str, keep_default_na=False)


def link(*options):
    return main(["link", *FILES, "--out", "out.csv", *options])


@pytest.mark.parametrize("method", get_args(MethodName))
def test_every_record_is_linked_once_or_proposed_or_listed_alone(method):
    assert link("--method", method) == 0
    rows = read("out.csv")
    assert list(rows.columns[:6]) == COLUMNS
    assert set(rows.decision) <= {"link", "possible", "nonlink"}
    alone, paired = rows[rows.decision == "nonlink"], rows[rows.decision != "nonlink"]
    assert ((alone.census_id == "") != (alone.survey_id == "")).all()
    assert not paired.duplicated(COLUMNS[:2]).any()
    for column, name in zip(COLUMNS, FILES, strict=False):
        assert rows[rows.decision == "link"][column].is_unique
        unpaired = set(read(name).id) - set(paired[column])
        assert sorted(filter(None, alone[column])) == sorted(unpaired)


def test_the_weights_written_agree_with_the_cutoffs_shown(capsys):
    link()
    upper = float(capsys.readouterr().err.split("UPPER ")[1].split(",")[0])
    assert pd.read_csv("out.csv").query("decision == 'link'").weight.min() > upper


def test_with_fields_adds_each_records_own_values():
    link("--with-fields")
    rows = read("out.csv").query("survey_id != ''")
    assert list(rows.survey_last_name) == list(
        read(FILES[1]).set_index("id").last_name[rows.survey_id]
    )


def test_a_saved_spec_repeats_the_run(tmp_path):
    assert link("--save-spec", "spec.json", "--method", "freq") == 0
    first = (tmp_path / "out.csv").read_bytes()
    assert link("--spec", "spec.json") == 0
    assert (tmp_path / "out.csv").read_bytes() == first


@pytest.mark.parametrize(
    ("name", "content", "options", "message"),
    [
        ("survey.csv", None, [], "survey.csv"),
        ("survey.csv", "", [], "survey.csv"),
        ("survey.csv", "id,first_name,last_name\n", [], "survey.csv"),
        ("survey.csv", "id,colour\n1,red\n2,blue\n", [], "compare"),
        ("spec.json", "{", ["--spec", "spec.json"], "spec cannot be used"),
        ("spec.json", '{"format": 2}', ["--spec", "spec.json"], "format"),
        ("spec.json", '{"passes": [{"keys": ["hat"]}]}', ["--spec", "spec.json"], "“hat”"),
        ("unused", "", ["--method", "best"], "invalid choice"),
        ("unused", "", ["--out", "census.csv"], "Write elsewhere"),
        ("known.csv", "", ["--labels", "known.csv", "--out", "known.csv"], "Write elsewhere"),
        ("unused", "", ["--save-spec", "out.csv"], "Write elsewhere"),
        ("unused", "", ["--out", "nowhere/out.csv"], "nowhere"),
        ("unused", "", ["--save-spec", "nowhere/spec.json"], "nowhere"),
    ],
)
def test_bad_input_gets_one_message_and_no_file(tmp_path, capsys, name, content, options, message):
    if content is None:
        (tmp_path / name).unlink()
    else:
        (tmp_path / name).write_text(content)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert link(*options) == 1
    (said,) = capsys.readouterr().err.splitlines()
    assert message in said
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_progress_shows_on_a_terminal(monkeypatch, capsys):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    link()
    assert "Scoring pairs…" in capsys.readouterr().err


def test_the_engine_imports_neither_django_nor_celery():
    program = """
import importlib, pkgutil, sys, linkage
for module in pkgutil.walk_packages(linkage.__path__, "linkage."):
    importlib.import_module(module.name)
assert "linkage.methods.household.method" in sys.modules
assert not {"django", "celery", "review"} & sys.modules.keys()
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_a_slow_kind_of_file_is_read_where_ctrl_c_can_stop_it(monkeypatch, capsys):
    readers = []

    def interrupted(*_):
        readers.append(threading.current_thread())
        raise KeyboardInterrupt

    write_table(pa.table(read(FILES[1])[:5]), "survey.xlsx")
    monkeypatch.setattr(workbook, "read_workbook", interrupted)
    assert main(["link", "absent.csv", "survey.xlsx", "--out", "out.csv"]) == 1
    assert "absent.csv cannot be read" in capsys.readouterr().err
    assert not readers
    assert main(["link", FILES[0], "survey.xlsx", "--out", "out.csv"]) == 130
    assert readers == [threading.main_thread()]
