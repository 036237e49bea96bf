"""Managing the clerical work, and the lists that find the last matches."""

from django.urls import path

from review.views.progress import areas, contradictions, dashboard, follow_up, leftovers, records

urlpatterns = [
    path("progress/", dashboard.page, name="dashboard"),
    path("progress/areas/", areas.page, name="areas"),
    path("progress/clerks/<int:user_id>/void/", dashboard.void, name="void-clerk"),
    path("progress/second-reviews/drop/", dashboard.drop_reviews, name="drop-reviews"),
    path("progress/contradictions/", contradictions.page, name="contradictions"),
    path("progress/follow-up/", follow_up.page, name="follow-up"),
    path("progress/follow-up/list/", follow_up.send_list, name="follow-up-list"),
    path("progress/imports/answer/", follow_up.answer_import, name="answer-import"),
    path("progress/imports/take-back/", follow_up.take_back, name="take-back-import"),
    path("leftovers/", leftovers.page, name="leftovers"),
    path("records/<int:record_id>/", records.page, name="record-history"),
]
