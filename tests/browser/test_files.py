import io
import zipfile

import openpyxl
from django.urls import reverse
from playwright.sync_api import expect

from review.models import Decision, Project
from review.services.files import versions
from tests.journey import click

PEOPLE = "id,name,age\n01,Ann,30\n02,Bob,41\n"


def choose(page, chooser, name, content):
    content = content.encode() if isinstance(content, str) else content
    chooser = page.get_by_label(chooser) if isinstance(chooser, str) else chooser
    chooser.set_input_files({"name": name, "mimeType": "text/plain", "buffer": content})


def workbook(path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("People")
    for line in ["Coverage survey", "", *path.read_text().splitlines()]:
        sheet.append(line.split(","))
    book.save(content := io.BytesIO())
    return content.getvalue()


def test_upload_preview_change_a_choice_and_accept(
    page, project, worker, simulated_files, assert_accessible
):
    page.goto(reverse("files", args=[project.pk]))
    assert_accessible(page)
    census = (simulated_files / "census.csv").read_text().replace(",", ";").splitlines()
    census[1] += " Иван"
    choose(page, "Choose the census file", "census.txt", "\r\n".join(census).encode("cp1251"))
    choose(page, "Choose the survey file", "survey.xlsx", workbook(simulated_files / "survey.csv"))
    expect(page.get_by_label("Separator")).to_have_value(";")
    expect(page.get_by_label("Sheet")).to_have_value("People")
    expect(page.locator("#survey").get_by_label("Header row")).to_have_value("3")
    page.get_by_label("Encoding").select_option("cp1251")
    expect(page.get_by_role("cell", name="Иван")).to_be_visible()
    assert_accessible(page)
    click(page, "Use both files")
    expect(page.get_by_role("link", name="Continue to set-up")).to_be_visible()
    assert versions.current_file(project, "survey").rows == 600


def test_refusals_and_an_interrupted_upload(page, project, worker, assert_accessible):
    page.goto(reverse("files", args=[project.pk]))
    choose(page, "Choose the census file", "census.csv", f"{PEOPLE}03,Cy\n04,Di,9\n")
    expect(page.locator("#census [role=alert]:visible")).to_contain_text("row 4 has 2 values")
    page.clock.install()
    page.route("**/pieces/*", lambda route: route.abort())
    choose(page, "Choose the survey file", "survey.csv", PEOPLE)
    while page.get_by_text("Uploading survey.csv").is_visible():
        page.clock.fast_forward(5000)
    expect(page.locator("#survey [role=alert]")).to_contain_text("interrupted")
    assert_accessible(page)

    page.unroute("**/pieces/*")
    page.route("**/pieces/*", lambda route: route.abort(), times=1)
    choose(page, "Choose the survey file", "survey.csv", PEOPLE)
    choose(page, "Choose another file", "census.csv", PEOPLE)
    expect(page.get_by_role("button", name="Use both files")).to_be_enabled()


def test_swapped_files_and_one_file_twice_are_pointed_out(page, project, worker):
    page.goto(reverse("files", args=[project.pk]))
    choose(page, "Choose the census file", "pes.csv", PEOPLE)
    for name, content, warning in [
        ("Census 2030.csv", f"{PEOPLE}03,Cy,7\n", "wrong way round"),
        ("copy.csv", PEOPLE, "the same file"),
    ]:
        choose(page, "Choose the survey file", name, content)
        expect(page.locator("#mix-up:visible")).to_contain_text(warning)
        page.locator("#survey").get_by_role("button", name="Discard").click()
        expect(page.locator("#mix-up")).to_be_hidden()
    choose(page, "Choose the survey file", "census coverage survey.csv", f"{PEOPLE}03,Cy,7\n")
    expect(page.get_by_role("button", name="Use both files")).to_be_enabled()
    expect(page.locator("#mix-up")).to_be_hidden()


def test_with_no_worker_the_page_says_so(page, project, assert_accessible):
    page.goto(reverse("files", args=[project.pk]))
    choose(page, "Choose the census file", "census.csv", PEOPLE)
    expect(page.get_by_text("No worker is running")).to_be_visible()
    assert_accessible(page)
    click(page, "Cancel")
    expect(page.get_by_text("Choose the census file")).to_be_visible()


def test_a_correction_then_an_archive_and_its_restoring(
    page, worked_project, worker, simulated_files, assert_accessible
):
    page.goto(reverse("files", args=[worked_project.pk]))
    decided = Decision.objects.get().record.source_id
    lines = (simulated_files / "survey.csv").read_text().splitlines()
    lines = [line + "!" * line.startswith(decided) for line in lines if line != lines[7]]
    choose(page, page.locator("#survey").get_by_label("Replace"), "fixed.csv", "\n".join(lines))
    expect(page.locator(".stat", has_text="Decisions to reopen")).to_contain_text("1")
    assert_accessible(page)
    click(page, "Use this survey file")
    expect(page.get_by_text("used earlier files")).to_be_visible()
    page.get_by_text("2 versions").click()
    assert_accessible(page)

    page.goto(reverse("archive", args=[worked_project.pk]))
    click(page, "Make an archive")
    with page.expect_download() as download:
        click(page, "Download the archive", "link")
    assert "manifest.json" in zipfile.ZipFile(download.value.path()).namelist()
    assert_accessible(page)
    page.goto(reverse("restore"))
    choose(page, "Choose an archive", "people.csv", PEOPLE)
    expect(page.get_by_role("alert")).to_contain_text("not a Hearthlink archive")
    assert_accessible(page)
    choose(page, "Choose an archive", "a.zip", download.value.path().read_bytes())
    expect(page.get_by_text("The project is restored")).to_be_visible()
    assert_accessible(page)
    assert Project.objects.latest("pk").decisions.get().record.source_id == decided
