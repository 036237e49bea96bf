"""What a browser needs to keep an account's unsent saves apart from every other account's."""

from django import template
from django.contrib.auth.models import User
from django.utils.crypto import salted_hmac

register = template.Library()


@register.filter
def unsent_secret(user: User, purpose: str) -> str:
    """A value that only this account's pages are given, as 64 hexadecimal digits."""
    account = f"{user.pk} {user.date_joined.timestamp():.0f}"
    return salted_hmac(f"unsent {purpose}", account, algorithm="sha256").hexdigest()
