import subprocess

import pytest
from django.apps import apps
from django.core.files.storage import default_storage
from django.urls import reverse

from linkage.errors import InputError
from review.models import Event, Job, Project
from review.services import jobs, projects
from review.services.jobs import steps
from review.services.workflow import starting


def test_managers_create_projects_and_clerks_do_not(manager_client, clerk_client, manager):
    assert clerk_client.post("/", {"name": "Mine"}).status_code == 403
    assert clerk_client.post(reverse("create-demo")).status_code == 403
    overview = manager_client.post("/", {"name": "Coverage survey"}).url
    assert "Upload the census and survey files" in manager_client.get(overview).text
    assert "Coverage survey" not in clerk_client.get("/").text


def test_the_overview_leads_from_the_files_to_the_review(
    project, manager, manager_client, clerk_client, load_files, simulated_files, finish_jobs
):
    def next_task(client):
        return client.get(project.get_absolute_url()).context["overview"].next_task().title

    load_files(simulated_files / "census.csv", simulated_files / "survey.csv")
    assert next_task(manager_client) == "Check the set-up"
    starting.start_run(project, manager)
    assert next_task(manager_client) == "Linking the files"
    assert next_task(clerk_client) == "There is nothing to review yet"
    finish_jobs()
    assert next_task(manager_client).startswith("Review")
    assert next_task(clerk_client).startswith("Review")


def test_settings_are_saved_and_recorded(project, manager_client):
    form = {"name": "New", "second_review_share": "12.5", "outcome_codes": "Moved\n\n Died\nMoved"}
    manager_client.post(reverse("project-settings", args=[project.pk]), form)
    project.refresh_from_db()
    assert (project.name, project.second_review_share) == ("New", 0.125)
    assert (project.outcome_codes, project.clerks_set_cutoffs) == (["Moved", "Died"], False)
    assert "Moved, Died" in manager_client.get(reverse("history", args=[project.pk])).text


@pytest.mark.parametrize("share", ["-1", "101", "nan", ""])
def test_a_bad_share_changes_nothing(project, manager_client, share):
    form = {"name": "New", "second_review_share": share}
    page = manager_client.post(reverse("project-settings", args=[project.pk]), form)
    assert "There is a problem" in page.text
    assert Project.objects.get().name == project.name


@pytest.mark.parametrize("action", ["clerk", "remove"])
def test_the_last_manager_stays(project, manager, manager_client, action):
    url = reverse("change-member", args=[project.pk, project.members.get().pk])
    assert "needs a manager" in manager_client.post(url, {"action": action}, follow=True).text
    assert project.members.get().is_manager


def test_a_removed_clerk_is_out_at_once(project, clerk, clerk_client, manager_client):
    url = reverse("change-member", args=[project.pk, clerk.memberships.get().pk])
    manager_client.post(url, {"action": "remove"})
    assert clerk_client.get(project.get_absolute_url()).status_code == 404


def test_deleting_leaves_one_line_of_history_and_nothing_else(worked_project, manager_client):
    project, url = worked_project, reverse("delete-project", args=[worked_project.pk])
    manager_client.post(url, {"name": "Another name"})
    assert default_storage.exists(project.folder)

    manager_client.post(url, {"name": project.name})
    left = {model for model in apps.get_app_config("review").get_models() if model.objects.exists()}
    assert left == {Event}
    assert Event.objects.get().data == {"name": project.name}
    assert not default_storage.exists(project.folder)
    assert "Deleted projects" in manager_client.get("/").text


def test_managers_can_start_again_after_deleting_their_only_project(
    project, manager, manager_client, clerk, add_clerk
):
    colleague = add_clerk("dora")
    colleague.memberships.update(role="manager")
    projects.delete(project, manager)
    assert (projects.may_create(colleague), projects.may_create(clerk)) == (True, False)
    assert manager_client.get(reverse("restore")).status_code == 200
    manager_client.post("/", {"name": "Next"})

    member = Project.objects.get().members.create(user=colleague, role="manager")
    projects.set_role(member, "clerk", manager)
    assert not projects.may_create(colleague)


def test_deleting_waits_for_a_busy_worker(
    project, manager, manager_client, load_files, simulated_files
):
    load_files(simulated_files / "census.csv", simulated_files / "survey.csv")
    step = steps._claim(starting.start_run(project, manager).job.steps.get().pk)
    url, form = reverse("delete-project", args=[project.pk]), {"name": project.name}
    assert "still busy" in manager_client.post(url, form, follow=True).text
    steps._finish(step, {})
    manager_client.post(url, form)
    assert not Project.objects.exists()


def test_deleting_waits_for_a_job_that_began_as_the_others_were_stopped(
    project, manager, monkeypatch
):
    def hand_on(job):
        jobs.end(job, Job.State.DONE)
        jobs.submit(project, manager, "setup")

    jobs.submit(project, manager, "setup")
    with monkeypatch.context() as patch, pytest.raises(InputError, match="still busy"):
        patch.setattr(jobs, "cancel", hand_on)
        projects.delete(project, manager)
    projects.delete(project, manager)
    assert not Project.objects.exists()


def test_deleting_leaves_no_name_in_the_data_folder(
    transactional_db, project, manager, load_files, tmp_path, settings
):
    for name in ("Zyzzyva", "Quokka"):
        (tmp_path / "people.csv").write_text(f"id,surname\n1,{name}\n2,Smith\n")
        load_files(tmp_path / "people.csv", tmp_path / "people.csv")
    projects.delete(project, manager)
    # By another process: closing a file here would drop SQLite's locks on it.
    search = ["grep", "-rlE", "Zyzzyva|Quokka", settings.DATA_DIR]
    assert subprocess.run(search, capture_output=True).stdout == b""
