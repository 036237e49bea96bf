"""Drawing an audit sample and handing it to clerks. `audit_results` has what it shows."""

import secrets
from dataclasses import dataclass
from datetime import timedelta

import msgspec
import numpy as np
import pyarrow as pa
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext

from linkage.accuracy.audit import Basis, Frame, allocate, size_for, stratify
from linkage.accuracy.audit import draw as draw_sample
from linkage.core.arrays import MISSING, Flags, Ints, Rows
from linkage.errors import InputError
from review.models import Audit, AuditItem, Project, Record
from review.models.decisions import Label
from review.models.keys import next_number
from review.services.accuracy import cutoffs
from review.services.cases import pace
from review.services.decisions import status, status_tables
from review.services.decisions.status import Purpose, Statuses
from review.services.files import versions
from review.services.runs import cache
from review.services.storage import activity, tables
from review.services.storage.numbering import RecordIds

LARGEST = 20_000
LEASE = timedelta(minutes=15)
SEARCH_FACTOR = 3
"""A full search takes about this many times as long as checking a link."""
CANDIDATES = 3
CLOSE = 5.0
"""A candidate this much lighter than the best is left to the search: it would only invite slips."""

Verdict = AuditItem.Verdict


@dataclass(frozen=True)
class Eligible:
    """The survey rows that an audit can draw, and their strata."""

    rows: Rows
    frame: Frame


@dataclass(frozen=True)
class Plan:
    """The sample that gives a margin of error, in percentage points, and the clerks' time."""

    margin: float
    links: int
    unmatched: int
    hours: float


@cache.keep(2)
def eligible_records(statuses: Statuses) -> Eligible:
    """Every survey record but those ruled duplicates or out of scope, which need no link."""
    index, labels = statuses.index, statuses.labels
    basis = np.full(index.size, Basis.UNMATCHED, np.int8)
    basis[statuses.possible.survey] = Basis.POSSIBLE
    basis[statuses.partner != MISSING] = Basis.COMPUTER_LINK
    basis[labels.record[labels.label == Label.MATCH]] = Basis.CLERK_LINK

    # Each record is banded by its link or else its best pair that no clerk has rejected.
    linked = statuses.partner[index.survey] != MISSING
    rejected = statuses.pairs_decided & (statuses.pair_statuses == status.NONLINK)
    pairs = np.flatnonzero(np.where(linked, statuses.pair_statuses == status.LINK, ~rejected))
    weight, probability = np.full(index.size, np.nan), np.zeros(index.size)
    np.fmax.at(weight, index.survey[pairs], index.weight[pairs])
    free = pairs[linked[pairs] | statuses.unlinked(index.census[pairs])]
    np.maximum.at(probability, index.survey[free], index.probability[free])
    if index.one_file:
        weight, probability = _of_merges(statuses, rejected)
        matches = (labels.label == Label.MATCH) & (statuses.label_statuses == status.LINK)
        basis[statuses.possible.census[basis[statuses.possible.census] == Basis.UNMATCHED]] = (
            Basis.POSSIBLE
        )
        basis[labels.other[matches]] = Basis.CLERK_LINK

    excused = statuses.with_outcome(*Purpose.COUNT.value)
    nodes = np.arange(index.census_size, index.size)
    nodes = nodes[~np.isin(nodes, excused)]
    beyond = cutoffs.risks(statuses).beyond
    frame = stratify(basis[nodes], weight[nodes], probability[nodes], beyond)
    return Eligible(index.rows(nodes), frame)


def _of_merges(statuses: Statuses, rejected: Flags) -> tuple[np.ndarray, np.ndarray]:
    """In one file, the weight and probability of each record's best merge, at either end."""
    index = statuses.index
    weight, probability = np.full(index.size, np.nan), np.zeros(index.size)
    for end in (index.survey, index.census):
        agrees = (statuses.partner[end] != MISSING) == (statuses.pair_statuses == status.LINK)
        pairs = np.flatnonzero(index.assigned & agrees & ~rejected)
        np.fmax.at(weight, end[pairs], index.weight[pairs])
        np.maximum.at(probability, end[pairs], index.probability[pairs])
    return weight, probability


def plans(project: Project, frame: Frame, margins: set[float]) -> list[Plan]:
    """A plan for each margin, the widest first. There is none if no record is in scope."""
    seconds = pace.seconds_per_case(project) or cutoffs.ASSUMED_SECONDS
    found = []
    for margin in sorted(margins, reverse=True) if frame.strata else ():
        links, unmatched = size_for(frame.strata, margin / 100)
        hours = (links + SEARCH_FACTOR * unmatched) * seconds / 3600
        found.append(Plan(margin, links, unmatched, hours))
    return found


def open_audit(project: Project) -> Audit | None:
    return project.audits.filter(closed=None).first()


def draw(
    project: Project, user: User, links: int, unmatched: int, seed: int | None = None
) -> Audit:
    """Freeze the project's statuses as a frame, and sample about this many of each kind."""
    if links + unmatched > LARGEST:
        raise InputError(f"An audit can have at most {LARGEST:,} records.")
    statuses = status.statuses_of(project)
    eligible = eligible_records(statuses)
    frame = eligible.frame
    if not frame.strata:
        raise InputError("No survey record is in scope, so there is nothing to audit.")
    seed = secrets.randbits(48) if seed is None else seed
    sampled = allocate(frame.strata, links, unmatched)
    drawn = draw_sample(frame, sampled, seed)
    inclusion = np.array(sampled) / [stratum.size for stratum in frame.strata]
    items = _items(statuses, eligible.rows[drawn], frame.stratum[drawn], inclusion, seed)
    with transaction.atomic():
        project.lock()
        if running := open_audit(project):
            raise InputError(f"{running} is still open. Finish or close it before drawing another.")
        audit = Audit.objects.create(
            project=project,
            number=next_number(project.audits),
            run_id=statuses.index.run_id,
            upper=statuses.cutoffs.upper,
            lower=statuses.cutoffs.lower,
            place=statuses.place,
            seed=seed,
            design=msgspec.to_builtins(frame.strata),
            user=user,
        )
        for item in items:
            item.audit = audit
        AuditItem.objects.bulk_create(items, batch_size=500)
        frozen = pa.table({"survey_row": eligible.rows, "stratum": frame.stratum})
        tables.save_table(audit.frame_path, frozen)
        activity.record(project, user, "audit_drawn", audit=audit.number, records=len(items))
    return audit


def _items(
    statuses: Statuses, rows: Rows, strata: Ints, inclusion: np.ndarray, seed: int
) -> list[AuditItem]:
    index, random = statuses.index, np.random.default_rng(seed)
    deciders = status_tables.records_table(statuses, "survey")["decided_by"].take(rows).to_pylist()
    copies = statuses.with_outcome(Label.DUPLICATE)
    items = []
    for node, stratum, decider in zip(rows + index.census_size, strata, deciders, strict=True):
        pairs = index.pairs_of([node])
        best = pairs[np.argsort(-index.own_weight[pairs], kind="stable")[:CANDIDATES]]
        best = best[index.own_weight[best] > index.own_weight[best[:1]] - CLOSE]
        partner = statuses.partner[node]
        item = AuditItem(
            stratum=stratum,
            inclusion=inclusion[stratum],
            survey_id=int(index.records[node]),
            linked_id=None if partner == MISSING else int(index.records[partner]),
            decided_by=decider,
        )
        assigned = pairs[index.assigned[pairs]]
        for pair in assigned[np.argsort(index.weight[assigned])][-1:]:
            item.paired_id = int(index.records[index.other_ends(pair, node)])
            item.probability = index.probability[pair]
        shown = np.unique([partner, *index.other_ends(np.append(best, assigned), node)])
        shown = shown[(shown != MISSING) & ~np.isin(shown, copies)]
        item.candidate_rows = random.permutation(shown).tolist()
        items.append(item)
    return items


def _unanswered(project: Project) -> QuerySet[AuditItem]:
    return AuditItem.objects.filter(audit__project=project, audit__closed=None, answered=None)


def waiting(project: Project) -> int:
    return _unanswered(project).count()


def _blind_to(items: QuerySet[AuditItem], project: Project, user: User) -> QuerySet[AuditItem]:
    """Those that the user neither decided nor is passed over for: all, if they work alone."""
    if project.members.count() == 1:
        return items
    return items.exclude(decided_by=user.username).exclude(passed_over=user)


def _free_for(user: User) -> Q:
    """The items that are the user's, or that nobody has answered or holds."""
    return Q(clerk=user) | Q(answered=None) & ~Q(leased_until__gte=timezone.now())


def next_item(project: Project, user: User) -> AuditItem | None:
    """Lease the clerk an item. Strata with no firm answer, and none in hand, come first."""
    now = timezone.now()
    items = _unanswered(project).select_related("audit__run__census_file").order_by("id")
    free = _blind_to(items.filter(_free_for(user)), project, user)
    begun = AuditItem.objects.filter(
        Q(verdict__in=(Verdict.MATCH, Verdict.NOBODY)) | Q(answered=None, leased_until__gte=now),
        audit__project=project,
        audit__closed=None,
    )
    turns = free.filter(clerk=user), free.exclude(stratum__in=begun.values("stratum")), free
    while item := next(filter(None, (turn.first() for turn in turns)), None):
        as_seen = {"pk": item.pk, "answered": None, "leased_until": item.leased_until}
        if AuditItem.objects.filter(**as_seen).update(clerk=user, leased_until=now + LEASE):
            item.clerk = user
            return item
    return None


def answer(item: AuditItem, user: User, verdict: str, census: Record | None = None) -> None:
    """Save a blind answer. Whoever gave it may change it while the audit is open."""
    if verdict not in Verdict.values or (verdict == Verdict.MATCH) != (census is not None):
        raise InputError(
            gettext("Choose the census record, or answer that there is nobody, or unsure.")
        )
    if census and (census.project_id, census.side) != (item.audit.project_id, "census"):
        raise InputError(gettext("The match must be a record of this project's census."))
    if census and census.pk == item.survey_id:
        raise InputError(gettext("Choose another record than the one that is being checked."))
    if census and item.linked_id and _same_person(item.audit.project, census.pk, item.linked_id):
        census = item.linked
    with transaction.atomic():
        if Audit.objects.select_for_update(no_key=True).get(pk=item.audit_id).closed:
            raise InputError(
                gettext("Audit %(number)s has been closed, so the answer was not saved.")
                % {"number": item.audit.number}
            )
        this = AuditItem.objects.filter(pk=item.pk)
        if not _blind_to(this, item.audit.project, user).exists():
            raise InputError(
                gettext(
                    "You decided this case, looked it up or were unsure of it, "
                    "so you cannot audit it."
                )
            )
        mine = this.filter(_free_for(user))
        if not mine.update(verdict=verdict, found=census, clerk=user, answered=timezone.now()):
            raise InputError(
                gettext("Another clerk has this audit case, or has already answered it.")
            )


def _same_person(project: Project, one: int, other: int) -> bool:
    """Whether they are settled duplicates. An auditor cannot tell which copy has the link."""
    statuses = status.statuses_of(project)
    nodes = statuses.index.nodes([one, other]).tolist()
    first, second = (MISSING if node == MISSING else statuses.standing_for(node) for node in nodes)
    return first == second != MISSING


def unsure_items(audit: Audit) -> QuerySet[AuditItem]:
    """Those answered "unsure", and not sent out again since."""
    return audit.items.filter(verdict=Verdict.UNSURE).exclude(answered=None)


@transaction.atomic
def send_again(audit: Audit, user: User) -> int:
    """Put the unsure cases to other clerks. Each counts as unsure until it has a new answer."""
    if Audit.objects.select_for_update(no_key=True).get(pk=audit.pk).closed:
        raise InputError(f"{audit} is closed, so it takes no more answers.")
    unsure, passed_over = unsure_items(audit), AuditItem.passed_over.through
    askers = unsure.values_list("id", "clerk")
    passed_over.objects.bulk_create(
        (passed_over(audititem_id=pk, user_id=clerk) for pk, clerk in askers), ignore_conflicts=True
    )
    if count := unsure.update(clerk=None, answered=None, leased_until=None):
        activity.record(audit.project, user, "audit_sent_again", audit=audit.number, cases=count)
    return count


@transaction.atomic
def close(audit: Audit, user: User) -> None:
    """Take no more answers. Those given stand, as a smaller sample if it was cut short."""
    if Audit.objects.filter(pk=audit.pk, closed=None).update(closed=timezone.now()):
        unanswered = audit.items.filter(verdict="").count()
        activity.record(audit.project, user, "audit_closed", audit=audit.number, left=unanswered)


def void_answers(project: Project, user: User) -> None:
    """Drop a clerk's answers from every audit. An open audit asks those cases again."""
    theirs = AuditItem.objects.filter(audit__project=project, clerk=user)
    theirs.exclude(answered=None).update(verdict="", found=None)
    theirs.update(clerk=None, answered=None, leased_until=None)


def candidates(item: AuditItem) -> RecordIds:
    """The census records to show, in an order that says nothing of their weights."""
    return versions.record_pks(item.audit.run.census_file)[item.candidate_rows]
