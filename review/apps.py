from django.apps import AppConfig
from django.db.models.signals import post_migrate, pre_migrate


class ReviewConfig(AppConfig):
    name = "review"

    def ready(self) -> None:
        from review.models import pair_view

        pre_migrate.connect(pair_view.drop, sender=self)
        post_migrate.connect(pair_view.create, sender=self)
