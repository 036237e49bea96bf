"""`hearthlink resetlink`: a way back into any account, for whoever runs the server."""

from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.contrib.auth.models import User
from django.core.management.base import BaseCommand, CommandError

from review.screens.links import invitation_path
from review.services.projects import invitations


class Command(BaseCommand):
    help = "Print a one-time link that sets an account's password or its single sign-on."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("account")

    def handle(self, *args: Any, **options: Any) -> None:
        account = User.objects.filter(username=options["account"]).first()
        if account is None:
            raise CommandError(f"There is no account “{options['account']}” here.")
        path = invitation_path(invitations.operator_reset_secret(account))
        self.stdout.write((settings.PUBLIC_URL or "http://127.0.0.1:8000") + path)
