"""Writing the simulated files: a town's a district at a time, so that memory stays small."""

import os
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from linkage.errors import InputError
from linkage.reading import limits
from linkage.simulate import enumeration, population
from linkage.simulate.country import Country, invent_country

DISTRICT = 250_000
FILES = ("census.csv", "survey.csv", "truth.csv")
COUNTRY_FILES = tuple(f"{name}.csv" for name in Country._fields)
COUNTRY_SIZES = range(1_000, 20_000_001)
"""A country is made whole in memory, and needs a few clusters in each province."""
RESIDENTS_PER_SURVEYED = 4


def simulate(
    directory: str | os.PathLike[str],
    people: int = 12_000,
    census_people: int | None = None,
    seed: int = 1,
    country: bool = False,
) -> Sequence[str]:
    """Write census.csv, survey.csv and truth.csv, and return the files' names.

    The survey has `people` records. The census covers the same clusters and, to reach
    `census_people` records, others that were not surveyed. Where the census counted someone
    twice, the truth names both records. With `country`, the sizes are rough and the files are
    those of a `Country`.
    """
    if not 1 <= people <= limits.ROWS:
        raise InputError(f"The number of people must be from 1 to {limits.ROWS:,}.")
    if census_people is not None and not people <= census_people <= limits.ROWS:
        raise InputError(
            f"The census must have from {people:,} people, as the survey has, to {limits.ROWS:,}."
        )
    if seed < 0:
        raise InputError("The seed must not be negative.")
    rng = np.random.default_rng(seed)
    if not country:
        return _write(Path(directory), FILES, _districts(people, census_people, rng))
    residents = census_people or RESIDENTS_PER_SURVEYED * people
    if residents not in COUNTRY_SIZES:
        raise InputError(
            f"A country has from {COUNTRY_SIZES[0]:,} to {COUNTRY_SIZES[-1]:,} people, "
            f"and this one would have {residents:,}."
        )
    return _write(Path(directory), COUNTRY_FILES, [invent_country(rng, people, residents)])


def _write(
    directory: Path, names: Sequence[str], parts: Iterable[Sequence[pa.Table]]
) -> Sequence[str]:
    """Write all the files or none. Each part has some rows of every file."""
    try:
        directory.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=directory) as drafts:
            with ExitStack() as stack:
                files = [stack.enter_context(Path(drafts, name).open("wb")) for name in names]
                for tables in parts:
                    for file, table in zip(files, tables, strict=True):
                        if not file.tell():
                            header = ",".join(table.column_names).encode() + b"\n"
                            _refuse_to_replace(directory / Path(file.name).name, header)
                            file.write(header)
                        plain = pyarrow.csv.WriteOptions(include_header=False, quoting_style="none")
                        pyarrow.csv.write_csv(table, file, plain)
            for name in names:
                Path(drafts, name).replace(directory / name)
    except OSError as error:
        raise InputError(f"{directory} cannot be written to: {error.strerror}.") from error
    return names


def _refuse_to_replace(path: Path, header: bytes) -> None:
    """An office's own files may well have these names."""
    if path.is_file():
        with path.open("rb") as file:
            if file.read(len(header)) != header:
                raise InputError(f"{path} is not a simulated file. Write to another folder.")


def _districts(
    people: int, census_people: int | None, rng: np.random.Generator
) -> Iterator[tuple[pa.Table, pa.Table, pa.Table]]:
    count = min(people, -(-(census_people or people) // DISTRICT))
    cluster, census_done, survey_done = 1, 0, 0
    for district in range(1, count + 1):
        wanted = people * district // count - survey_done
        everyone = population.invent_people(rng, int(wanted * 1.12) + 60, cluster)
        cluster = pc.max(everyone["cluster"]).as_py() + 2
        survey = enumeration.counted(rng, enumeration.with_movers(rng, everyone), 0.03, 0.02)
        survey = survey[:wanted]
        residents = everyone[: survey["person"][-1].as_py() + 1]
        census = enumeration.with_duplicates(rng, enumeration.counted(rng, residents, 0.035, 0.03))
        if census_people is not None:
            size = census_people * district // count - census_done
            census = census[:size]
            if size > len(census):
                census = pa.concat_tables([census, _unsurveyed(rng, size, census, cluster)])
                cluster = pc.max(census["cluster"]).as_py() + 2
        census = _numbered(rng, enumeration.written_down(rng, census, 1.6), "C", census_done)
        survey = _numbered(rng, enumeration.written_down(rng, survey, 1), "S", survey_done)
        census_done, survey_done = census_done + len(census), survey_done + len(survey)
        match = pc.index_in(census["person"], survey["person"])
        truth = pa.table({"census_id": census["id"], "survey_id": survey["id"].take(match)})
        truth = truth.drop_null().sort_by("survey_id")
        yield census.drop_columns("person"), survey.drop_columns("person"), truth


def _unsurveyed(rng: np.random.Generator, size: int, census: pa.Table, cluster: int) -> pa.Table:
    """People in other clusters, enough to bring a district's census up to `size`."""
    others = enumeration.columns_of(population.invent_people(rng, size - len(census), cluster))
    others["person"] = pa.array(np.full(size - len(census), -1))
    others["home"] = pc.add(others["home"], pc.max(census["home"]).as_py() + 1)
    return pa.table(others)


def _numbered(rng: np.random.Generator, records: pa.Table, letter: str, done: int) -> pa.Table:
    """Shuffle the households and give out ids, which then say nothing of the truth."""
    home = records["home"].to_numpy()
    place = rng.permutation(home.max() + 1)[home]
    order = np.argsort(place, kind="stable")
    household = np.unique(place[order], return_inverse=True)[1]
    columns = enumeration.columns_of(records.drop_columns("home").take(order))
    columns["cluster"] = population.digits(columns["cluster"].to_numpy(), 5)

    def ids(prefix: str, numbers: np.ndarray) -> pa.StringArray:
        return pc.binary_join_element_wise(prefix, population.digits(numbers + done + 1, 8), "")

    numbers = {
        "id": ids(letter, np.arange(len(home))),
        "household_id": ids(f"{letter}H", household),
    }
    return pa.table(numbers | columns)
