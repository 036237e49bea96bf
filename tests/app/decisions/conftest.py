"""Two tiny files, and runs over them whose pairs each test writes out."""

import csv
import zlib
from uuid import uuid4

import msgspec
import pyarrow as pa
import pytest
from django.urls import reverse

from linkage.core.sides import SIDES
from linkage.results import Cutoffs, Fit, Report, SetAside, Term
from linkage.spec import Field, Role, Source, Spec
from review.models import Run
from review.models.decisions import Kind, Label
from review.services.accuracy import cutoffs
from review.services.cases import queue, saving, undo
from review.services.decisions import visibility
from review.services.decisions.status_tables import pairs_table, records_table
from review.services.decisions.write import Change
from review.services.files import versions
from review.services.storage import tables
from review.services.workflow import adopting, stored_pairs
from review.services.workflow.loading import add_file

COLUMNS = ("id", "household", "first_name", "last_name", "age", "address", "cluster")
PEOPLE = {
    "census": """c1,X,ANA,RUIZ,41,12 ELM ST,1 | c2,X,LUIS,RUIZ,43,12 ELM ST,1
        | c3,X,EVA,MORA,9,12 ELM ST,1 | c4,Y,TOM,BELL,70,9 ELM ST,1 | c5,Y,SUE,BELL,68,9 ELM ST,1
        | c6,Z,KIM,ADAMS,30,3 OAK ST 10,1 | c7,V,JOE,YOUNG,25,3 OAK ST 2,1
        | c8,W,AMY,,52,12A ELM ST,1 | c9,U,BO,DE LEON,19,1 ASH RD,2""",
    "survey": """s1,A,ANNA,RUIZ,41,12 ELM ST,1 | s2,A,LUIS,RUIZ,44,12 ELM ST,1
        | s3,A,EVE,RUIZ,9,12 ELM ST,1 | s4,B,TOM,BELL,70,9 ELM ST,1 | s5,B,SUSAN,BELL,68,9 ELM ST,1
        | s6,C,KIM,ADAMS,31,3 OAK ST,1 | s7,D,JO,YOUNG,25,5 OAK ST,1""",
}
SPEC = Spec(fields=tuple(Field(name, Role(name), Source(name), Source(name)) for name in COLUMNS))
REPORT = Report(
    spec=SPEC,
    fit=Fit(terms=(Term("prior", "Prior"), Term("name", "Name"))),
    cutoffs=Cutoffs(5, 0),
    passes=(),
    pairs_compared=0,
    expected_matches=0,
    lost_to_blocking=0,
    warnings=(),
    notes=(),
)


class Office:
    """Records go by their ids. Runs start with UPPER at 5 and LOWER at 0."""

    def __init__(self, project, manager, folder):
        self.project, self.manager, self.folder = project, manager, folder
        self.people = {
            side: [
                dict(zip(COLUMNS, row.strip().split(","), strict=True)) for row in text.split("|")
            ]
            for side, text in PEOPLE.items()
        }
        for side in SIDES:
            self.upload(side)

    def upload(self, side):
        path = self.folder / f"{side}.csv"
        with path.open("w", newline="") as file:
            writer = csv.DictWriter(file, COLUMNS)
            writer.writeheader()
            writer.writerows(self.people[side])
        add_file(self.project, self.manager, side, path, id_column="id")

    def correct(self, record, **values):
        """Upload the record's file again, with these values for it or, given none, without it."""
        people = self.people[self.side(record)]
        person = next(person for person in people if person["id"] == record)
        person.update(values) if values else people.remove(person)
        self.upload(self.side(record))

    def run(self, *pairs, adopt=True, duplicates=None, set_aside=(), copies=()):
        """Each pair is "s1 c1 9": assigned, unless "rival" or "tie" follows."""
        current = {f"{side}_file": versions.current_file(self.project, side) for side in SIDES}
        run = self.project.runs.create(
            number=self.project.runs.count() + 1,
            spec=msgspec.to_builtins(SPEC),
            report=msgspec.to_builtins(REPORT),
            state=Run.State.FINISHED,
            upper=5,
            lower=0,
            **current,
        )
        row = {p["id"]: at for side in SIDES for at, p in enumerate(self.people[side])}
        reasons = dict.fromkeys(set_aside, SetAside.TOO_LITTLE) | dict.fromkeys(
            copies, SetAside.COPY
        )
        for side, people in self.people.items():
            repeats = [row.get((duplicates or {}).get(person["id"]), -1) for person in people]
            table = {
                "id": [person["id"] for person in people],
                "household": [zlib.crc32(person["household"].encode()) for person in people],
                "duplicate_of": pa.array(repeats, pa.int32()),
                "set_aside": pa.array([reasons.get(p["id"], 0) for p in people], pa.int8()),
            } | {
                name: pa.array([person[name] or None for person in people]).dictionary_encode()
                for name in COLUMNS[2:]
            }
            tables.save_table(f"{run.folder}/{side}.arrow", pa.table(table))
        words = [pair.split() for pair in pairs]
        weights = pa.array([float(pair[2]) for pair in words], pa.float64())
        table = {
            "survey_row": pa.array([row[pair[0]] for pair in words], pa.int32()),
            "census_row": pa.array([row[pair[1]] for pair in words], pa.int32()),
            "weight": weights,
            "own_weight": weights,
            "parts": [[-4.0, weight + 4] for weight in weights.to_pylist()],
            "levels": [[-1, -1]] * len(words),
            "probability": pa.repeat(0.5, len(words)),
            "assigned": pa.array(["rival" not in pair for pair in words], pa.bool_()),
            "needs_review": pa.array(["tie" in pair for pair in words], pa.bool_()),
        }
        tables.save_table(f"{run.folder}/pairs.arrow", pa.table(table))
        stored_pairs.store_now(run)
        if adopt:
            self.adopt(run)
        return run

    def adopt(self, run):
        adopting.adopt(run, self.manager)
        self.project.refresh_from_db()

    def set_cutoffs(self, upper, lower):
        cutoffs.set_cutoffs(self.project.adopted_run, self.manager, Cutoffs(upper, lower))

    def configure(self, **settings):
        vars(self.project).update(settings)
        self.project.save(update_fields=settings)

    @staticmethod
    def side(record):
        return "census" if record.startswith("c") else "survey"

    def pk(self, record):
        return record and self.project.records.get(source_id=record).pk

    def member(self, user):
        return self.project.members.select_related("project__adopted_run").get(user=user)

    def url(self, name, *args):
        return reverse(name, args=[self.project.pk, *args])

    def household(self, record):
        index = self.statuses().index
        return int(index.keys[index.home[index.node(self.pk(record))]])

    def save(self, user, record, changes, **options):
        options = {"token": uuid4().hex, "resolve": True} | options
        saving.save(self.member(user), self.household(record), changes, **options)

    def label(self, user, survey, census, label=Label.MATCH, **options):
        self.save(
            user, survey, [Change(Kind.PAIR, self.pk(survey), self.pk(census), label)], **options
        )

    def outcome(self, user, record, label, primary=None, text=""):
        self.save(
            user, record, [Change(Kind.OUTCOME, self.pk(record), self.pk(primary), label, text)]
        )

    def note(self, user, record, text):
        self.save(user, record, [Change(Kind.NOTE, self.pk(record), None, Label.TEXT, text)])

    def finish(self, user, record):
        self.save(user, record, [], finish=True)

    def undo(self, user):
        undo.undo(self.member(user), uuid4().hex)

    def statuses(self, user=None):
        return visibility.statuses_for(self.member(user or self.manager))

    def ids(self, nodes):
        index = self.statuses().index
        ids = [*index.tables["census"]["id"].to_pylist(), *index.tables["survey"]["id"].to_pylist()]
        return [ids[node] for node in nodes]

    def pairs(self, user=None, statuses=None, column="decision"):
        """The links and possible links, as {"s1 c1": "link"}."""
        statuses = statuses or self.statuses(user)
        ids = {side: statuses.index.tables[side]["id"].to_pylist() for side in SIDES}
        return {
            f"{ids['survey'][row['survey_row']]} {ids['census'][row['census_row']]}": row[column]
            for row in pairs_table(statuses).to_pylist()
        }

    def records(self, column):
        statuses = self.statuses()
        return {
            record: value
            for side in SIDES
            for record, value in zip(
                statuses.index.tables[side]["id"].to_pylist(),
                records_table(statuses, side)[column].to_pylist(),
                strict=True,
            )
        }

    def cases(self, name="open"):
        """In rank order, as (leading record, reason)."""
        cases = getattr(queue.queue_of(self.statuses()), name)
        reasons = [queue.Reason(reason).name.lower() for reason in cases.reason]
        return list(zip(self.ids(cases.record), reasons, strict=True))


@pytest.fixture
def office(project, manager, tmp_path):
    return Office(project, manager, tmp_path)


@pytest.fixture
def dora(add_clerk):
    """A second clerk, beside `clerk`."""
    return add_clerk("dora")
