"""The OpenID Connect client: Authlib's code flow, with PKCE, a state and a nonce."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from django.conf import settings
from django.http import HttpRequest
from django.utils.translation import gettext

from linkage.errors import InputError
from review.server.environment import Provider

logger = logging.getLogger(__name__)
WAIT_SECONDS = 10


def departure(request: HttpRequest, way_back: str, **options: str) -> tuple[str, str]:
    """The address at which the browser signs in, and the state that it will bring back."""
    with _client() as client:
        made = client.create_authorization_url(way_back, **options)
        client.save_authorize_data(request, redirect_uri=way_back, **made)
        return made["url"], made["state"]


def claims(request: HttpRequest) -> dict[str, Any]:
    """What the provider's signed token says of the person who has come back."""
    if request.GET.get("error") == "access_denied":
        raise InputError(gettext("The sign-in was cancelled or refused."))
    with _client() as client:
        return client.authorize_access_token(request)["userinfo"]


@contextmanager
def _client() -> Iterator[Any]:
    from authlib.common.errors import AuthlibBaseError
    from joserfc.errors import JoseError

    try:
        yield _registered(settings.OIDC)
    except (AuthlibBaseError, JoseError, OSError, ValueError, KeyError, RuntimeError) as error:
        code = str(getattr(error, "error", ""))[:60]
        logger.warning("Single sign-on failed: %s %r", type(error).__name__, code)
        raise InputError(
            gettext(
                "The sign-in service could not be reached, or its answer was not accepted. "
                "Try again, and if it recurs tell whoever runs this server."
            )
        ) from error


@cache
def _registered(provider: Provider) -> Any:
    from authlib.integrations.django_client import OAuth  # Slow to load, and seldom wanted.

    return OAuth().register(
        "provider",
        client_id=provider.client_id,
        client_secret=provider.client_secret,
        server_metadata_url=f"{provider.issuer.rstrip('/')}/.well-known/openid-configuration",
        client_kwargs={
            "scope": "openid profile email",
            "code_challenge_method": "S256",
            "default_timeout": WAIT_SECONDS,
        },
    )
