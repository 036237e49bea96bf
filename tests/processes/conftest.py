import os

import pytest

from linkage.pipeline import link
from review.services.runs import results
from review.services.workflow import starting
from tests.services import FOLDER, wait_until

# These need servers of their own, and Linux: `python -m tests.services pytest tests/processes`.
NEED_SERVICES = ["test_restarts.py", "test_full_disk.py", "test_uploads.py", "test_neighbours.py"]
collect_ignore = [] if FOLDER in os.environ else NEED_SERVICES


@pytest.fixture
def start_run(transactional_db, project, manager, load_files):
    """Call with a folder of files, or with none to link the same ones again."""

    def start(folder=None):
        if folder:
            load_files(folder / "census.csv", folder / "survey.csv")
        return starting.start_run(project, manager)

    return start


@pytest.fixture
def assert_as_library():
    """Call with a run that has ended, to hold it to the result of one undisturbed process."""

    def check(run, folder):
        run.refresh_from_db()
        assert run.finished, run.job.error
        expected = link(folder / "census.csv", folder / "survey.csv")
        assert results.run_table(run, "pairs").select(expected.pairs.column_names) == expected.pairs
        assert run.cutoffs == expected.report.cutoffs
        wait_until(lambda: not run.project.runs.filter(storing_pairs=True).exists())
        stored = run.pairs.order_by("id").values_list("weight", flat=True)
        assert list(stored) == expected.pairs["weight"].to_pylist()

    return check
