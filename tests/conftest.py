"""Accounts, projects and jobs, for the application's tests and the browser's."""

import os
import subprocess
import time
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from django.conf import settings
from django.contrib.auth.models import User
from django.db import connection
from django.test import Client

from review.models import Job, Member, Step
from review.services import projects
from review.services.jobs import steps
from review.services.storage import tables
from tests.server import HEARTHLINK

PASSWORD = "correct horse battery"
NO_SHARED = "needs the data sets in ../shared/data"


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail if any test is skipped")


def pytest_sessionfinish(session):
    skipped = session.config.pluginmanager.get_plugin("terminalreporter").stats.get("skipped")
    unexcused = [report for report in skipped or () if NO_SHARED not in str(report.longrepr)]
    if unexcused and session.config.getoption("--no-skips"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture(scope="session")
def django_db_modify_db_settings(request):
    """Name PostgreSQL's database after the test process. SQLite's is in that process's folder."""
    if connection.vendor == "postgresql":
        request.getfixturevalue("django_db_modify_db_settings_parallel_suffix")


@pytest.fixture(scope="session")
def shared_data():
    """The folder of data sets with known truth, which lies outside the repository."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip(NO_SHARED)
    return folder


@pytest.fixture
def manager(db):
    return User.objects.create_user("maria", password=PASSWORD)


@pytest.fixture
def project(manager):
    """An empty project, which `manager` manages."""
    yield projects.create("Test project", manager)
    tables.delete_folder("projects")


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
            if not getattr(settings, "TESTS_HAVE_WORKER", False):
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
    from review.services.workflow.loading import add_file

    def load(census, survey):
        add_file(project, manager, "census", census)
        add_file(project, manager, "survey", survey)

    return load


@pytest.fixture
def link_files(project, manager, load_files, finish_jobs):
    """Call with two paths to load and link them. Returns the run, which is adopted if first."""
    from review.services.workflow import starting

    def link(census, survey, spec=None):
        load_files(census, survey)
        run = starting.start_run(project, manager, spec)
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


@pytest.fixture
def worked_project(linked_project, clerk):
    """`linked_project`, in which `clerk` has matched the heaviest pair."""
    from review.models.decisions import Kind, Label
    from review.services.cases import saving
    from review.services.decisions import write

    pair = linked_project.adopted_run.pairs.order_by("weight", "id").last()
    change = write.Change(Kind.PAIR, pair.survey_id, pair.census_id, Label.MATCH)
    saving.save(clerk.memberships.get(), pair.household, [change], token="0" * 32, resolve=True)
    return linked_project


@pytest.fixture
def addresses(project, clerk, manager_client, link_files, simulated_files, finish_jobs, tmp_path):
    """The address of every URL by name, in a `project` that has been through every feature."""
    from tests import pages

    census, survey, truth = pages.marked_up(simulated_files, tmp_path)
    link_files(census, survey)
    return pages.furnish(project, manager_client, clerk, truth, finish_jobs)


@pytest.fixture
def client_for():
    def signed_in(user):
        client = Client()
        client.force_login(user, backend="django.contrib.auth.backends.ModelBackend")
        return client

    return signed_in


@pytest.fixture
def manager_client(client_for, manager):
    return client_for(manager)


@pytest.fixture
def clerk_client(client_for, clerk):
    return client_for(clerk)


@pytest.fixture
def process_environment(transactional_db):
    """The environment in which another process shares this test's database and files."""
    environment = os.environ | {"DJANGO_SETTINGS_MODULE": "review.settings"}
    if connection.vendor == "postgresql":
        url = urlsplit(environment["DATABASE_URL"])
        environment["DATABASE_URL"] = url._replace(path=connection.settings_dict["NAME"]).geturl()
    return environment


@pytest.fixture
def start_worker(process_environment, settings):
    """Call to start a real Celery worker, to which `finish_jobs` then leaves the work."""
    workers = []

    def start(command=(*HEARTHLINK, "worker", "--until-input-closes"), **variables):
        settings.TESTS_HAVE_WORKER = True
        environment = process_environment | variables
        workers.append(subprocess.Popen(command, env=environment, stdin=subprocess.PIPE))
        return workers[-1]

    yield start
    for worker in workers:
        worker.communicate(timeout=60)
