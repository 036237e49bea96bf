"""Bounding the questions on one case page. The rest come round again once those are answered."""

from collections.abc import Callable, Sequence

from review.screens.household_rows import CaseRow

MOST_QUESTIONS = 100
"""Of pairs, and again of duplicates. With more, a page is slow to load and no easier to answer."""


def for_now(rows: Sequence[CaseRow], wanted: Callable[[CaseRow], bool]) -> list[CaseRow]:
    """The rows less the questions after the first MOST_QUESTIONS, but for any that are `wanted`."""
    questions = [row for row in rows if row.in_question]
    later = {id(row) for row in questions[MOST_QUESTIONS:] if not wanted(row)}
    return [row for row in rows if id(row) not in later]
