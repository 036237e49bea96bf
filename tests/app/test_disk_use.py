"""Seeing what takes room, deleting runs, and files that will not be deleted."""

import os

import pytest
from django.core.files.storage import default_storage
from django.urls import reverse

from linkage.errors import InputError
from review.models import Pair, Run
from review.services import projects
from review.services.projects import disk_use
from review.services.projects.archive.restoring import restore
from review.services.projects.archive.writing import write_archive
from review.services.storage import litter, tables
from review.services.workflow import adopting, starting
from review.views.files.receiving import folder_for


def test_a_manager_deletes_only_runs_that_nothing_needs(
    worked_project, manager, manager_client, finish_jobs, tmp_path
):
    project, address = worked_project, reverse("disk-use", args=[worked_project.pk])
    for _ in range(2):
        starting.start_run(project, manager)
        finish_jobs()
    decided, adopted, spare = project.runs.order_by("number")
    adopting.adopt(adopted, manager)
    page = manager_client.get(address)
    assert [use.needed for use in page.context["runs"]] == [
        *("", "It is the adopted run", "At least one decision rests on it")
    ]
    for run in (decided, adopted, spare, spare):
        manager_client.post(address, {"run": run.number})

    freed = page.context["total"] - manager_client.get(address).context["total"]
    assert freed == page.context["runs"][0].bytes > 0
    assert set(Pair.objects.values_list("run", flat=True)) == {decided.pk, adopted.pk}
    assert "were deleted" in manager_client.get(spare.get_absolute_url()).text
    with pytest.raises(InputError, match="cannot be adopted"):
        adopting.adopt(spare, manager)
    write_archive(project, tmp_path / "a.zip")
    restore(copy := projects.create("Copy", manager), manager, tmp_path / "a.zip", "a.zip")
    assert copy.runs.count() == 2
    assert starting.start_run(project, manager).number == 4


def test_no_run_is_deleted_under_a_worker(linked_project, manager, finish_jobs):
    spare = starting.start_run(linked_project, manager)
    finish_jobs()
    starting.start_run(linked_project, manager)
    with pytest.raises(InputError, match="under way"):
        disk_use.delete_run(spare, manager)
    assert Run.objects.get(pk=spare.pk).finished


def test_files_that_cannot_be_deleted_yet_are_owned_up_to_and_tried_again(
    linked_project, manager, manager_client, monkeypatch
):
    project, run_folder = linked_project, linked_project.adopted_run.folder
    projects.create("Another", manager)
    with monkeypatch.context() as windows:
        windows.setattr(tables.shutil, "rmtree", lambda *args, **options: None)
        address = reverse("delete-project", args=[project.pk])
        page = manager_client.post(address, {"name": project.name}, follow=True)
    assert "still has files on the server" in page.text
    assert "with its files" not in page.text
    assert not tables.is_kept(run_folder)

    tables.finish_deleting()
    assert not default_storage.exists(project.folder)
    assert "still has files" not in manager_client.get("/").text


def test_copies_that_a_broken_upload_or_a_killed_server_left_go_after_a_day(
    project, settings, tmp_path
):
    settings.FILE_UPLOAD_TEMP_DIR = tmp_path
    left = [
        tables.path_of(f"{folder_for(project)}/piece"),
        tables.path_of("restoring/1/piece"),
        tmp_path / "tmpab12.upload.csv",
        tmp_path / f"{litter.EXPORTING}ab12" / "decisions.csv",
    ]
    other = tmp_path / "control" / "celery.exchange"
    for path in (*left, other):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("Ana")
    litter.discard_abandoned()
    assert all(path.exists() for path in left)
    for path in (*left, other, left[-1].parent, other.parent):
        os.utime(path, (0, 0))
    litter.discard_abandoned()
    assert [path for path in (*left, other) if path.exists()] == [other]
