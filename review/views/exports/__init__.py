"""Downloads, releases and the report. All are for managers only."""

from django.urls import path

from review.views.exports import downloads, releases, report

urlpatterns = [
    path("exports/", downloads.page, name="exports"),
    path("exports/download/<int:job_id>/", downloads.download, name="download-export"),
    path("exports/releases/", releases.page, name="releases"),
    path("exports/releases/compare/", releases.compare, name="compare-releases"),
    path("exports/report/", report.page, name="report"),
]
