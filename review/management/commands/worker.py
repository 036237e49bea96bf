from typing import Any

from django.core.management.base import BaseCommand

from review import worker


class Command(BaseCommand):
    help = "Run a Celery worker. Start as many as you like, on any machines that share the data."
    requires_system_checks = []

    def handle(self, *args: Any, **options: Any) -> None:
        worker.run()
