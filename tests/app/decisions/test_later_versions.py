"""What clerks meet when a file gains a column or a person after they have started."""

from review.services.runs import people
from review.services.workflow.loading import add_file


def corrected(office):
    index = office.statuses().index
    return [
        one.source_id for one in people.load(index, range(index.size)).values() if one.corrected
    ]


def test_a_new_column_changes_nobody_since_the_run(office):
    office.run("s1 c1 9")
    path = office.folder / "survey.csv"
    path.write_text(path.read_text().replace("\n", ",x\n").replace("ANNA", "ANA"))
    add_file(office.project, office.manager, "survey", path, id_column="id")
    assert corrected(office) == ["s1"]


def test_a_late_census_member_reopens_a_finished_household(office, clerk):
    pairs = "s1 c1 9", "s2 c2 9", "s4 c4 9"
    office.run(*pairs)
    for record in ("s3", "s5"):
        office.finish(clerk, record)
    assert office.cases() == []
    office.people["census"].append(office.people["census"][2] | {"id": "c10", "last_name": "RUIZ"})
    office.upload("census")
    office.run(*pairs)
    assert office.cases() == [("s3", "household")]
    office.finish(clerk, "s3")
    office.run(*pairs)
    assert office.cases() == []
