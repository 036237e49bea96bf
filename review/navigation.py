"""The header's links, for the signed-in member of the project being shown."""

from typing import Any, NamedTuple

from django.conf import settings
from django.http import HttpRequest
from django.urls import reverse
from django.utils.translation import gettext_lazy

from review.models import Member

# URL name and label. Clerks see those that their role lets them open.
MAIN = {
    "overview": gettext_lazy("Overview"),
    "files": gettext_lazy("Files"),
    "setup": gettext_lazy("Set-up"),
    "runs": gettext_lazy("Runs"),
    "cutoffs": gettext_lazy("Cutoffs"),
    "queue": gettext_lazy("Review"),
    "search": gettext_lazy("Search"),
    "dashboard": gettext_lazy("Progress"),
    "accuracy": gettext_lazy("Accuracy"),
    "coverage": gettext_lazy("Coverage"),
    "exports": gettext_lazy("Exports"),
}
MORE = {
    "leftovers": gettext_lazy("Leftover lists"),
    "model": gettext_lazy("Model"),
    "compare-methods": gettext_lazy("Compare methods"),
    "team": gettext_lazy("Team"),
    "history": gettext_lazy("History"),
    "project-settings": gettext_lazy("Settings"),
}
FOR_CLERKS = {"overview", "queue", "search", "leftovers"}
NEEDS_SURVEY = {
    *("setup-survey", "setup-values", "compare-methods", "leftovers"),
    *("follow-up", "follow-up-list", "answer-import", "take-back-import", "contradictions"),
    *("truth", "remove-truth", "learn", "run-changes", "report", "population", "compare-releases"),
    *("coverage", "save-coverage", "coverage-totals"),
}
"""The pages that a project of one file neither offers nor opens."""


class Link(NamedTuple):
    label: Any
    """Lazy, as the header is in the reader's language even on a page that is in English."""
    url: str


def context(request: HttpRequest) -> dict[str, Any]:
    member: Member | None = getattr(request, "member", None)
    if member is None:
        return {}
    main, more = _links(MAIN, member), _links(MORE, member)
    section = _section(request.path)
    current = next((link for link in main + more if _section(link.url) == section), None)
    return {
        "project": member.project,
        "member": member,
        "navigation": {"main": main, "more": more, "current": current},
    }


def ways_in(request: HttpRequest) -> dict[str, Any]:
    return {"passwords": settings.PASSWORDS, "provider": settings.OIDC and settings.OIDC.name}


def _links(pages: dict[str, Any], member: Member) -> list[Link]:
    allowed = FOR_CLERKS | {"cutoffs"} if member.sets_cutoffs else FOR_CLERKS
    return [
        Link(label, reverse(name, args=[member.project_id]))
        for name, label in pages.items()
        if member.is_manager or name in allowed
        if not (member.project.one_file and name in NEEDS_SURVEY)
    ]


def _section(path: str) -> str:
    """The first word after /projects/N/."""
    return path.split("/")[3]
