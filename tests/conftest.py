"""Accounts, projects and jobs, for the application's tests and the browser's."""

import time

import pytest
from django.conf import settings
from django.contrib.auth.models import User
from django.db import connection

from review.models import Job, Member, Step
from review.services import projects, steps, storage

PASSWORD = "correct horse battery"


@pytest.fixture
def manager(db):
    return User.objects.create_user("maria", password=PASSWORD)


@pytest.fixture
def project(manager):
    """An empty project, which `manager` manages."""
    yield projects.create("Test project", manager)
    storage.delete_folder("projects")


@pytest.fixture
def add_clerk(project):
    def add(name):
        user = User.objects.create_user(name, password=PASSWORD)
        project.members.create(user=user, role=Member.Role.CLERK)
        return user

    return add


@pytest.fixture
def clerk(add_clerk):
    return add_clerk("carl")


@pytest.fixture
def outsider(db):
    """The manager of another project."""
    user = User.objects.create_user("olga", password=PASSWORD)
    projects.create("Another project", user)
    return user


@pytest.fixture
def finish_jobs(db):
    """Call to run every job to its end: here, or on the worker if the test has one."""

    def finish():
        deadline = time.monotonic() + 300
        while Job.objects.filter(state__in=Job.ACTIVE).exists():
            assert time.monotonic() < deadline, "The jobs did not end."
            queued = Step.objects.filter(state=Step.State.QUEUED, job__state__in=Job.ACTIVE)
            # A worker cannot see into the transaction that wraps an ordinary test.
            if connection.in_atomic_block or not getattr(settings, "TESTS_HAVE_WORKER", False):
                for step_id in queued.order_by("pk").values_list("pk", flat=True):
                    steps.run(step_id)
            else:
                time.sleep(0.05)

    return finish


@pytest.fixture(scope="session")
def simulated_files(tmp_path_factory):
    """A folder with census.csv, survey.csv and truth.csv, for a few hundred invented people."""
    from linkage.simulate import simulate

    folder = tmp_path_factory.mktemp("simulated")
    simulate(folder, people=600, seed=1)
    return folder


@pytest.fixture
def load_files(project, manager):
    """Call with the paths of a census file and a survey file to put them into the project."""
    from review.services.loading import add_file

    def load(census, survey):
        add_file(project, manager, "census", census)
        add_file(project, manager, "survey", survey)

    return load


@pytest.fixture
def link_files(project, manager, load_files, finish_jobs):
    """Call with two paths to load and link them. Returns the run, which is adopted if first."""
    from review.services import runs

    def link(census, survey, spec=None):
        load_files(census, survey)
        run = runs.start_run(project, manager, spec)
        finish_jobs()
        run.refresh_from_db()
        assert run.finished, run.job.error
        project.refresh_from_db()
        return run

    return link


@pytest.fixture
def linked_project(project, link_files, simulated_files):
    """`project`, with the simulated files linked and the run adopted."""
    link_files(simulated_files / "census.csv", simulated_files / "survey.csv")
    return project
