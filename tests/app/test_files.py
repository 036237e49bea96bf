import errno
import gzip
import io
import zipfile
from collections import namedtuple
from pathlib import Path
from uuid import uuid4

import pyarrow as pa
import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.urls import reverse
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from linkage.errors import InputError
from linkage.reading import as_table
from review.models import Decision, Record, Upload
from review.models.decisions import Label
from review.services import jobs, projects
from review.services.files import records, versions
from review.services.runs.people import values_as_in
from review.services.workflow import loading
from review.services.workflow import uploads as uploading
from tests.stored.work import decide, pairs_of

PEOPLE = "id,name,age\n01,Ann,30\n02,Bob,41\n03,Cy,7\n"


@pytest.fixture
def add(project, manager, tmp_path):
    def add_text(text, **options):
        (tmp_path / "people.csv").write_text(text)
        options.setdefault("id_column", "id")
        return loading.add_file(project, manager, "survey", tmp_path / "people.csv", **options)

    return add_text


def pks(datafile):
    ids = versions.source_ids(datafile).to_pylist()
    return dict(zip(ids, versions.record_pks(datafile).tolist(), strict=True))


def stored(project):
    present = project.records.filter(present=True).select_related("file")
    return {record.source_id: records.values_of(record) for record in present}


def stored_files(project):
    return [
        path for path in Path(default_storage.path(project.folder)).rglob("*") if path.is_file()
    ]


def test_a_replacement_keeps_records_by_id(project, add):
    first = add(PEOPLE)
    digests = dict(project.records.values_list("source_id", "digest"))
    second = add("id,name,age\n04,Di,9\n02,Rob,41\n01,Ann,30\n")
    assert second.changes == {"added": 1, "changed": 1, "removed": 1}
    assert [pks(first)[key] == pks(second)[key] for key in ("01", "02")] == [True, True]
    assert stored(project)["02"] == {"id": "02", "name": "Rob", "age": "41"}
    assert sorted(stored(project)) == ["01", "02", "04"]
    now = dict(project.records.values_list("source_id", "digest"))
    assert (now["01"] == digests["01"], now["02"] == digests["02"]) == (True, False)
    assert versions.source_table(first).data["name"].to_pylist() == ["Ann", "Bob", "Cy"]
    assert pks(add(PEOPLE)) == pks(first)


@pytest.mark.parametrize(
    "text",
    [
        "AGE,id,Name\n30,01,Ann\n41,02,Bob\n7,03,Cy\n",
        "id,given,age\n01,Ann,30\n02,Bob,41\n03,Cy,7\n",
        "id,name,town\n01,Ann,Ayr\n02,Bob,Rye\n03,Cy,Ely\n",
        "id,name,age,sex\n01,Ann,30,F\n02,Bob,41,M\n03,Cy,7,M\n",
    ],
)
def test_new_headings_or_columns_change_nobody(project, add, text):
    add(PEOPLE)
    digests = set(project.records.values_list("pk", "digest"))
    assert add(text).changes == {"added": 0, "changed": 0, "removed": 0}
    assert set(project.records.values_list("pk", "digest")) == digests
    assert list(stored(project)["01"]) == text.split("\n")[0].split(",")


@pytest.mark.parametrize("id_column", ["id", ""])
def test_saving_in_a_spreadsheet_changes_nobody(project, add, id_column):
    add(PEOPLE, id_column=id_column)
    digests = set(project.records.values_list("pk", "digest"))
    resaved = add("id;name;age\n1;Ann ;30.0\n2;Bob;41.0\n3;Cy;7.0\n", id_column=id_column)
    assert resaved.changes == {"added": 0, "changed": 0, "removed": 0}
    assert set(project.records.values_list("pk", "digest")) == digests
    assert stored(project)["1"] == {"id": "1", "name": "Ann ", "age": "30.0"}


BORN = "id,name,born\n1,Ann,1950-12-25\n2,Bob,1984-03-04\n3,Cy,2001-07-19\n"


@pytest.mark.parametrize("id_column", ["id", ""])
@pytest.mark.parametrize(
    "dates",
    ["25/12/1950 04/03/1984 19/07/2001", "12/25/50 3/4/84 7/19/01", "18622 30745 37091"],
)
def test_dates_in_another_form_change_nobody(add, id_column, dates):
    first = add(BORN, id_column=id_column)
    resaved = "id,name,born\n1,Ann,{}\n2,Bob,{}\n3,Cy,{}\n".format(*dates.split())
    second = add(resaved, id_column=id_column)
    assert (second.changes, pks(second)) == ({"added": 0, "changed": 0, "removed": 0}, pks(first))


def test_a_date_corrected_while_its_form_changes_is_a_change(add):
    add(BORN)
    second = add("id,name,born\n1,Ann,25/12/1950\n2,Bob,03/04/1984\n3,Cy,19/07/2001\n")
    assert second.changes["changed"] == 1


def test_a_batch_whose_dates_would_be_misread_is_not_appended(add):
    add("id,born\n1,25/12/1950\n2,19/07/2001\n3,30/01/1960\n")
    with pytest.raises(InputError, match='dates in "born" have the day, month and year'):
        add("id,born\n4,12/25/1970\n5,03/04/1984\n", mode="append")
    assert add("id,born\n4,1970-12-25\n5,1984-03-04\n", mode="append").rows == 5


def test_a_correction_is_seen_under_a_new_heading_in_a_new_place(add):
    first = add(PEOPLE)
    second = add("id,sex,AGE,given\n01,F,30,Ann\n02,M,41,Rob\n03,M,7,Cy\n")
    assert second.changes["changed"] == 1
    corrected = Record.objects.get(source_id="02")
    assert values_as_in(corrected, first) == {"id": "02", "name": "Rob", "age": "41"}


def test_other_people_under_the_same_ids_and_new_headings_are_changed(add):
    add(PEOPLE)
    assert add("id,nom,ans\n01,Di,9\n02,Ed,60\n03,Flo,22\n").changes["changed"] == 3


def test_without_ids_the_columns_left_must_tell_people_apart(add):
    add("name,sex\nAnn,F\nDi,F\nBob,M\n", id_column="")
    assert add("sex,nom,age\nF,Flo,3\nM,Ed,4\n", id_column="").changes["added"] == 2


def test_without_ids_one_column_may_take_another_s_place(add):
    first = add("name,age,note\nAnn,30,x\nBob,41,y\n", id_column="")
    assert pks(add("name,age,town\nAnn,30,Ayr\nBob,41,Rye\n", id_column="")) == pks(first)


def test_ids_that_differ_only_in_zeros_stay_apart(add):
    first = pks(add("id,name\n01,Ann\n1,Bob\n2,Cy\n"))
    second = pks(add("id,name\n1,Bob\n01,Ann\n3,Di\n"))
    assert (second["01"], second["1"]) == (first["01"], first["1"])


def test_appending_adds_and_never_overwrites(project, add):
    first = add(PEOPLE)
    second = add("age,ID,name,sex\n9,04,Di,F\n41,02,Bob,\n", mode="append", id_column="ID")
    assert second.changes == {"added": 1, "changed": 0, "removed": 0}
    assert versions.source_table(second).data.to_pydict() == {
        "id": ["01", "02", "03", "04"],
        "name": ["Ann", "Bob", "Cy", "Di"],
        "age": ["30", "41", "7", "9"],
        "sex": ["", "", "", "F"],
    }
    assert pks(first).items() <= pks(second).items()
    with pytest.raises(InputError, match=r'same ids, starting with "01" \(row 3\)'):
        add("id,name,age,sex\n05,Ed,1,M\n01,Flo,2,F\n", mode="append")
    with pytest.raises(InputError, match="lacks these columns: age, sex"):
        add("id,name\n05,Ed\n", mode="append")
    with pytest.raises(InputError, match='must also use the id column "id"'):
        add("id,name,age,sex\n05,Ed,1,M\n", mode="append", id_column="")


def test_decisions_never_follow_row_numbers(project, add):
    first = pks(add("name,age\nAnn,30\nBob,41\nBob,41\n", id_column=""))
    second = pks(add("name,age\nBob,41\nAnn,31\nBob,41\n", id_column=""))
    assert (second["1"], second["3"]) == (first["2"], first["3"])
    assert second["2"] not in first.values()
    assert stored(project)["1"]["name"] == "Bob"
    third = pks(add("name,age\nAnn,31\n", id_column="", mode="append"))
    assert list(third) == ["1", "2", "3", "4"]


def test_the_same_id_in_both_files_is_two_records(project, manager, add, tmp_path):
    survey = add(PEOPLE)
    census = loading.add_file(project, manager, "census", tmp_path / "people.csv", id_column="id")
    assert not set(pks(census).values()) & set(pks(survey).values())


cells = st.text('ab ,"\\\n\té\x1f\0', max_size=3)
uploads = st.tuples(
    st.dictionaries(st.sampled_from("12345"), cells, min_size=1),
    st.sampled_from(["replace", "append"]),
)


@given(st.lists(uploads, min_size=1, max_size=4))
@settings(
    derandomize=True,
    max_examples=25,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)
def test_any_series_of_uploads_leaves_the_right_records(project, manager, series):
    project, expected, known = projects.create("Series", manager), {}, {}
    for people, mode in series:
        if mode == "append":
            people = {key: expected.get(key, name) for key, name in people.items()}
        table = as_table(pa.table({"id": list(people), "name": list(people.values())}), "t")
        datafile = loading.add_table(project, manager, "census", table, "", "id", mode)
        expected = expected | people if mode == "append" else people
        assert versions.source_table(datafile).data["name"].to_pylist() == list(expected.values())
        shown = str.maketrans("\0\x1f", "\ufffd\ufffd")
        assert {key: row["name"] for key, row in stored(project).items()} == {
            key: name.translate(shown) for key, name in expected.items()
        }
        assert all(known.setdefault(key, pk) == pk for key, pk in pks(datafile).items())


class Page:
    def __init__(self, client, project, finish_jobs):
        self.client, self.project, self.finish_jobs = client, project, finish_jobs

    def post(self, name, data, *args):
        response = self.client.post(reverse(name, args=[self.project.pk, *args]), data)
        assert response.status_code == 302
        self.finish_jobs()
        return self.client.get(reverse("files", args=[self.project.pk])).text

    def upload(self, content, name="people.csv", side="survey", mode="replace"):
        content = content.encode() if isinstance(content, str) else content
        return self.post("upload", {"file": SimpleUploadedFile(name, content), "mode": mode}, side)

    def choose(self, **choices):
        response = self.client.get(reverse("files", args=[self.project.pk]))
        shown = {field.name: field.value() for field in response.context["sides"][1]["form"]}
        shown = {name: value for name, value in shown.items() if value is not None}
        return self.post("upload-options", shown | choices, "survey")

    def accept(self):
        return self.post("accept-uploads", {"preview": [u.job_id for u in Upload.objects.all()]})

    def piece(self, token, size, offset, content):
        url = reverse("upload-piece", args=[self.project.pk])
        query = {"token": token, "size": size, "offset": offset}
        return self.client.post(url, content, "application/octet-stream", query_params=query)


@pytest.fixture
def page(manager_client, project, finish_jobs):
    return Page(manager_client, project, finish_jobs)


def test_nothing_is_loaded_until_the_preview_is_accepted(page, project):
    assert "<td>Bob</td>" in page.upload(gzip.compress(PEOPLE.encode()), "people.csv.gz")
    assert not Record.objects.exists()
    assert "In use" in page.accept()
    assert versions.current_file(project, "survey").id_column == "id"
    assert len(stored(project)) == 3
    assert not Upload.objects.exists()


def test_each_choice_can_be_changed(page):
    page.upload("made~by\nnr~name,age\nx1~Иван,30\nx2~Олег,41\n".encode("cp1251"))
    assert "<td>x1~Иван</td>" in page.choose(encoding="cp1251")
    page.choose(separator="~")
    assert "<td>Иван,30</td>" in page.choose(header_row=2)
    assert "row numbers serve" in page.choose(id_column="")
    assert "row numbers serve" not in page.choose(id_column="nr")


def test_a_refusal_can_be_put_right_on_the_page(page, project):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as package:
        package.writestr("a.csv", "id,name\n1,Ann\n1,Bob\n")
        package.writestr("b.csv", PEOPLE)
    assert "holds these files: a.csv, b.csv" in page.upload(packed.getvalue(), "both.zip")
    page.choose(member="a.csv")
    assert "repeated ids" in page.choose(id_column="id")
    page.accept()
    assert not project.files.exists()
    page.choose(member="b.csv")
    page.accept()
    assert len(stored(project)) == 3


def test_markup_stays_text(page):
    for text in (page.upload("id,<u>h</u>\n1,<u>v</u>\n2,x\n", "<u>.csv"), page.accept()):
        assert "<u>" not in text
        assert text.count("&lt;u&gt;") >= 3


def test_a_correction_reopens_only_what_it_touches(page, linked_project, clerk, simulated_files):
    pairs = pairs_of(linked_project)
    changed, removed, untouched = pairs[0], pairs[40], pairs[80]
    for pair in (changed, removed, untouched):
        decide(linked_project, clerk, pair)
    lines = (simulated_files / "survey.csv").read_text().splitlines()
    lines[changed["survey_row"] + 1] += " (corrected)"
    del lines[removed["survey_row"] + 1]
    assert "<dt>Decisions to reopen</dt><dd>2</dd>" in page.upload("\n".join(lines))
    assert "used earlier files" in page.accept()
    assert dict(Decision.objects.values_list("record", "label")) == {
        changed["survey"]: Label.REOPENED,
        untouched["survey"]: Label.MATCH,
    }


def test_pieces_may_be_sent_again(page, project):
    token, content = uuid4(), PEOPLE.encode()
    for offset in (0, 0, 20, 20):
        assert page.piece(token, len(content), offset, content[offset:][:20]).status_code == 204
    page.post("upload", {"token": token, "size": len(content), "name": "p.csv"}, "survey")
    page.accept()
    assert stored(project)["03"]["name"] == "Cy"


def test_an_interrupted_upload_harms_nothing(page, project, add):
    add(PEOPLE)
    before, token = stored_files(project), uuid4()
    page.piece(token, 100, 0, b"id,name,age\n01,Ann,30\n")
    url = reverse("upload", args=[project.pk, "survey"])
    assert "interrupted" in page.client.post(url, {"token": token, "size": 100}).text
    assert "interrupted" in page.piece(uuid4(), 100, 50, b"x").text
    assert "larger than the limit" in page.piece(uuid4(), 10**12, 0, b"x").text
    assert stored_files(project) == before
    assert not Upload.objects.exists()


def test_a_full_disk_harms_nothing(page, project, add, monkeypatch):
    add(PEOPLE)
    before = stored_files(project)
    with monkeypatch.context() as patch:
        patch.setattr("shutil.disk_usage", lambda path: namedtuple("Usage", "free")(1000))
        assert "disk is full" in page.piece(uuid4(), 10, 0, b"0123456789").text
    assert stored_files(project) == before

    def full(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    page.upload("id,name,age\n09,Zoe,1\n")
    with monkeypatch.context() as patch:
        patch.setattr("review.services.storage.bulk.copy_rows", full)
        assert "disk is full" in page.accept()
    assert sorted(stored(project)) == ["01", "02", "03"]
    assert len(list(Path(default_storage.path(project.folder), "files").iterdir())) == 1
    page.accept()
    assert sorted(stored(project)) == ["09"]


def test_a_load_that_runs_twice_loads_once(page, project):
    page.upload(PEOPLE)
    page.accept()
    job = project.jobs.get(kind="load_upload")
    jobs.STAGES["load_upload"][0].run(job, 0)
    assert (project.files.count(), project.records.count()) == (1, 3)


def test_only_the_preview_on_screen_is_accepted(page, project):
    page.upload(PEOPLE)
    seen = Upload.objects.get().job_id
    page.upload("id,name\n9,Zoe\n")
    page.post("accept-uploads", {"preview": seen})
    assert not project.files.exists()


def test_a_file_loads_where_there_are_no_hard_links(page, project, monkeypatch):
    def refuse(*paths):
        raise OSError(errno.EOPNOTSUPP, "Operation not supported")

    monkeypatch.setattr("os.link", refuse)
    page.upload(PEOPLE)
    assert "In use" in page.accept()
    names = versions.source_table(versions.current_file(project, "survey")).data["name"]
    assert names.to_pylist() == ["Ann", "Bob", "Cy"]


def test_an_upload_discarded_while_it_is_read_leaves_nothing(
    page, project, monkeypatch, django_capture_on_commit_callbacks
):
    def read_slowly(upload, current, read=uploading._table):
        table = read(upload, current)
        with django_capture_on_commit_callbacks(execute=True):
            uploading.discard(upload)
        return table

    monkeypatch.setattr(uploading, "_table", read_slowly)
    page.upload(PEOPLE)
    assert not stored_files(project)


def test_discarding_removes_the_upload(page, project, django_capture_on_commit_callbacks):
    page.upload(PEOPLE)
    with django_capture_on_commit_callbacks(execute=True):
        page.post("discard-upload", {}, "survey")
    assert not stored_files(project)
