"""The census's coverage: its tables, and the choices behind them. All are for managers only."""

from django.urls import path

from review.views.coverage import pages

urlpatterns = [
    path("coverage/", pages.page, name="coverage"),
    path("coverage/choices/", pages.save_choices, name="save-coverage"),
    path("coverage/totals/", pages.totals, name="coverage-totals"),
    # The address in version 0.1.0, which bookmarks and scripts may hold.
    path("exports/population/", pages.page, name="population"),
]
