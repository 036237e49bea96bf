"""A manager's choices, and what pages say of records, when a file is replaced or appended to."""

import io
import zipfile
from datetime import date

import openpyxl
import pytest

from linkage.errors import InputError
from linkage.spec import Field, Role, Rule, Source
from review.services.files import versions
from review.services.workflow import rules, setup
from tests.app import test_files

PEOPLE, add, page = test_files.PEOPLE, test_files.add, test_files.page
OPEN_DATES = "id,name,born\n1,Ann,01/02/1950\n2,Bob,03/04/1984\n3,Cy,07/09/2001\n"
ISO_DATES = "1,Ann,1950-01-02\n2,Bob,1984-03-04\n3,Cy,2001-07-09\n"


@pytest.fixture
def choose(project, manager):
    def save(role, source):
        setup.save_fields(project, manager, (Field(role.value, role, source, source),), "a test")

    return save


def chosen(project):
    project.refresh_from_db()
    return setup.chosen_spec(project).fields[0]


def test_a_rule_follows_a_renamed_column(project, add, manager):
    add(PEOPLE)
    rules.add(project, manager, Rule("never", "age", "after", "age"))
    add(PEOPLE.replace("age", "years"))
    project.refresh_from_db()
    assert setup.chosen_spec(project).rules == (Rule("never", "age", "after", "years"),)


def test_a_role_and_its_missing_codes_follow_a_renamed_column(project, add, choose):
    add(PEOPLE.replace("age", "Age (years)"))
    choose(Role.AGE, before := Source("Age (years)", ("7",)))
    add(PEOPLE.replace("age", "Age"))
    assert (chosen(project).census, chosen(project).survey) == (before, Source("Age", ("7",)))


@pytest.mark.parametrize("id_column", ["id", ""])
@pytest.mark.parametrize("heading", ["born", "dob"])
def test_the_answered_date_order_is_used_to_compare_versions(
    project, add, choose, heading, id_column
):
    add(OPEN_DATES, id_column=id_column)
    choose(Role.BIRTH_DATE, Source("born", date_order="mdy"))
    second = add(f"id,name,{heading}\n{ISO_DATES}", id_column=id_column)
    assert second.changes == {"added": 0, "changed": 0, "removed": 0}
    assert chosen(project).survey.column == heading


def test_a_batch_against_the_answered_order_is_refused(add, choose):
    add(OPEN_DATES)
    choose(Role.BIRTH_DATE, Source("born", date_order="mdy"))
    with pytest.raises(InputError, match="in another order"):
        add("id,name,born\n4,Di,25/12/1970\n", mode="append")
    assert add("id,name,born\n4,Di,12/25/1970\n5,Ed,05/06/1971\n", mode="append").rows == 5


def test_an_answer_that_a_replacement_belies_is_given_up(project, add, choose):
    add(OPEN_DATES)
    choose(Role.BIRTH_DATE, Source("born", date_order="mdy"))
    second = add("id,name,born\n1,Ann,02/01/1950\n2,Bob,04/03/1984\n4,Di,25/12/1970\n")
    assert (second.changes["changed"], chosen(project).survey.date_order) == (0, None)


def test_only_corrected_records_have_changed_between_versions(add):
    first = add(PEOPLE)
    add("id,name,age,sex\n01,Ann,30,F\n02,Rob,41,M\n03,Cy,7,M\n")
    third = add("id,name,age\n01,Ann,30\n02,Rob,41\n03,Cy,7\n")
    assert versions.changed_between(first, third).tolist() == [versions.record_pks(first)[1]]


def test_two_files_of_one_zip_are_not_the_same_file(page):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as package:
        package.writestr("a.csv", PEOPLE)
        package.writestr("b.csv", PEOPLE.replace("Ann", "Di"))
    for side in ("census", "survey"):
        page.upload(packed.getvalue(), "both.zip", side)
        text = page.post("upload-options", {"member": "a.csv"}, side)
    assert "are the same file" in text
    assert "are the same file" not in page.choose(member="b.csv")
    assert "are the same file" not in page.accept()


def test_a_refused_sheet_leaves_the_others_on_offer(page):
    book = openpyxl.Workbook()
    book.active.append(["id", "name"])
    book.create_sheet("Spare").append(["id", "name"])
    book.save(saved := io.BytesIO())
    assert '<option value="Spare">' in page.upload(saved.getvalue(), "people.xlsx")


def test_a_header_row_past_the_end_is_refused(page):
    page.upload(PEOPLE)
    assert "has nothing in row 5000" in page.choose(header_row=5000)


def test_zero_bytes_can_be_previewed(page, add):
    rows = "".join(f"{number},Somebody\n" for number in range(40))
    add(f"id,name\n{rows}a\0,Ann\nb,Bob\n")
    assert "<td>B\ufffdb</td>" in page.upload(f"id,name\n{rows}b,B\0b\n")
    assert "repeated ids" in page.upload(f"id,name\n{rows}a\0,Ann\na\0,Bob\n")


@pytest.mark.parametrize("id_column", ["id", ""])
def test_a_spreadsheet_that_converts_all_but_the_mistyped_dates_changes_nobody(add, id_column):
    days = [date(1950 + number, 1 + number % 12, 1 + number % 28) for number in range(40)]
    slips = ["16/12/1947", "08/23/9960", "21/24/1943", "03/O9/1973"]
    for form in ("%m/%d/%Y", "%Y-%m-%d"):
        typed = enumerate([*(day.strftime(form) for day in days), *slips])
        rows = "".join(f"{number},P{number},{born}\n" for number, born in typed)
        version = add(f"id,name,born\n{rows}", id_column=id_column)
    assert version.changes == {"added": 0, "changed": 0, "removed": 0}
