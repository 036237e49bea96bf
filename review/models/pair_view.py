"""`candidate_pairs`: a database view of the stored pairs, for analysts who use SQL.

It is made after migrating, and not by a migration, because SQLite cannot rebuild a table that a
view names.
"""

from collections.abc import Sequence
from typing import Any

from django.db import connections

QUERY = """
    SELECT run.project_id, run.number AS run,
        coalesce(project.adopted_run_id = run.id, false) AS adopted,
        census.source_id AS census_id, survey.source_id AS survey_id,
        pair.weight, pair.own_weight, pair.probability, pair.assigned, pair.needs_review
    FROM review_pair AS pair
    JOIN review_run AS run ON run.id = pair.run_id
        AND run.state = 'finished' AND NOT run.storing_pairs
    JOIN review_project AS project ON project.id = run.project_id
    JOIN review_record AS census ON census.id = pair.census_id
    JOIN review_record AS survey ON survey.id = pair.survey_id
"""


def drop(using: str, plan: list[Any], **_: Any) -> None:
    """On PostgreSQL the view stays, with its grants and the views that analysts built on it."""
    if plan and connections[using].vendor == "sqlite":
        connections[using].cursor().execute("DROP VIEW IF EXISTS candidate_pairs")


def create(using: str, plan: Sequence[Any] = (), **_: Any) -> None:
    """Make it if it is missing, and bring it up to date after a migration."""
    connection = connections[using]
    names = connection.introspection.table_names(include_views=True)
    if "review_run" not in names or ("candidate_pairs" in names and not plan):
        return
    cursor = connection.cursor()
    columns = connection.introspection.get_table_description(cursor, "review_run")
    if "storing_pairs" in (column.name for column in columns):  # Not if migrating stopped short.
        replace = "OR REPLACE" if connection.vendor == "postgresql" else ""
        cursor.execute(f"CREATE {replace} VIEW candidate_pairs AS {QUERY}")
