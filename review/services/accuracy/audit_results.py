"""What an audit's answers show: error rates with intervals, and cutoffs to propose."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from linkage.accuracy.audit import Basis, Stratum
from linkage.accuracy.calibration import Calibration, calibrate
from linkage.accuracy.intervals import Accuracy, Tally, estimate_accuracy
from linkage.accuracy.risk import Figures
from linkage.core.pairs import Pairs
from linkage.deciding.cutoffs import cutoffs_for_targets, probability_of
from linkage.errors import InputError
from linkage.methods.published.belin_rubin import FalseMatchRates, belin_rubin
from linkage.results import Cutoffs
from review.models import Audit, AuditItem, Project
from review.services.accuracy import cutoffs
from review.services.accuracy.truth import RowPairs
from review.services.decisions.status import Statuses
from review.services.files import versions
from review.services.runs import results
from review.services.runs.index import index_of
from review.services.storage import tables

Verdict = AuditItem.Verdict


@dataclass(frozen=True)
class Band:
    stratum: Stratum
    sampled: int
    tally: Tally

    @property
    def inclusion(self) -> float:
        return self.sampled / self.stratum.size


class Findings:
    """An audit's answers so far."""

    def __init__(self, audit: Audit) -> None:
        self.audit, self.run, self.spec = audit, audit.run, results.spec_of(audit.run)
        items = audit.items.order_by("id").values_list(
            "stratum", "verdict", "survey", "linked", "found", "paired", "probability", "inclusion"
        )
        stratum, verdict, *records, probability, inclusion = zip(*items, strict=True)
        self._stratum, self._verdict = np.array(stratum), np.array(verdict)
        self._survey, self._linked, self._found, self._paired = (
            np.array([pk or 0 for pk in pks]) for pks in records
        )
        self._probability, self._inclusion = np.array(probability, float), np.array(inclusion)
        self._firm = np.isin(self._verdict, (Verdict.MATCH, Verdict.NOBODY))
        differs = self._firm & (self._found != self._linked)
        self._false, self._missed = differs & (self._linked > 0), differs & (self._found > 0)
        self.sampled, self.answered = len(stratum), int(np.sum(self._verdict != ""))
        self.unsure = self.answered - int(self._firm.sum())

    def describes(self, statuses: Statuses) -> bool:
        """Whether nothing has changed since the draw."""
        drawn_from = self.run.pk, self.audit.cutoffs, self.audit.place
        return drawn_from == (statuses.index.run_id, statuses.cutoffs, statuses.place)

    @cached_property
    def bands(self) -> list[Band]:
        bands = []
        for index, stratum in enumerate(self.audit.strata):
            among = self._stratum == index
            answered, false, missed, firm = (
                int(np.sum(among & flags))
                for flags in (self._verdict != "", self._false, self._missed, self._firm)
            )
            tally = Tally(stratum.size, stratum.linked, answered, false, missed, answered - firm)
            bands.append(Band(stratum, int(among.sum()), tally))
        return bands

    @cached_property
    def accuracy(self) -> Accuracy | None:
        return estimate_accuracy([band.tally for band in self.bands])

    @property
    def estimated(self) -> bool:
        """Whether every stratum has a firm answer, so that there is more to give than limits."""
        return all(band.tally.answered > band.tally.unsure for band in self.bands)

    @property
    def reportable(self) -> bool:
        """Whether it has estimates, or has figures and has gone as far as it will."""
        ended = self.audit.closed or self.answered == self.sampled
        return self.estimated or bool(ended and self.answered)

    @cached_property
    def by_model(self) -> Figures:
        """The model's own figures for the same frame. It takes clerks' links as right."""
        strata = self.audit.strata
        links = sum(stratum.size for stratum in strata if stratum.linked)
        false = sum(s.errors for s in strata if s.basis == Basis.COMPUTER_LINK)
        missed = sum(stratum.errors for stratum in strata if not stratum.linked)
        return Figures.of(links, false, missed)

    def errors(self) -> dict[str, RowPairs]:
        """The links that clerks found false, and the matches that they found missed."""
        index = index_of(self.run)
        found = {"false": (self._false, self._linked), "missed": (self._missed, self._found)}
        errors = {}
        for name, (flags, partners) in found.items():
            census, survey = index.nodes(partners[flags]), index.nodes(self._survey[flags])
            errors[name] = RowPairs(
                index.rows(census[census >= 0]), index.rows(survey[census >= 0])
            )
        return errors

    @cached_property
    def calibration(self) -> Calibration:
        judged = self._firm & (self._paired > 0)
        match = (self._found == self._paired)[judged]
        return calibrate(self._probability[judged], match, self._inclusion[judged])

    @cached_property
    def proposal(self) -> Cutoffs | None:
        """The run's own rule for its error targets, on probabilities that the audit corrected.

        It only ever widens the run's proposal: a sample can show rare errors, not their absence.
        """
        index = index_of(self.run)
        pairs = cutoffs.ranking(index).pairs[::-1]
        if not (self.reportable and self._firm.any() and len(pairs)):
            return None
        weight, probability = index.weight[pairs], index.probability[pairs]
        log_odds = self.calibration.log_odds(probability)
        corrected = Pairs.of(index.census[pairs], index.survey[pairs]).having(
            weight=log_odds,
            probability=probability_of(log_odds),
            assigned=index.assigned[pairs],
            needs_review=index.needs_review[pairs] | (index.ruling[pairs] > 0),
        )
        found = cutoffs_for_targets(corrected, self.spec)
        upper, lower = np.interp([found.upper, found.lower], np.sort(log_odds), weight)
        proposed = results.report_of(self.run).cutoffs
        return cutoffs.rounded(max(float(upper), proposed.upper), min(float(lower), proposed.lower))

    def mixture(self) -> FalseMatchRates | None:
        """Belin and Rubin's false-match rates, if enough pairs of each kind were judged."""
        index = index_of(self.run)
        judged = np.flatnonzero(self._firm & (self._paired > 0))
        match = (self._found == self._paired)[judged]
        pairs = index.pairs_between(
            index.nodes(self._survey[judged]), index.nodes(self._paired[judged])
        )
        # The method wants a simple random sample of each class, so undo the unequal chances.
        random, chosen = np.random.default_rng(self.audit.seed), []
        for among in (np.flatnonzero(match), np.flatnonzero(~match)):
            if not len(among):
                return None
            counts = 1 / self._inclusion[judged][among]
            chosen += random.choice(among, len(among), p=counts / counts.sum()).tolist()
        try:
            labelled = index.weight[pairs[chosen]], match[chosen]
            return belin_rubin(index.weight[index.assigned], labelled)
        except InputError:
            return None


def latest(project: Project) -> Findings | None:
    """The newest audit that has figures to report."""
    for audit in project.audits.select_related("run").order_by("-number"):
        if (findings := Findings(audit)).reportable:
            return findings
    return None


def frame_table(audit: Audit) -> pa.Table:
    """The frozen frame, one row for each survey record, with the answers of those sampled."""
    frame, bands = tables.load_table(audit.frame_path), Findings(audit).bands
    rows, survey_file = frame["survey_row"].to_numpy(), audit.run.survey_file
    items = audit.items.order_by("survey").values_list(
        "survey", "linked__source_id", "verdict", "found__source_id", "clerk__username"
    )
    pks, *answers = (np.array(column, object) for column in zip(*items, strict=True))
    answers[1][answers[1] == ""] = "unanswered"
    at = pc.index_in(versions.record_pks(survey_file)[rows], pa.array(pks, pa.int64()))
    names = ("linked_census_id", "answer", "found_census_id", "clerk")
    return pa.table(
        {
            "survey_id": versions.source_ids(survey_file).take(rows),
            "stratum": pa.array([band.stratum.label for band in bands]).take(frame["stratum"]),
            "inclusion_probability": pa.array([band.inclusion for band in bands]).take(
                frame["stratum"]
            ),
        }
        | {
            name: pa.array(column, pa.string()).take(at)
            for name, column in zip(names, answers, strict=True)
        }
    )
