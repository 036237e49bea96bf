"""What a process remembers of runs, and when it lets go."""

import threading
from datetime import datetime
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from django.core.files.storage import default_storage
from django.urls import reverse

from linkage.results import Cutoffs
from review.services import projects
from review.services.accuracy import cutoffs
from review.services.decisions import status
from review.services.runs import cache
from review.services.storage import tables
from review.services.workflow import starting


class Owner:
    def __init__(self, number):
        self.folder, self.created = f"projects/cached/runs/{number}", datetime(2030, 1, 1)
        Path(default_storage.path(self.folder)).mkdir(parents=True, exist_ok=True)


@pytest.fixture
def counted():
    """Eight owners, and a remembered function of a megabyte that lists its builds."""
    builds = []

    @cache.keep()
    def megabyte(owner):
        builds.append(owner)
        return np.zeros(10**6, np.uint8)

    yield SimpleNamespace(owners=[Owner(n) for n in range(8)], builds=builds, get=megabyte)
    cache.forget("projects/cached")
    tables.delete_folder("projects/cached")


def test_other_active_runs_do_not_cause_rebuilding(counted):
    for owner in counted.owners * 3:
        counted.get(owner)
    assert counted.builds == counted.owners


def test_beyond_the_limit_the_run_used_longest_ago_goes(counted, settings):
    settings.CACHE_BYTES = 3.5e6
    a, b, c, d = counted.owners[:4]
    for owner in (a, b, c, a, d, a, c, b):
        counted.get(owner)
    assert counted.builds == [a, b, c, d, b]


def test_what_only_an_argument_keeps_alive_counts_towards_the_limit(counted, settings):
    settings.CACHE_BYTES = 3.5e6
    small = cache.keep()(lambda owner, argument: 0)
    a, b, c = counted.owners[:3]
    counted.get(a)
    for owner in (b, c):
        argument = Owner(9)
        argument.array = np.zeros(2 * 10**6, np.uint8)
        small(owner, argument)
    counted.get(a)
    assert counted.builds == [a, a]


def test_threads_share_one_build(counted):
    threads = [threading.Thread(target=counted.get, args=counted.owners[:1]) for _ in range(8)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert len(counted.builds) == 1


def test_what_would_change_shows_the_saved_cutoffs(
    linked_project, manager, manager_client, finish_jobs
):
    starting.start_run(linked_project, manager)
    finish_jobs()
    url = reverse("run-changes", args=[linked_project.pk, 2])
    manager_client.get(url)
    cutoffs.set_cutoffs(linked_project.runs.get(number=1), manager, Cutoffs(6.0, -7.25))
    response = manager_client.get(url)
    assert response.context["sides"][0]["cutoffs"] == Cutoffs(6.0, -7.25)
    assert "6.00" in response.text


@pytest.mark.skipif(not Path("/proc/self/maps").exists(), reason="needs Linux's list of maps")
@pytest.mark.parametrize("deleted_here", [True, False])
def test_a_deleted_project_is_no_longer_mapped(linked_project, manager, deleted_here):
    folder = default_storage.path(linked_project.folder)
    cache.forget("projects")

    def mapped():
        return Path("/proc/self/maps").read_text().count(f"{folder}/")

    before = mapped()
    assert status.statuses_of(linked_project).counts.links
    page = [status.statuses_of(linked_project)]
    page.append(page)  # A page's templates and context refer to each other.
    del page
    assert mapped() > before
    if deleted_here:
        projects.delete(linked_project, manager)
    else:
        tables.delete_folder(linked_project.folder)
        cache.sweep()
    assert mapped() <= before
