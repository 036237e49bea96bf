from django.urls import include, path

# Each of these modules has the `urlpatterns` of one part of a project's pages.
AREAS = [
    "files",
    "jobs",
    "projects",
]

urlpatterns = [
    path("", include("review.views.accounts")),
    path("", include("review.views.home")),
    *(path("projects/<int:project_id>/", include(f"review.views.{area}")) for area in AREAS),
]
