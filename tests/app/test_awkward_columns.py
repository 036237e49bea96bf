"""Columns that strain the storage, from upload to export: very large ones, and zero bytes."""

import uuid

import pandas as pd
import pyarrow as pa
import pytest
from django.urls import reverse

from linkage.reading import limits
from review.services.files import versions
from review.services.workflow import loading, starting


def as_uuid(text):
    return str(uuid.uuid5(uuid.NAMESPACE_OID, text))


@pytest.fixture
def link(project, manager, manager_client, simulated_files, tmp_path, finish_jobs):
    """Call with a change to both files, for their exported decisions."""

    def changed(change):
        for side in ("census", "survey"):
            people = pd.read_csv(simulated_files / f"{side}.csv", dtype=str, keep_default_na=False)
            for version in (people[1:], people):
                change(version).to_parquet(tmp_path / "people", index=False)
                loading.add_file(project, manager, side, tmp_path / "people")
        manager_client.get(reverse("setup", args=[project.pk]))
        finish_jobs()
        starting.start_run(project, manager)
        finish_jobs()
        assert not [job.error for job in project.jobs.all() if job.error]
        asked = {"kind": "decisions", "format": "csv", "with_fields": "on"}
        return manager_client.post(reverse("exports", args=[project.pk]), asked).getvalue()

    return changed


def test_columns_too_large_for_one_ordinary_array(link, project, monkeypatch):
    monkeypatch.setattr(limits, "ARRAY_BYTES", 18_000)
    exported = link(
        lambda people: people.assign(
            id=people["id"].map(as_uuid),
            household_id=people["household_id"].map(as_uuid),
            remark=people["id"] + " was interviewed at the second visit",
            national_id=(people["first_name"] + people["last_name"] + people["age"]).map(as_uuid),
        )
    )
    stored = versions.source_table(versions.current_file(project, "survey")).data
    assert {stored[name].type for name in ("id", "national_id", "remark")} == {pa.large_string()}
    assert exported.count(b",link,") > 500


def test_zero_bytes_in_common_values(link):
    exported = link(
        lambda people: people.assign(
            **{name: people[name] + "\0" for name in ("id", "household_id", "sex", "street")}
        )
    )
    assert exported.count(b",link,") > 500
