"""Where a project stands, and the one thing to do next."""

from dataclasses import dataclass
from typing import NamedTuple

from django.contrib.humanize.templatetags.humanize import intcomma
from django.urls import reverse
from django.utils.text import get_text_list
from django.utils.translation import gettext, ngettext, pgettext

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
            _records(None if project.one_file else side, file.rows)
            for side, file in self.files.items()
            if file
        ]
        set_up = bool(project.spec or run)
        audited = Audit.objects.filter(project=project).exists()
        release = Release.objects.filter(project=project).order_by("pk").last()
        wanted = (
            gettext("The file to search for duplicates")
            if project.one_file
            else gettext("A census and a survey")
        )
        milestones = [
            (
                gettext("Upload the file") if project.one_file else gettext("Upload the files"),
                get_text_list([*sizes], gettext("and")) or wanted,
                len(sizes) == len(self.files),
                "files",
            ),
            (
                gettext("Check the set-up"),
                gettext("What each column holds, and which pairs to compare"),
                set_up,
                "setup",
            ),
            (
                pgettext("verb", "Link"),
                gettext("Run %(number)s is adopted") % {"number": run.number}
                if run
                else gettext("The computer weighs every likely pair"),
                run,
                "runs",
            ),
            (gettext("Set the cutoffs"), self._cutoffs(), run, "cutoffs"),
            (gettext("Review"), self._work_left(), self.work and self.work.finished, "queue"),
            (
                gettext("Measure the error rates"),
                gettext("Optional: a blind sample, or a truth file"),
                audited,
                "accuracy",
            ),
            (
                gettext("Sign off and export"),
                gettext("Released as “%(name)s”") % {"name": release.name}
                if release
                else gettext("The decisions, a report and estimates"),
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
            return gettext("Which pairs are links, and which go to clerks")
        upper, lower = weight(self.run.upper), weight(self.run.lower)
        return gettext("Links above %(upper)s, non-links below %(lower)s") % {
            "upper": upper,
            "lower": lower,
        }

    def _work_left(self) -> str:
        if self.cases is None:
            return gettext("Clerks decide the doubtful pairs, a household at a time")
        return ngettext("%(number)s case open", "%(number)s cases open", self.cases) % _number(
            self.cases
        )

    def _for_clerk(self) -> NextTask:
        if self.run is None:
            return NextTask(
                gettext("There is nothing to review yet"),
                gettext("A manager has to link the files first."),
            )
        return self._reviewing() or NextTask(
            gettext("Every case is decided"),
            gettext("Open a decided case to change an answer.")
            if self.project.one_file
            else gettext("Some people still have no match. A wider search may find a few more."),
            gettext("Open the queue"),
            self._url("queue"),
        )

    def _for_manager(self) -> NextTask:
        project, run = self.project, self.run
        working = project.jobs.filter(
            state__in=Job.ACTIVE, kind__in=("demo", "run", "dedupe")
        ).first()
        if working:
            detail = gettext("You can leave this page; the work goes on.")
            return NextTask(
                gettext("Finding the duplicates")
                if project.one_file
                else gettext("Linking the files"),
                detail,
                job=working,
            )
        if run is None and (demo := project.jobs.filter(kind="demo").exclude(error="").first()):
            return NextTask(
                gettext("The demo failed"), demo.error, gettext("All projects"), reverse("projects")
            )
        if missing := [side for side, file in self.files.items() if file is None]:
            titles = {
                "census": gettext("Upload the census file"),
                "survey": gettext("Upload the survey file"),
            }
            title = (
                gettext("Upload the census and survey files") if missing[1:] else titles[missing[0]]
            )
            title = gettext("Upload the file") if project.one_file else title
            detail = gettext(
                "CSV, Excel, Parquet, SPSS, Stata and SAS files can all be read as they are."
            )
            return NextTask(title, detail, gettext("Upload"), self._url("files"))
        if lost := self._lost_columns():
            detail = gettext("It names columns that the files no longer have: %(columns)s.") % {
                "columns": ", ".join(lost)
            }
            return NextTask(
                gettext("Mend the set-up"), detail, gettext("Check the set-up"), self._url("setup")
            )
        latest = project.runs.select_related("job").order_by("number").last()
        if run is None and latest and latest.job and latest.job.error:
            return NextTask(
                gettext("Run %(number)s failed") % {"number": latest.number},
                latest.job.error,
                gettext("Check the set-up"),
                self._url("setup"),
            )
        if run is None:
            detail = gettext(
                "Roles for the columns and blocking passes are proposed. Look them over, then run."
            )
            return NextTask(
                gettext("Check the set-up"), detail, gettext("Check the set-up"), self._url("setup")
            )
        newer = latest and latest.finished and latest != run and not results.outdated(latest)
        if latest and newer and not self._was_judged(latest.number):
            detail = gettext(
                "Clerks work on run %(number)s until you adopt it. See what would change."
            ) % {"number": run.number}
            return NextTask(
                gettext("Run %(number)s is ready") % {"number": latest.number},
                detail,
                gettext("Look at it"),
                latest.get_absolute_url(),
            )
        if results.outdated(run):
            detail = gettext(
                "A file has changed since run %(number)s. People's decisions will be kept."
            ) % {"number": run.number}
            detail = " ".join([detail, *self._renamed_since(run)])
            return NextTask(
                gettext("Link the changed files"), detail, gettext("Go to runs"), self._url("runs")
            )
        return (
            self._reviewing()
            or self._finishing()
            or NextTask(
                gettext("Export the decisions"),
                gettext(
                    "Every case is decided. Sign off a release, and it will export the same for "
                    "ever."
                ),
                gettext("Go to exports"),
                self._url("exports"),
            )
        )

    def _lost_columns(self) -> list[str]:
        """The columns that the manager's own set-up names, and a replacement has not brought."""
        fields = [f for f in setup.chosen_spec(self.project).fields if f.role != Role.ID]
        in_census = gettext("“%(column)s” in the census")
        in_survey = gettext("“%(column)s” in the survey")
        lost = (
            (in_census if side == "census" else in_survey) % {"column": column}
            for side, file in self.files.items()
            for field in fields
            if file and (source := field[side])
            for column in source.columns
            if column not in file.columns
        )
        return list(dict.fromkeys(lost))

    def _renamed_since(self, run: Run) -> list[str]:
        """What the activity log says, which is in English."""
        in_census = gettext("In the census, %(renamed)s.")
        in_survey = gettext("In the survey, %(renamed)s.")
        events = self.project.events.filter(kind="file_replaced", created__gt=run.created)
        return [
            (in_census if event.data["side"] == "census" else in_survey) % event.data
            for event in events.order_by("pk")
            if "renamed" in event.data
        ]

    def _reviewing(self) -> NextTask | None:
        reviews = SecondReview.objects.filter(
            project=self.project, state=SecondReview.State.WAITING
        )
        if waiting := (self.cases or reviews.exclude(seen_by=self.member.user_id).count()):
            detail = gettext(
                "Each is one household with a doubtful pair, unmatched members or a duplicate."
            )
            if self.project.one_file:
                detail = gettext("Each is one household with someone who may have another record.")
            title = ngettext("Review %(number)s case", "Review %(number)s cases", waiting)
            return NextTask(
                title % _number(waiting), detail, gettext("Next case"), self._url("next-case")
            )
        if waiting := audits.waiting(self.project):
            detail = gettext(
                "They are a blind random sample, from which the error rates are measured."
            )
            title = ngettext("Audit %(number)s case", "Audit %(number)s cases", waiting)
            return NextTask(
                title % _number(waiting),
                detail,
                gettext("Next audit case"),
                self._url("audit-case"),
            )
        return None

    def _finishing(self) -> NextTask | None:
        if self.work is None or self.work.finished:
            return None
        if self.work.possible or self.work.second_reviews:
            detail = gettext(
                "Some were left unsure, await a second reviewer, or divided two clerks."
            )
            url = f"{self._url('queue')}?queue=adjudication"
            return NextTask(
                gettext("Settle the last cases"), detail, gettext("Open the queue"), url
            )
        detail = gettext(
            "Some records await field follow-up. Until it is back, exports are provisional."
        )
        return NextTask(
            gettext("Finish the follow-up"),
            detail,
            gettext("Go to follow-up"),
            self._url("follow-up"),
        )

    def _was_judged(self, number: int) -> bool:
        verdicts = self.project.events.filter(kind__in=("run_adopted", "run_declined"))
        return verdicts.filter(data__run=number).exists()

    def _url(self, page: str) -> str:
        return reverse(page, args=[self.project.pk])


def _number(count: int) -> dict[str, str]:
    return {"number": intcomma(count)}


def _records(side: str | None, count: int) -> str:
    return {
        "census": ngettext("%(number)s census record", "%(number)s census records", count),
        "survey": ngettext("%(number)s survey record", "%(number)s survey records", count),
        None: ngettext("%(number)s record", "%(number)s records", count),
    }[side] % _number(count)
