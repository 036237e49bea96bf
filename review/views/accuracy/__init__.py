"""The pages for cutoffs and error rates."""

from django.urls import path

from review.views.accuracy import accuracy, audits, cutoffs, learning, truth

urlpatterns = [
    path("cutoffs/", cutoffs.page, name="cutoffs"),
    path("cutoffs/preview/", cutoffs.preview, name="cutoffs-preview"),
    path("accuracy/", accuracy.page, name="accuracy"),
    path("accuracy/audits/", audits.plan, name="audits"),
    path("accuracy/audits/<int:number>/", audits.results, name="audit"),
    path("accuracy/audits/<int:number>/close/", audits.close, name="close-audit"),
    path("accuracy/audits/<int:number>/again/", audits.send_again, name="audit-again"),
    path("accuracy/audits/<int:number>/frame/", audits.frame, name="audit-frame"),
    path("accuracy/truth/", truth.page, name="truth"),
    path("accuracy/truth/remove/", truth.remove, name="remove-truth"),
    path("accuracy/learn/", learning.learn, name="learn"),
    path("runs/<int:number>/changes/", learning.changes, name="run-changes"),
]
