"""Records as clerks read them: the values as typed, arranged by what they mean."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
from django.utils.translation import gettext

from linkage.core.sides import SIDES, Side
from linkage.spec import Role, Source, Spec
from review.models import DataFile, Record
from review.services.files import versions
from review.services.files.records import records_by_pk, values_of
from review.services.files.version_diff import earlier_headings
from review.services.runs import cache
from review.services.runs.index import RunIndex
from review.services.storage.numbering import Nodes

_SURNAME = (Role.PARTICLE, Role.LAST_NAME, Role.SECOND_SURNAME, Role.SUFFIX)
_NAME = (Role.FULL_NAME, Role.FIRST_NAME, Role.MIDDLE_NAME, *_SURNAME)
_BIRTH = (Role.BIRTH_DATE, Role.BIRTH_YEAR, Role.BIRTH_MONTH, Role.BIRTH_DAY)
_ADDRESS = (Role.ADDRESS, Role.HOUSE_NUMBER, Role.STREET, Role.UNIT)
_FACETS: dict[str, tuple[Role, ...]] = {
    "name": _NAME,
    "first": (Role.FIRST_NAME,),
    "middle": (Role.MIDDLE_NAME,),
    "last": _SURNAME,
    "age": (Role.AGE,),
    "born": _BIRTH,
    "sex": (Role.SEX,),
    "relationship": (Role.RELATIONSHIP,),
    "marital": (Role.MARITAL_STATUS,),
    "address": _ADDRESS,
    "postcode": (Role.POSTCODE,),
    "phone": (Role.PHONE,),
    "cluster": (Role.CLUSTER,),
    "household": (Role.HOUSEHOLD,),
}
_WHOLE = {"age", "sex", "relationship", "marital", "cluster"}
_HYPHENATED = {"born", "cluster", "household"}
NAME_PARTS = ("first", "middle", "last")
HOME = ("address", "postcode", "phone", "cluster")


@dataclass(frozen=True, eq=False)
class Facet:
    """One thing to show of a person, from one or more columns of each file.

    A `whole` facet is a number or a category: it agrees or not, letter by letter is noise.
    """

    key: str
    sources: dict[Side, list[Source]]
    whole: bool = False

    @property
    def shared(self) -> bool:
        return all(self.sources.values())

    def text(self, side: Side, values: dict[str, str]) -> str:
        parts = (values.get(source.column, "").strip() for source in self.sources[side])
        return ("-" if self.key in _HYPHENATED else " ").join(part for part in parts if part)

    def meaning(self, side: Side, text: str) -> str:
        """What a value stands for, once the spec's missing-value codes and recodes are applied."""
        for source in self.sources[side]:
            if text in source.missing:
                return ""
            text = dict(source.recode).get(text, text)
        return text


@dataclass(frozen=True)
class Person:
    node: int
    pk: int
    side: Side
    source_id: str
    texts: dict[str, str]
    corrected: bool

    @property
    def name(self) -> str:
        return self.texts.get("name") or gettext("Record %(id)s") % {"id": self.source_id}

    @property
    def age(self) -> str:
        return self.texts.get("age") or self.texts.get("born", "")

    @property
    def address(self) -> str:
        return self.texts.get("address", "")

    @property
    def home(self) -> str:
        """What to call the person's household."""
        return self.address or self.texts.get("household") or self.name


@cache.keep()
def facets_of(index: RunIndex) -> dict[str, Facet]:
    """The known facets, then the spec's other fields, then the columns that it leaves out."""
    spec = index.report.spec
    facets = [
        Facet(key, {side: _sources(spec, side, roles) for side in SIDES}, key in _WHOLE)
        for key, roles in _FACETS.items()
    ]
    known = {Role.ID, Role.WEIGHT}.union(*_FACETS.values())
    for field in spec.fields:
        if field.role not in known:
            sources = {side: _present(field[side]) for side in SIDES}
            whole = field.role in (Role.CATEGORY, Role.AREA)
            facets.append(Facet(f"field:{field.name}", sources, whole))
    unused = {side: _unused(index, spec, side) for side in SIDES}
    for column in dict.fromkeys([*unused["survey"], *unused["census"]]):
        sources = {side: [Source(column)] * (column in unused[side]) for side in SIDES}
        facets.append(Facet(f"column:{column}", sources))
    return {facet.key: facet for facet in facets if any(facet.sources.values())}


def load(index: RunIndex, nodes: Iterable[int]) -> dict[int, Person]:
    """People by node, with their latest values."""
    pks = {int(node): int(index.records[node]) for node in nodes}
    records = records_by_pk(pks.values(), _versions(index))
    facets = facets_of(index).values()
    people = {}
    for node, pk in pks.items():
        record, side = records[pk], index.side(node)
        datafile = index.files[side]
        values = values_as_in(record, datafile)
        texts = {facet.key: facet.text(side, values) for facet in facets}
        corrected = not record.present or _corrected(record, datafile)
        people[node] = Person(node, pk, side, record.source_id, texts, corrected)
    return people


@cache.keep()
def _versions(index: RunIndex) -> list[DataFile]:
    """The run's files and their earlier versions, which hold the records not corrected since."""
    latest = max(index.files[side].pk for side in SIDES)
    return list(DataFile.objects.filter(project=index.project_id, pk__lte=latest))


def names(index: RunIndex, side: Side, part: str, nodes: Nodes) -> pa.ChunkedArray:
    """First or last names as the run read them: as typed, or split from a full name."""
    if (column := index.report.spec.column(Role(f"{part}_name"), side)) is None:
        return index.standardised(side, f"{part}_name", nodes)
    return typed(index, side)[column].take(index.rows(nodes))


@cache.keep(2)
def typed(index: RunIndex, side: Side) -> pa.Table:
    """One of the run's files, as typed."""
    return versions.source_table(index.files[side]).data


def _sources(spec: Spec, side: Side, roles: tuple[Role, ...]) -> list[Source]:
    by_role = {field.role: source for field in spec.fields if (source := field[side])}
    whole, *parts = roles
    if whole in (Role.FULL_NAME, Role.BIRTH_DATE, Role.ADDRESS) and whole in by_role:
        # A file that has the whole and its parts would show everything twice.
        parts = [Role.UNIT] if whole == Role.ADDRESS else []
    sources = [by_role[role] for role in (whole, *parts) if role in by_role]
    return [part for own in sources for part in (*map(Source, own.within or ()), own)]


def _present(source: Source | None) -> list[Source]:
    return [source] if source else []


def _unused(index: RunIndex, spec: Spec, side: Side) -> list[str]:
    datafile = index.files[side]
    shown = (field[side] for field in spec.fields if field.role != Role.WEIGHT)
    used = {name for source in shown if source for name in source.columns}
    return [name for name in datafile.columns if name not in (*used, *datafile.id_columns)]


def values_as_in(record: Record, datafile: DataFile) -> dict[str, str]:
    """A record's latest values, under the headings of another version, such as a run's."""
    values = values_of(record)
    if values.keys() >= set(datafile.columns):
        return values
    headings = _headings(datafile, record.file)
    return {heading: values[name] for name, heading in headings.items()}


def _corrected(record: Record, datafile: DataFile) -> bool:
    """Whether a later version says something else of a record, not just under other headings."""
    if record.file_id <= datafile.pk:
        return False
    changed = _changed(datafile, record.file)
    place = np.searchsorted(changed, record.pk)
    return bool(place < len(changed) and changed[place] == record.pk)


_changed = cache.keep(4)(versions.changed_between)
_headings = cache.keep(4)(earlier_headings)
