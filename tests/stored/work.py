"""A project in which everything has happened once, so that every kind of row exists."""

import shutil
from uuid import uuid4

from review.models.decisions import Kind, Label
from review.services.accuracy import audits, cutoffs, truth
from review.services.cases import assignments, saving, undo
from review.services.decisions import status, status_tables, visibility
from review.services.decisions.write import Change
from review.services.exports import releases
from review.services.exports.snapshots import KINDS, snapshot
from review.services.runs.index import index_of
from review.services.workflow import loading


def decide(project, user, pair, label=Label.MATCH):
    """Label a row of `pairs_table`. Returns the action's token."""
    index, token = index_of(project.adopted_run), uuid4().hex
    household = int(index.keys[index.home[index.node(pair["survey"])]])
    change = Change(Kind.PAIR, pair["survey"], pair["census"], label)
    saving.save(project.members.get(user=user), household, [change], token=token, resolve=True)
    return token


def pairs_of(project):
    return status_tables.pairs_table(status.statuses_of(project)).to_pylist()


def work_on(project, manager, clerk, folder, scratch):
    """`project` has been linked, from the simulated files in `folder`."""
    pairs = pairs_of(project)
    decide(project, clerk, pairs[0])
    decide(project, clerk, pairs[10], Label.NONMATCH)
    decide(project, clerk, pairs[20], Label.UNSURE)
    undo.undo(project.members.get(user=clerk), uuid4().hex)
    run = project.adopted_run
    cutoffs.set_cutoffs(run, manager, cutoffs.rounded(run.upper + 1, run.lower))
    project.refresh_from_db()
    truth.set_truth(
        project, manager, shutil.copy(folder / "truth.csv", scratch / "t.csv"), "truth.csv"
    )
    audits.draw(project, manager, 10, 5, seed=1)
    assignments.assign(project, manager, {clerk: ("1",)})
    audits.answer(item := audits.next_item(project, clerk), clerk, "nobody")
    visibility.pass_over_auditor(project.members.get(user=clerk), [item.survey_id])
    releases.sign_off(snapshot(project), manager, "First <release>")

    project.second_review_share, project.outcome_codes = 1, ["Moved abroad"]
    project.save()
    decide(project, clerk, pairs[30], Label.NONMATCH)
    late = scratch / "late.csv"
    header, first = (folder / "survey.csv").read_text().splitlines()[:2]
    late.write_text(f"{header}\nL1,{first.split(',', 1)[1]}\n")
    loading.add_file(project, manager, "survey", late, mode="append")
    project.refresh_from_db()


def exports(project, scratch):
    """Every table as CSV text: as the project stands, and in each release."""
    found = {}
    for release in (None, *project.releases.all()):
        for kind in KINDS:
            if "csv" in KINDS[kind].formats:
                snapshot(project, release).write(kind, scratch / "export.csv", True)
                found[str(release), kind] = (scratch / "export.csv").read_text()
    return found
