"""The files as the set-up's check prepared them, which the run that follows takes over.

They are only a short cut: a run that finds none, or none that fit, prepares the files itself.
"""

from collections.abc import Sequence

import pyarrow as pa

from linkage import prepare, stages
from linkage.core.sides import SIDES
from linkage.core.stage import run_stages
from linkage.errors import InputError
from linkage.prepare.standardising import FILES
from linkage.spec import Spec
from review.models import DataFile, Job, Run
from review.services.files import versions
from review.services.storage import tables
from review.services.storage.litter import PREPARING


def store_in(folder: str, datafiles: Sequence[DataFile]) -> tables.FolderStore:
    """A store for this version of the engine, which has the census and the survey already."""
    names = map(versions.values_name, datafiles)
    given = {FILES[side]: name for side, name in zip(SIDES, names, strict=True)}
    return tables.FolderStore(f"{folder}/{stages.engine_version()}", given)


def prepare_files(job: Job, datafiles: Sequence[DataFile], spec: Spec) -> tables.FolderStore | None:
    """A store with the outcome of `prepare.STAGES`, or None if the spec does not fit the files."""
    around = f"{job.project.folder}/tmp"
    for earlier in tables.path_of(around).glob(f"{PREPARING}*"):
        if int(earlier.name.removeprefix(PREPARING)) < job.pk:
            tables.delete_folder(f"{around}/{earlier.name}")
    store = store_in(_folder(job), datafiles)
    census, survey = map(versions.source_table, datafiles)
    try:
        prepare.begin(store, census, survey, spec)
        run_stages(prepare.STAGES, store)
    except InputError:
        tables.delete_folder(_folder(job))
        return None
    return store


def take_over(check: Job, run: Run, store: tables.FolderStore, spec: Spec) -> bool:
    """Move a finished check's work into a run's empty store. Returns whether that worked."""
    datafiles = [run.census_file, run.survey_file]
    if check.args["versions"] != [datafile.version for datafile in datafiles]:
        return False
    target = tables.path_of(store.folder)
    target.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        tables.path_of(store_in(_folder(check), datafiles).folder).rename(target)
        return prepare.settle_passes(store, spec)
    except (OSError, pa.ArrowInvalid):  # It was taken, cleared away, or cut short by a power cut.
        return False


def _folder(job: Job) -> str:
    return f"{job.project.folder}/tmp/{PREPARING}{job.pk}"
