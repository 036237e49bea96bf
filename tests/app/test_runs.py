import pytest
from django.core.files.storage import default_storage
from django.urls import reverse
from msgspec.structs import replace

from linkage.errors import InputError
from linkage.pipeline import link
from linkage.spec import Role
from review.models import Pair, Step
from review.services import jobs
from review.services.jobs import steps
from review.services.projects import demo
from review.services.runs import results
from review.services.storage import tables
from review.services.workflow import run_job, setup, starting, stored_pairs


@pytest.fixture
def loaded(project, load_files, simulated_files):
    load_files(simulated_files / "census.csv", simulated_files / "survey.csv")
    return project


def run_until(job, label):
    while job.label != label:
        steps.run(job.steps.filter(state=Step.State.QUEUED).first().pk)
        job.refresh_from_db()


def test_a_run_stores_the_pairs_that_the_library_finds(linked_project, simulated_files):
    run = linked_project.adopted_run
    result = link(simulated_files / "census.csv", simulated_files / "survey.csv")
    census, survey = result.census["id"].to_pylist(), result.survey["id"].to_pylist()
    expected = {
        (census[pair["census_row"]], survey[pair["survey_row"]], pair["weight"], pair["assigned"])
        for pair in result.pairs.to_pylist()
    }
    stored = run.pairs.values_list("census__source_id", "survey__source_id", "weight", "assigned")
    assert set(stored) == expected
    assert run.cutoffs == result.report.cutoffs


@pytest.mark.parametrize("field_dropped", [False, True])
def test_a_run_takes_over_what_the_set_up_prepared_for_the_same_spec(
    loaded, manager, finish_jobs, field_dropped
):
    def run_once():
        run = starting.start_run(loaded, manager, spec)
        finish_jobs()
        run.refresh_from_db()
        found = [results.run_table(run, name) for name in ("pairs", "census", "survey")]
        return "Standardising the files" in [s.label for s in run_job.timings(run)], found, run

    setup.checking(loaded, manager, setup.current_files(loaded))
    finish_jobs()
    spec = setup.spec_for_run(loaded)
    if field_dropped:
        spec = replace(spec, fields=tuple(f for f in spec.fields if f.role != Role.SEX), passes=())
    standardised, found, run = run_once()
    standardised_afresh, expected, afresh = run_once()
    assert (standardised, standardised_afresh) == (field_dropped, True)
    assert (found, run.report) == (expected, afresh.report)


def test_prepared_work_that_a_power_cut_emptied_is_done_again(loaded, manager, finish_jobs):
    setup.checking(loaded, manager, setup.current_files(loaded))
    finish_jobs()
    (table,) = tables.path_of(loaded.folder).glob("tmp/prepared-*/*/arranged-1.arrow")
    table.write_bytes(b"")
    run = starting.start_run(loaded, manager)
    finish_jobs()
    run.refresh_from_db()
    assert run.finished, run.job.error


def test_a_stored_pair_is_explained_by_its_parts(linked_project):
    run = linked_project.adopted_run
    for pair in run.pairs.order_by("weight")[::100]:
        total = sum(
            part.weight
            for part in results.explain(
                results.report_of(run), results.run_table(run, "pairs"), pair.row
            )
        )
        assert total == pytest.approx(pair.weight, abs=0.02)


def test_a_later_run_waits_to_be_adopted(linked_project, manager_client, finish_jobs):
    project = linked_project
    page = manager_client.post(reverse("start-run", args=[project.pk])).url
    finish_jobs()
    project.refresh_from_db()
    assert project.adopted_run.number == 1
    assert "Candidate" in manager_client.get(page).text
    assert "Run 2 is ready" in manager_client.get(project.get_absolute_url()).text

    kept = manager_client.post(reverse("adopt-run", args=[project.pk, 2]), {"decline": ""})
    assert "Run 1 is adopted" in (overview := manager_client.get(kept.url).text)
    assert "Run 2 is ready" not in overview

    manager_client.post(reverse("adopt-run", args=[project.pk, 2]))
    project.refresh_from_db()
    assert project.adopted_run.number == 2
    assert project.events.filter(kind="run_adopted").count() == 2


def test_a_run_needs_both_files_and_no_other_going(project, manager, load_files, simulated_files):
    with pytest.raises(InputError, match="Upload both"):
        starting.start_run(project, manager)
    load_files(simulated_files / "census.csv", simulated_files / "survey.csv")
    starting.start_run(project, manager)
    with pytest.raises(InputError, match="Run 1 is still going"):
        starting.start_run(project, manager)


def test_a_run_cancelled_at_the_last_moment_leaves_nothing(loaded, manager, manager_client):
    run = starting.start_run(loaded, manager)
    run_until(run.job, "Finishing")
    assert manager_client.get(reverse("run-model", args=[loaded.pk, 1])).status_code == 404
    assert manager_client.post(reverse("adopt-run", args=[loaded.pk, 1])).status_code == 404

    jobs.cancel(run.job)
    jobs.STAGES[run_job.KIND][-1].run(run.job, 0)
    run_job.discard_abandoned()
    loaded.refresh_from_db()
    assert loaded.adopted_run is None
    assert not Pair.objects.exists()
    assert not default_storage.exists(run.folder)
    assert not default_storage.exists(run.scratch_folder)
    assert "Cancelled" in manager_client.get(run.get_absolute_url()).text


def test_storing_the_pairs_again_adds_none(linked_project):
    count = Pair.objects.count()
    stored_pairs.store_now(linked_project.adopted_run)
    assert Pair.objects.count() == count > 0


def test_a_failed_run_says_why_and_keeps_the_files(
    project, load_files, manager_client, finish_jobs, tmp_path
):
    (tmp_path / "census.csv").write_text("id,surname\n1,\n2,\n")
    (tmp_path / "survey.csv").write_text("id,age\n1,\n2,\n")
    load_files(tmp_path / "census.csv", tmp_path / "survey.csv")
    response = manager_client.post(reverse("start-run", args=[project.pk]))
    finish_jobs()
    assert "compare" in manager_client.get(response.url).text.split("notice bad")[1]
    assert project.files.count() == 2


def test_the_model_page_shows_every_level_and_pass(linked_project, manager_client):
    report = results.report_of(linked_project.adopted_run)
    page = manager_client.get(reverse("model", args=[linked_project.pk]))
    levels = [level for term in report.fit.terms for level in term.levels]
    assert page.text.count('<td class="scale">') == len(levels) > 10
    assert all(f"{each.pairs:,}" in page.text for each in report.passes)
    assert "Converged" in page.text


def test_the_demo_ends_linked(manager_client, manager, project, finish_jobs, monkeypatch):
    monkeypatch.setattr("review.services.projects.demo.PEOPLE", 400)
    overview = manager_client.post(reverse("create-demo")).url
    assert "Inventing a town" in manager_client.get(overview).text
    finish_jobs()
    assert "Run 1 is adopted" in manager_client.get(overview).text


@pytest.mark.parametrize("while_loading", [True, False])
def test_cancel_on_the_demo_s_card_stops_it_however_late(
    manager, project, monkeypatch, while_loading
):
    def add_file(project, user, side, path):
        load(project, user, side, path)
        if while_loading and side == "survey":
            jobs.cancel(job)

    load = demo.loading.add_file
    monkeypatch.setattr(demo, "PEOPLE", 400)
    monkeypatch.setattr(demo.loading, "add_file", add_file)
    town = demo.create(manager)
    job = town.jobs.get()
    steps.run(job.steps.get().pk)
    assert town.runs.exists() == jobs.cancel(job) != while_loading
    assert not town.jobs.filter(state__in=job.ACTIVE).exists()


def test_a_run_begun_by_another_version_starts_again(loaded, manager, finish_jobs):
    run = starting.start_run(loaded, manager)
    run_until(run.job, "Finishing")
    stored_pairs.store_now(run)
    count = run.pairs.update(weight=-99)
    run.job.result["version"] = "another"
    run.job.save()

    steps.run(run.job.steps.get(state=Step.State.QUEUED).pk)
    assert list(run.job.steps.values_list("stage", flat=True)) == [0]
    finish_jobs()
    assert run.pairs.exclude(weight=-99).count() == count
    labels = [stage.label for stage in run_job.timings(run)]
    assert labels[-3:-1] == ["Finishing", "Storing the pairs"]
