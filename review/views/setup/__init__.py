"""The set-up pages: what is compared, how pairs are found, and the button that starts a run."""

from django.urls import path

from review.views.setup import columns, keys, method, pairing, passes, rules, summary

urlpatterns = [
    path("setup/", summary.summary, name="setup"),
    path("setup/check/", summary.check_again, name="setup-check"),
    path("setup/date-order/", summary.answer_date_order, name="setup-date-order"),
    path("setup/census/", columns.columns, {"side": "census"}, name="setup-census"),
    path("setup/survey/", columns.columns, {"side": "survey"}, name="setup-survey"),
    path("setup/keys/", keys.keys, name="setup-keys"),
    path("setup/values/", pairing.pairing, name="setup-values"),
    path("setup/blocking/", passes.passes, name="setup-blocking"),
    path("setup/rules/", rules.rules, name="setup-rules"),
    path("setup/method/", method.method, name="setup-method"),
    path("setup/spec/", method.download_spec, name="download-spec"),
    path("setup/spec/load/", method.load_spec, name="load-spec"),
    path("setup/reset/", method.reset, name="setup-reset"),
]
