"""Plain SQL, for the few queries that every request of a clerk makes.

The ORM takes several times as long to write one of these as the database takes to answer it.
"""

from typing import Any

from django.db import connection


def rows_of(sql: str, *parameters: int | str) -> list[tuple[Any, ...]]:
    with connection.cursor() as cursor:
        cursor.execute(sql, parameters)
        return list(cursor.fetchall())
