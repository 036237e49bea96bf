"""Where a project stands, and the one thing to do next."""

from dataclasses import dataclass
from typing import NamedTuple

from django.urls import reverse

from linkage.spec import Role
from review.models import Audit, Job, Member, Release, Run, SecondReview
from review.services.accuracy import audits
from review.services.cases.work_left import work_left
from review.services.decisions import visibility
from review.services.files import versions
from review.services.runs import results
from review.services.workflow import setup
from review.templatetags.figures import weight


class Milestone(NamedTuple):
    title: str
    detail: str
    done: bool
    url: str


class NextTask(NamedTuple):
    title: str
    detail: str
    action: str = ""
    url: str = ""
    job: Job | None = None


@dataclass
class Overview:
    member: Member

    def __post_init__(self) -> None:
        self.project, self.run = self.member.project, self.member.project.adopted_run
        self.files = {
            side: versions.current_file(self.project, side) for side in self.project.sides
        }
        self.counts = self.cases = self.work = None
        if self.run:
            statuses = visibility.statuses_for(self.member)
            self.work = work_left(self.project, statuses)
            self.counts, self.cases = statuses.counts, self.work.cases

    def next_task(self) -> NextTask:
        return self._for_manager() if self.member.is_manager else self._for_clerk()

    def milestones(self) -> list[Milestone]:
        project, run = self.project, self.run
        sizes = [
            f"{file.rows:,} records" if project.one_file else f"{file.rows:,} {side} records"
            for side, file in self.files.items()
            if file
        ]
        set_up = bool(project.spec or run)
        audited = Audit.objects.filter(project=project).exists()
        release = Release.objects.filter(project=project).order_by("pk").last()
        wanted = (
            "The file to search for duplicates" if project.one_file else "A census and a survey"
        )
        milestones = [
            (
                "Upload the file" if project.one_file else "Upload the files",
                " and ".join(sizes) or wanted,
                len(sizes) == len(self.files),
                "files",
            ),
            (
                "Check the set-up",
                "What each column holds, and which pairs to compare",
                set_up,
                "setup",
            ),
            (
                "Link",
                f"{run} is adopted" if run else "The computer weighs every likely pair",
                run,
                "runs",
            ),
            ("Set the cutoffs", self._cutoffs(), run, "cutoffs"),
            ("Review", self._work_left(), self.work and self.work.finished, "queue"),
            (
                "Measure the error rates",
                "Optional: a blind sample, or a truth file",
                audited,
                "accuracy",
            ),
            (
                "Sign off and export",
                f"Released as “{release.name}”"
                if release
                else "The decisions, a report and estimates",
                release,
                "exports",
            ),
        ]
        return [
            Milestone(title, detail, bool(done), self._url(page))
            for title, detail, done, page in milestones
        ]

    def _cutoffs(self) -> str:
        if self.run is None:
            return "Which pairs are links, and which go to clerks"
        return f"Links above {weight(self.run.upper)}, non-links below {weight(self.run.lower)}"

    def _work_left(self) -> str:
        if self.cases is None:
            return "Clerks decide the doubtful pairs, a household at a time"
        return f"{_cases(self.cases)} open"

    def _for_clerk(self) -> NextTask:
        if self.run is None:
            return NextTask(
                "There is nothing to review yet", "A manager has to link the files first."
            )
        return self._reviewing() or NextTask(
            "Every case is decided",
            "Open a decided case to change an answer."
            if self.project.one_file
            else "Some people still have no match. A wider search may find a few more.",
            "Open the queue",
            self._url("queue"),
        )

    def _for_manager(self) -> NextTask:
        project, run = self.project, self.run
        working = project.jobs.filter(
            state__in=Job.ACTIVE, kind__in=("demo", "run", "dedupe")
        ).first()
        if working:
            detail = "You can leave this page; the work goes on."
            return NextTask(
                "Finding the duplicates" if project.one_file else "Linking the files",
                detail,
                job=working,
            )
        if run is None and (demo := project.jobs.filter(kind="demo").exclude(error="").first()):
            return NextTask("The demo failed", demo.error, "All projects", reverse("projects"))
        if missing := [side for side, file in self.files.items() if file is None]:
            what = "the census and survey files" if len(missing) == 2 else f"the {missing[0]} file"
            what = "the file" if project.one_file else what
            detail = "CSV, Excel, Parquet, SPSS, Stata and SAS files can all be read as they are."
            return NextTask(f"Upload {what}", detail, "Upload", self._url("files"))
        if lost := self._lost_columns():
            detail = f"It names columns that the files no longer have: {', '.join(lost)}."
            return NextTask("Mend the set-up", detail, "Check the set-up", self._url("setup"))
        latest = project.runs.select_related("job").order_by("number").last()
        if run is None and latest and latest.job and latest.job.error:
            return NextTask(
                f"{latest} failed", latest.job.error, "Check the set-up", self._url("setup")
            )
        if run is None:
            detail = (
                "Roles for the columns and blocking passes are proposed. Look them over, then run."
            )
            return NextTask("Check the set-up", detail, "Check the set-up", self._url("setup"))
        newer = latest and latest.finished and latest != run and not results.outdated(latest)
        if latest and newer and not self._was_judged(latest.number):
            detail = f"Clerks work on run {run.number} until you adopt it. See what would change."
            return NextTask(f"{latest} is ready", detail, "Look at it", latest.get_absolute_url())
        if results.outdated(run):
            detail = f"A file has changed since run {run.number}. People's decisions will be kept."
            detail = " ".join([detail, *self._renamed_since(run)])
            return NextTask("Link the changed files", detail, "Go to runs", self._url("runs"))
        return (
            self._reviewing()
            or self._finishing()
            or NextTask(
                "Export the decisions",
                "Every case is decided. Sign off a release, and it will export the same for ever.",
                "Go to exports",
                self._url("exports"),
            )
        )

    def _lost_columns(self) -> list[str]:
        """The columns that the manager's own set-up names, and a replacement has not brought."""
        fields = [f for f in setup.chosen_spec(self.project).fields if f.role != Role.ID]
        lost = (
            f"“{column}” in the {side}"
            for side, file in self.files.items()
            for field in fields
            if file and (source := field[side])
            for column in source.columns
            if column not in file.columns
        )
        return list(dict.fromkeys(lost))

    def _renamed_since(self, run: Run) -> list[str]:
        events = self.project.events.filter(kind="file_replaced", created__gt=run.created)
        return [
            f"In the {event.data['side']}, {event.data['renamed']}."
            for event in events.order_by("pk")
            if "renamed" in event.data
        ]

    def _reviewing(self) -> NextTask | None:
        reviews = SecondReview.objects.filter(
            project=self.project, state=SecondReview.State.WAITING
        )
        if waiting := (self.cases or reviews.exclude(seen_by=self.member.user_id).count()):
            detail = "Each is one household with a doubtful pair, unmatched members or a duplicate."
            if self.project.one_file:
                detail = "Each is one household with someone who may have another record."
            return NextTask(
                f"Review {_cases(waiting)}", detail, "Next case", self._url("next-case")
            )
        if waiting := audits.waiting(self.project):
            detail = "They are a blind random sample, from which the error rates are measured."
            return NextTask(
                f"Audit {_cases(waiting)}", detail, "Next audit case", self._url("audit-case")
            )
        return None

    def _finishing(self) -> NextTask | None:
        if self.work is None or self.work.finished:
            return None
        if self.work.possible or self.work.second_reviews:
            detail = "Some were left unsure, await a second reviewer, or divided two clerks."
            url = f"{self._url('queue')}?queue=adjudication"
            return NextTask("Settle the last cases", detail, "Open the queue", url)
        detail = "Some records await field follow-up. Until it is back, exports are provisional."
        return NextTask("Finish the follow-up", detail, "Go to follow-up", self._url("follow-up"))

    def _was_judged(self, number: int) -> bool:
        verdicts = self.project.events.filter(kind__in=("run_adopted", "run_declined"))
        return verdicts.filter(data__run=number).exists()

    def _url(self, page: str) -> str:
        return reverse(page, args=[self.project.pk])


def _cases(count: int) -> str:
    return f"{count:,} case{'' if count == 1 else 's'}"
