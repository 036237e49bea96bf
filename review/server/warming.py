"""Compiling the engine's kernels on invented people, before anyone waits for them.

numba keeps what it compiles on disk, so the web processes and later starts only have to load it.
"""

import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
from django.conf import settings

from linkage.core import numbering
from linkage.names.grades import grade_names
from linkage.pipeline import link
from linkage.simulate import simulate
from review.services.projects import demo
from review.services.storage.litter import INVENTING


def for_any_run() -> None:
    _link(people=300)


def for_the_case_screen() -> None:
    grade_names(["ANNA"], ["ANN"], "first")


def for_larger_files() -> None:
    """The kernels that a few hundred people never reach."""
    numbering.numbered_texts(pa.array(np.arange(numbering.FEWEST_ROWS) << 30).cast(pa.string()))
    _link(people=demo.PEOPLE, country=True)


def _link(people: int, country: bool = False) -> None:
    with tempfile.TemporaryDirectory(prefix=INVENTING, dir=settings.FILE_UPLOAD_TEMP_DIR) as folder:
        simulate(Path(folder), people=people, country=country)
        link(Path(folder, "census.csv"), Path(folder, "survey.csv"))
