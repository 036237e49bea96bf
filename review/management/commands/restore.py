"""`hearthlink restore`: an archive, as a new project."""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.contrib.auth.models import User
from django.core.management import call_command
from django.core.management.base import BaseCommand, CommandError

from linkage.errors import InputError
from review.models import Member, Project
from review.services.projects.archive.restoring import Team, name_apart, restore
from review.services.storage import tables


class Command(BaseCommand):
    help = "Restore an archive as a new project. HEARTHLINK_DATA or DATABASE_URL says where."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("archive", type=Path)
        parser.add_argument("--manager", metavar="ACCOUNT", help="an account here to manage it too")

    def handle(self, *args: Any, **options: Any) -> None:
        path = options["archive"]
        if not path.is_file():
            raise CommandError(f"There is no file {path}.")
        call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
        manager = User.objects.filter(username=options["manager"]).first()
        if options["manager"] and manager is None:
            raise CommandError(f"There is no account “{options['manager']}” here.")
        try:
            project, team = _restore(path, manager)
        except InputError as error:
            raise CommandError(error) from error
        except OSError as error:
            raise CommandError(f"Nothing was restored: {error.strerror or error}.") from error
        self.stdout.write(f"Restored “{project}” as project {project.pk}.")
        if team["new"]:
            self.stdout.write(
                f"New accounts, with no password yet: {', '.join(team['new'])}. Let a manager "
                "in with “hearthlink resetlink NAME”; they can then send the others links."
            )
        if team["excluded"]:
            self.stdout.write(
                "These accounts here may belong to other people of the same name, so invite them "
                f"if they should join: {', '.join(team['excluded'])}."
            )


def _restore(path: Path, manager: User | None) -> tuple[Project, Team]:
    project = Project.objects.create(name="Being restored")

    def require_manager(team: Team) -> None:
        if not project.members.filter(role=Member.Role.MANAGER).exists():
            raise InputError(
                "The archive's managers share their names with other accounts here, so nothing "
                "was restored. Name the account that should manage it with --manager."
            )
        name_apart(project)

    try:
        if manager:
            project.members.create(user=manager, role=Member.Role.MANAGER)
        return project, restore(project, manager, path, path.name, require_manager)
    except BaseException:
        tables.delete_folder(project.folder)
        Project.objects.filter(pk=project.pk).delete()
        raise
