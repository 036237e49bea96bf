"""The printable report on a release, or on the project as it stands."""

from django.http import HttpResponse
from django.shortcuts import render
from django.utils import timezone

from linkage.core.sides import SIDES, Side
from linkage.errors import InputError
from linkage.methods.published.catalogue import DESCRIPTIONS
from linkage.spec import Role
from review.models import Project, Run
from review.screens.coverage import shown
from review.services.exports.match_rates import match_rates
from review.services.files import versions
from review.services.runs import results
from review.views.access import Request, manager_required, needs_run
from review.views.exports import sources


@manager_required
@needs_run("Exports")
def page(request: Request, project: Project, run: Run) -> HttpResponse:
    source = sources.chosen(request)
    report, used = results.report_of(source.run), (source.run.census_file, source.run.survey_file)
    columns: dict[str, tuple[Side, str]] = {
        f"{side}:{column}": (side, column)
        for side, datafile in reversed(list(zip(SIDES, used, strict=True)))
        for column in datafile.columns
    }
    usual = [f"survey:{report.spec.column(role, 'survey')}" for role in (Role.SEX, Role.AGE)]
    by = [key for key in request.GET.getlist("by", usual) if key in columns]
    context = {
        "summary": source.summary,
        "report": report,
        "method": DESCRIPTIONS[report.spec.method],
        "files": [(datafile, versions.uploads_in(datafile)) for datafile in used],
        "stored": len(results.run_table(source.run, "pairs")),
        "columns": columns,
        "by": by,
        "shown_sides": {columns[key][0] for key in by},
        "review_rows": 1 + len(source.summary.labels) + len(source.summary.outcomes),
        "rates": [(*columns[key], match_rates(source, *columns[key])) for key in dict.fromkeys(by)],
        "printed": timezone.now(),
    }
    try:
        context["found"] = shown(source.coverage())
    except InputError as error:
        context["problem"] = str(error)
    return render(request, "exports/report.html", sources.context(source, request) | context)
