from django.urls import include, path

from review.api import urls as api

# Each of these modules has the `urlpatterns` of one part of a project's pages.
AREAS = [
    "comparison",
    "accuracy",
    "coverage",
    "exports",
    "files",
    "setup",
    "jobs",
    "progress",
    "projects",
    "runs",
    "model",
    "team",
    "cases",
]

handler500 = "review.views.errors.server_error"
urlpatterns = [
    path("", include("review.views.accounts")),
    path("", include("review.views.home")),
    path("", include("review.views.tokens")),
    path("api/", api.urls),
    path("", include("review.views.files.archives")),
    *(path("projects/<int:project_id>/", include(f"review.views.{area}")) for area in AREAS),
]
