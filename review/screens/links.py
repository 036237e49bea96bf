"""The paths of one-time links, made from the secrets that `invitations` issues."""

from django.urls import reverse


def invitation_path(secret: str) -> str:
    return reverse("invitation", args=[secret])
