"""Tokens for the HTTP API."""

from django.conf import settings
from django.db import models


class Token(models.Model):
    """Only a hash of the secret is kept. `password` is a hash of the account's stored password
    when the token was made."""

    archived = False

    user = models.ForeignKey(settings.AUTH_USER_MODEL, on_delete=models.CASCADE, related_name="+")
    name = models.CharField(max_length=100)
    digest = models.CharField(max_length=64, unique=True)
    password = models.CharField(max_length=64)
    created = models.DateTimeField(auto_now_add=True)
    expires = models.DateTimeField()
    used = models.DateTimeField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["user", "name"], name="one_token_name")]

    def __str__(self) -> str:
        return self.name
