"""`hearthlink export`: a project's results, from the command line of the server that holds them."""

import getpass
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError
from django.db import connection

from linkage.errors import InputError
from linkage.writing.formats import FORMATS, check_destination
from review.models import Project
from review.services.exports import downloads
from review.services.exports.snapshots import ABOUT_THE_RUN, EVERY_KIND, kind_in, snapshot


class Command(BaseCommand):
    help = "Export a project's results. HEARTHLINK_DATA or DATABASE_URL says where its data is."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project", help="the project's name, or the number in its address")
        parser.add_argument(
            "--out",
            type=Path,
            required=True,
            help=f"the file to write; its ending ({', '.join(FORMATS)}) chooses the format",
        )
        parser.add_argument(
            "--table", choices=EVERY_KIND, help="default: decisions, or for one file people"
        )
        parser.add_argument("--release", help="a release's name; default: the project as it stands")
        parser.add_argument("--with-fields", action="store_true", help="add the original fields")

    def handle(self, *args: Any, **options: Any) -> None:
        try:
            self._export(options)
        except InputError as error:
            raise CommandError(error) from error

    def _export(self, options: dict[str, Any]) -> None:
        kind, path = options["table"], options["out"]
        if not (path.suffix.lower() == ".json" and kind in ABOUT_THE_RUN):
            check_destination(path)
        project, release = find_project(options["project"]), None
        kind = kind_in(project, kind)
        if options["release"] is not None:
            release = project.releases.filter(name=options["release"]).first()
            if release is None:
                names = ", ".join(f"“{each}”" for each in project.releases.all()) or "none"
                raise InputError(f"There is no release “{options['release']}”. There are: {names}.")
        if project.adopted_run is None:
            raise InputError(f"“{project}” has not been linked yet, so it has nothing to export.")
        source = snapshot(project, release)
        notes = downloads.export(
            source, None, kind, path, options["with_fields"], command_line=getpass.getuser()
        )
        for line in (f"Wrote {path}.", source.statement, *notes):
            self.stderr.write(line, style_func=str)


def find_project(wanted: str) -> Project:
    if Project._meta.db_table not in connection.introspection.table_names():
        raise InputError(
            "No Hearthlink data was found. Set HEARTHLINK_DATA to the folder given to "
            "“hearthlink start --data”, or DATABASE_URL to the server's database."
        )
    projects = list(Project.objects.order_by("pk"))
    found = [project for project in projects if wanted in (project.name, str(project.pk))]
    if len(found) != 1:
        listed = ", ".join(f"{each.pk} “{each}”" for each in found or projects) or "none"
        problem = "Several projects are" if found else "No project is"
        raise InputError(f"{problem} called “{wanted}”. Give one of these numbers: {listed}.")
    return found[0]
