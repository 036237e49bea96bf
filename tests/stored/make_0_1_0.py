"""How the files in 0.1.0/ were made, by version 0.1.0 (commit 800f6b2), of invented people.

Their worth is in being old, so this refuses to replace them. It imports that version's modules,
under the names they had then. From a checkout of that commit, once for each database:

    PYTHONPATH=. python /path/to/make_0_1_0.py
    PYTHONPATH=. python -m tests.services python /path/to/make_0_1_0.py

The four data files beside this script are a smaller project, written by the same version.
"""

import csv
import json
import os
import shutil
import subprocess
import tempfile
import zipfile
from datetime import UTC, datetime
from pathlib import Path
from uuid import uuid4

import django
import installation
import visitor
from installation import RELEASED, VENDOR
from msgspec.structs import replace

COMMIT = "800f6b2"
# Whenever the tests run, leases and links must still hold and the dead worker's step be overdue.
LONG_AGO, FAR_AHEAD = datetime(2020, 1, 1, tzinfo=UTC), datetime(2100, 1, 1, tzinfo=UTC)


def write_csv(path, people):
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, people[0])
        writer.writeheader()
        writer.writerows(people)
    return path


def number_within_clusters(path):
    people, clusters = visitor.rows(path.read_text()), {}
    for person in people:
        homes = clusters.setdefault(person["cluster"], {})
        person["household_id"] = homes.setdefault(person["household_id"], len(homes) + 1)
    assert len(clusters) > 1
    write_csv(path, people)
    return people


def work(town):
    """Do everything once, and leave some of it half done. Returns what is left to do."""
    from django.contrib.auth.models import User
    from django.core.management import call_command
    from review.services.exporting import releases
    from review.services.exporting.snapshots import snapshot
    from review.services.graph import graph_of
    from review.services.journal import Change
    from review.services.worklists import List, Worklists

    from linkage.simulate import simulate
    from linkage.spec import Pass
    from review.models import Invitation, Step
    from review.models.decisions import Kind, Label
    from review.services import (
        audits,
        cutoffs,
        desk,
        invitations,
        leases,
        loading,
        projects,
        runs,
        specs,
        status,
        status_tables,
        steps,
        truth,
        undo,
        uploads,
    )

    def queued():
        return Step.objects.filter(state="queued").order_by("pk").first()

    def finish_jobs():
        while step := queued():
            steps.run(step.pk)
        project.refresh_from_db()

    def link(spec=None):
        run = runs.start_run(project, maria, spec)
        finish_jobs()
        run.refresh_from_db()
        assert run.finished, run.job.error
        return run

    def member(user):
        return project.members.get(user=user)

    def key(record):
        graph = graph_of(project.adopted_run)
        return int(graph.keys[graph.home[graph.node(record)]])

    def decide(user, kind, record, other, label, text="", finish=False):
        change, token = Change(kind, record, other, label, text), uuid4().hex
        desk.save(member(user), key(record), [change], token=token, resolve=True, finish=finish)

    def set_cutoffs(share):
        run = project.adopted_run
        weights = sorted(run.pairs.filter(assigned=True).values_list("weight", flat=True))
        upper = weights[int(share * len(weights))]
        cutoffs.set_cutoffs(run, maria, cutoffs.rounded(upper, min(run.lower, upper)))
        project.refresh_from_db()

    def pairs(decision):
        """One pair from each household that nobody has worked on."""
        worked = set(project.actions.values_list("household", flat=True))
        table = status_tables.pairs_table(status.standing(project)).to_pylist()
        found = {
            key(pair["survey"]): (pair["survey"], pair["census"])
            for pair in table
            if pair["decision"].startswith(decision)
        }
        return [pair for household, pair in found.items() if household not in worked]

    def true_match(item):
        return pks.get(matches.get(item.survey.source_id))

    def answer_audit(user, most):
        while most and (item := audits.next_item(project, user)):
            census = project.records.filter(pk=true_match(item)).first()
            verdict = "unsure" if most == 2 else "match" if census else "nobody"
            audits.answer(item, user, verdict, census if verdict == "match" else None)
            most -= 1

    call_command("migrate", verbosity=0)
    maria, carl, dora, edith = (
        User.objects.create_user(name, password=visitor.PASSWORD)
        for name in ("maria", "carl", "dora", "edith")
    )
    project = projects.create("Stored town", maria)
    for clerk in (carl, dora, edith):
        project.members.create(user=clerk, role="clerk")
    project.outcome_codes = ["Moved abroad"]
    project.save()
    simulate(town, people=240, seed=3)
    number_within_clusters(town / "census.csv")
    survey = number_within_clusters(town / "survey.csv")
    for side in ("census", "survey"):
        loading.add_file(project, maria, side, town / f"{side}.csv")
    first = link()

    # A corrected file changes someone who was decided, drops one person and adds another.
    corrected = pairs("link")[0]
    decide(carl, Kind.PAIR, *corrected, Label.MATCH)
    for person in survey:
        if person["id"] == project.records.get(pk=corrected[0]).source_id:
            person["first_name"] = "Zoë"
    survey[-1] = survey[-1] | {"id": "S-late", "first_name": "Quentin", "age": "58"}
    loading.add_file(project, maria, "survey", write_csv(town / "corrected.csv", survey))

    proposed = runs.spec_of(first)
    fields = [
        replace(field, census=replace(field.census, missing=("000-0000",)))
        if field.role == "phone"
        else replace(field, survey=replace(field.survey, recode=(("Partner", "Spouse"),)))
        if field.role == "relationship"
        else field
        for field in proposed.fields
        if field.role != "marital_status"
    ]
    passes = (*proposed.passes, Pass(("last_name:soundex", "sex"), leftover=True))
    custom = replace(proposed, fields=tuple(fields), passes=passes, false_link_rate=0.002)
    specs.save_spec(project, maria, custom, "a spec was loaded")
    runs.adopt(link(), maria)
    project.refresh_from_db()
    set_cutoffs(0.2)

    links = iter(pairs("link"))
    pair = next(links)
    decide(carl, Kind.PAIR, *pair, Label.MATCH)
    decide(carl, Kind.FIRST_NAME_CODE, *pair, Label.TEXT, "1")
    decide(carl, Kind.LAST_NAME_CODE, *pair, Label.TEXT, "1")
    decide(carl, Kind.NOTE, pair[0], None, Label.TEXT, '=Ask "Zoë",\n<next door>', finish=True)
    decide(dora, Kind.PAIR, *next(links), Label.NONMATCH, finish=True)
    decide(dora, Kind.PAIR, *next(links), Label.UNSURE)
    decide(carl, Kind.PAIR, *next(links), Label.NONMATCH)
    undo.undo(member(carl), uuid4().hex)
    for label in (Label.NO_MATCH, Label.OUT_OF_SCOPE, Label.FOLLOW_UP, Label.UNRESOLVED):
        decide(carl, Kind.OUTCOME, next(links)[0], None, label, finish=True)
    decide(dora, Kind.OUTCOME, next(links)[0], None, Label.TEXT, "Moved abroad")
    for side in (0, 1):
        decide(dora, Kind.OUTCOME, next(links)[side], next(links)[side], Label.DUPLICATE)

    pks = dict(project.records.values_list("source_id", "pk"))
    known = visitor.rows((town / "truth.csv").read_text())
    matches = {row["survey_id"]: row["census_id"] for row in known}
    truth.set_truth(project, maria, shutil.copy(town / "truth.csv", town / "t.csv"), "truth.csv")
    audit = audits.draw(project, maria, 20, 8, seed=1)
    answer_audit(edith, 100)
    audits.close(audit, maria)
    releases.sign_off(snapshot(project), maria, "First release")

    project.second_review_share = 1
    project.save()
    table = status_tables.pairs_table(status.standing(project)).to_pylist()
    questions = [key(pair["survey"]) for pair in table if pair["decision"].startswith("possible")]
    by_questions = sorted(pairs("possible"), key=lambda pair: questions.count(key(pair[0])))
    leased, waiting, agreed, disputed, settled = by_questions[:5]
    for pair in (agreed, disputed, settled, waiting):
        decide(carl, Kind.PAIR, *pair, Label.MATCH, finish=True)
    decide(dora, Kind.PAIR, *agreed, Label.MATCH, finish=True)
    for pair in (disputed, settled):
        decide(dora, Kind.PAIR, *pair, Label.NONMATCH, finish=True)
    decide(maria, Kind.PAIR, *settled, Label.MATCH, finish=True)
    states = sorted(project.second_reviews.values_list("state", flat=True))
    assert states == ["adjudicated", "agreed", "disputed", "waiting"], states
    project.second_review_share = 0
    project.save()

    audit = audits.draw(project, maria, 10, 5, seed=2)
    answer_audit(edith, 5)
    audits.next_item(project, edith)
    published = replace(custom, method="freq", passes=())
    link(published)
    link(replace(custom, missed_match_rate=0.01))
    late = write_csv(town / "late.csv", [survey[0] | {"id": "S-pending", "first_name": "Ursula"}])
    uploads.begin(project, maria, "survey", late, "late.csv", "append")
    finish_jobs()
    invitation = invitations.join_link(member(maria), "clerk", "Frank")
    Invitation.objects.update(expires=FAR_AHEAD)
    project.leases.all().delete()
    assert leases.take(member(carl), key(leased[0]))
    project.leases.update(expires=FAR_AHEAD)

    assert project.adopted_run.number == 2
    assert len(Worklists(member(maria)).whole(List.OPEN)) > 5
    events = django.apps.apps.get_model("review", "DecisionEvent").objects
    assert set(events.values_list("kind", flat=True)) == set(Kind)
    assert not (unused := set(Label) - set(events.values_list("label", flat=True))), unused
    if VENDOR == "sqlite":
        call_command("backup", "1", out=RELEASED / "archive.zip")
        for name, spec in {"proposed": proposed, "custom": custom, "published": published}.items():
            (RELEASED / f"spec-{name}.json").write_bytes(spec.to_json())
        shutil.copy(town / "census.csv", RELEASED / "census.csv")
        shutil.copy(town / "corrected.csv", RELEASED / "survey.csv")

    # The worker dies in the middle of the fifth run, holding a step.
    run = runs.start_run(project, maria)
    for _ in range(3):
        steps.run(queued().pk)
    assert steps._claim(queued().pk)
    run.job.steps.exclude(state="done").update(due=LONG_AGO)

    return {
        "leased case": [*leased, "match"],
        "second review": [*waiting, "match"],
        "audit answers": {item.pk: true_match(item) for item in audit.items.filter(verdict="")},
        "keys": {pks[person["id"]]: key(pks[person["id"]]) for person in survey[::12]},
        "invitation": invitation,
    }


def store(data):
    from django.db import connection

    if VENDOR == "sqlite":
        connection.cursor().execute("VACUUM")
        database = data / "hearthlink.sqlite3"
    else:
        database = data / "dump.sql"
        options = ["--no-owner", "--no-privileges", "--file", database]
        subprocess.run(["pg_dump", *options, os.environ["DATABASE_URL"]], check=True)
    connection.close()
    with zipfile.ZipFile(RELEASED / f"{VENDOR}.zip", "x", zipfile.ZIP_DEFLATED) as stored:
        for path in (database, *sorted((data / "files").rglob("*"))):
            if path.is_file():
                stored.write(path, path.relative_to(data))


def record(data, plan):
    """Note what this version shows of the stored files, before and after the work is finished."""
    from tests.server import started

    plan = json.loads(json.dumps(plan))
    with (
        installation.unpacked(data) as environment,
        started(data, "--no-worker", env=environment) as server,
    ):
        manager = visitor.Visitor(server, "maria")
        seen = {"plan": plan, "before": visitor.observe(manager)}
        visitor.carry_on(server, plan)
        seen |= {"after": visitor.observe(manager), "addresses": visitor.crawl(manager)}
    assert len(seen["after"]["cases"]["open"]) == len(seen["before"]["cases"]["open"]) - 1
    with zipfile.ZipFile(RELEASED / f"{VENDOR}-expected.zip", "x", zipfile.ZIP_LZMA) as stored:
        stored.writestr("expected.json", json.dumps(seen, indent=1))


if __name__ == "__main__":
    import review

    checkout = Path(review.__file__).parent
    head = subprocess.check_output(["git", "rev-parse", "HEAD"], cwd=checkout, text=True)
    assert head.startswith(COMMIT), f"{checkout} is not version 0.1.0."
    assert not (RELEASED / f"{VENDOR}.zip").exists(), "The stored files are never made again."
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        os.environ["HEARTHLINK_DATA"] = str(scratch / "data")
        os.environ["DJANGO_SETTINGS_MODULE"] = "review.settings"
        os.environ["LOGNAME"] = "maria"  # The history names whoever runs a command.
        django.setup()
        left = work(scratch / "town")
        store(scratch / "data")
        record(scratch / "copy", left)
