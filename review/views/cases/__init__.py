"""The clerk's pages: the queue, the case screen and search."""

from django.urls import path, re_path

from review.views.cases import audits, cases, finding, queue, saving

_CASE = r"^review/cases/(?P<household>-?\d{1,19})/"

urlpatterns = [
    path("review/", queue.page, name="queue"),
    path("review/next/", cases.next_case, name="next-case"),
    path("review/records/<int:record_id>/", cases.record_case, name="record-case"),
    re_path(_CASE + "$", cases.case, name="case"),
    re_path(_CASE + "detail/$", cases.detail, name="detail"),
    re_path(_CASE + "find/$", finding.in_case, name="find"),
    re_path(_CASE + "save/$", saving.save, name="save-case"),
    path("review/undo/", saving.undo_last, name="undo"),
    path("review/audit/", audits.case, name="audit-case"),
    path("review/audit/<int:item_id>/", audits.case, name="audit-item"),
    path("review/audit/<int:item_id>/detail/", audits.detail, name="audit-detail"),
    path("review/audit/<int:item_id>/find/", audits.find, name="audit-find"),
    path("review/audit/<int:item_id>/save/", audits.save, name="save-audit"),
    path("search/", finding.page, name="search"),
]
