import socket
from typing import Any

from django.core.management.base import BaseCommand, CommandError, CommandParser

from review.services import jobs


class Command(BaseCommand):
    help = "Run a Celery worker. Start as many as you like, on any machines that share the data."
    requires_system_checks = []

    def add_arguments(self, parser: CommandParser) -> None:
        parser.add_argument(
            "--check", action="store_true", help="only ask whether one is alive on this machine"
        )
        parser.add_argument(
            "--until-input-closes", action="store_true", help="stop with the parent process"
        )

    def handle(self, *args: Any, **options: Any) -> None:
        if not options["check"]:
            from review.server import worker

            worker.run(options["until_input_closes"])
        elif not jobs.living_workers().filter(name__startswith=f"{socket.gethostname()}:").exists():
            raise CommandError("No worker is running on this machine.")
