"""`hearthlink backup`: one project, whole, in one archive."""

import getpass
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from linkage.errors import InputError
from review.management.commands.export import find_project
from review.services.projects.archive.writing import write_archive
from review.services.storage import activity


class Command(BaseCommand):
    help = "Write a project to one archive. HEARTHLINK_DATA or DATABASE_URL says where its data is."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project", help="the project's name, or the number in its address")
        parser.add_argument("--out", type=Path, required=True, help="the zip file to write")

    def handle(self, *args: Any, **options: Any) -> None:
        path = options["out"]
        try:
            project = find_project(options["project"])
            if path.is_dir():
                raise InputError(f"{path} is a folder. Name the file to write.")
            write_archive(project, path)
        except InputError as error:
            raise CommandError(error) from error
        except OSError as error:
            raise CommandError(f"{path} cannot be written: {error.strerror or error}.") from error
        activity.record(project, None, "archive_made", command_line=getpass.getuser())
        self.stdout.write(f"Wrote “{project}” to {path}.")
