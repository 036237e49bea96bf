"""Choosing a language, and the case screen's messages in it. Both are Django's own views."""

from django.contrib.auth.decorators import login_not_required
from django.urls import path
from django.views.decorators.http import require_POST
from django.views.i18n import JavaScriptCatalog, set_language

_catalogue = JavaScriptCatalog.as_view(packages=["review"])

urlpatterns = [
    path("language/", login_not_required(require_POST(set_language)), name="language"),
    path("language/messages.js", login_not_required(_catalogue), name="script-messages"),
]
