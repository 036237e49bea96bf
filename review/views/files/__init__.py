"""The Files pages, and the project's archive."""

from django.urls import path, re_path

from review.views.files import archives, pages, receiving

SIDE = "(?P<side>census|survey)"
urlpatterns = [
    path("files/", pages.files_page, name="files"),
    path("files/progress/", pages.poll, name="files-progress"),
    path("files/pieces/", receiving.piece, name="upload-piece"),
    path("files/accept/", pages.accept, name="accept-uploads"),
    re_path(f"^files/{SIDE}/upload/$", pages.upload, name="upload"),
    re_path(f"^files/{SIDE}/options/$", pages.options, name="upload-options"),
    re_path(f"^files/{SIDE}/discard/$", pages.discard, name="discard-upload"),
    path("archive/", archives.archive, name="archive"),
    path("archive/<int:job_id>/", archives.download, name="download-archive"),
    path("archive/restored/", archives.restored, name="restored"),
]
