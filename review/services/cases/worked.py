"""Which cases have been worked, by the decisions in force."""

from dataclasses import dataclass

import numpy as np

from linkage.core.arrays import MISSING, Ints
from review.models.decisions import Kind
from review.services.decisions.in_force import EMPTY, NONE, Entries, InForce
from review.services.runs import cache
from review.services.runs.index import RunIndex
from review.services.runs.lookup import distinct
from review.services.runs.patched import Patched, patch


@dataclass(frozen=True)
class Worked:
    """How many `answers` each household's case has, and how many `cases` have any."""

    in_force: InForce
    answers: Patched
    cases: int


def worked(index: RunIndex, in_force: InForce) -> Worked:
    """The counts that this process last had, with the decisions that differ since."""

    def renewed(earlier: Worked | None) -> Worked:
        earlier = earlier or Worked(EMPTY, Patched(np.zeros(len(index.keys), np.int32)), 0)
        gone, new = (cases_of(index, each) for each in in_force.changes_since(earlier.in_force))
        homes = distinct(gone, new)
        before = earlier.answers[homes]
        answers = before.copy()
        np.add.at(answers, homes.searchsorted(new), 1)
        np.subtract.at(answers, homes.searchsorted(gone), 1)
        cases = earlier.cases + int(np.count_nonzero(answers) - np.count_nonzero(before))
        return Worked(in_force, patch([earlier.answers], homes, [answers])[0], cases)

    return cache.latest(index, Worked).renew((), renewed)


def answers_in(entries: Entries) -> Entries:
    """The decisions that are a person's, and more than a note or a code."""
    return entries.compress((entries["kind"] <= Kind.SEEN.value) & (entries["clerk"] != NONE))


def cases_of(index: RunIndex, entries: Entries) -> Ints:
    """The case that each answer was given in or, if imported, its record's."""
    entries = answers_in(entries)
    imported = entries["household"] == NONE
    made_in, nodes = index.homes(entries["household"][~imported]), index.nodes(entries["record"])
    return np.append(made_in[made_in != MISSING], index.home[nodes[imported & (nodes != MISSING)]])
