"""A real OpenID provider on loopback, Django OAuth Toolkit, as a process of its own.

It checks the client's secret and PKCE. Its sign-in page takes any name, as subject and address.
"""

import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

CLIENT_ID, CLIENT_SECRET = "hearthlink", "hush"
SIGN_IN = """<!doctype html><title>Office ID</title><form method="post">
<input name="sub" aria-label="Name"> <button>Authorize</button></form>"""
urlpatterns = []


@contextmanager
def running(site="http://localhost"):
    """Yields the provider as Hearthlink's settings hold it, for a Hearthlink at `site`."""
    from review.server.environment import Provider

    with tempfile.TemporaryDirectory() as folder:
        command = [sys.executable, "-m", "tests.provider", folder, f"{site}/sign-in/sso/return/"]
        root = Path(__file__).parents[1]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=root) as process:
            try:
                issuer = process.stdout.readline().strip()
                yield Provider(issuer, CLIENT_ID, CLIENT_SECRET, "Office ID")
            finally:
                process.terminate()


def configure(folder):
    import django
    from django.conf import settings
    from jwcrypto.jwk import JWK

    key = JWK.generate(kty="RSA", size=2048).export_to_pem(private_key=True, password=None)
    contrib = [f"django.contrib.{name}" for name in ("auth", "contenttypes", "sessions")]
    settings.configure(
        SECRET_KEY="tests",
        ALLOWED_HOSTS=["127.0.0.1"],
        ROOT_URLCONF=__name__,
        LOGIN_URL="/sign-in/",
        INSTALLED_APPS=[*contrib, "oauth2_provider"],
        MIGRATION_MODULES=dict.fromkeys(["auth", "contenttypes", "sessions", "oauth2_provider"]),
        MIDDLEWARE=[
            "django.contrib.sessions.middleware.SessionMiddleware",
            "django.contrib.auth.middleware.AuthenticationMiddleware",
        ],
        DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": f"{folder}/db"}},
        OAUTH2_PROVIDER={
            "OIDC_ENABLED": True,
            "OIDC_RSA_PRIVATE_KEY": key.decode(),
            "SCOPES": {name: name for name in ("openid", "profile", "email")},
        },
    )
    django.setup()


def serve(folder, way_back):
    configure(folder)
    import waitress
    from django.contrib.auth import login, models
    from django.core.management import call_command
    from django.core.wsgi import get_wsgi_application
    from django.http import HttpResponse, HttpResponseRedirect
    from django.urls import include, path
    from oauth2_provider.models import Application
    from oauth2_provider.oauth2_validators import OAuth2Validator

    def sign_in(request):
        if request.method == "GET":
            return HttpResponse(SIGN_IN)
        login(request, models.User.objects.get_or_create(username=request.POST["sub"])[0])
        return HttpResponseRedirect(request.GET["next"])

    def claims(self, request):
        return {"sub": request.user.username, "email": request.user.username}

    OAuth2Validator.get_additional_claims = claims
    urlpatterns.extend([path("sign-in/", sign_in), path("o/", include("oauth2_provider.urls"))])
    call_command("migrate", run_syncdb=True, verbosity=0, skip_checks=True)
    Application.objects.create(
        client_id=CLIENT_ID,
        client_secret=CLIENT_SECRET,
        hash_client_secret=False,
        client_type="confidential",
        authorization_grant_type="authorization-code",
        algorithm="RS256",
        redirect_uris=way_back,
        skip_authorization=True,
    )
    server = waitress.create_server(get_wsgi_application(), host="127.0.0.1", port=0)
    print(f"http://127.0.0.1:{server.effective_port}/o", flush=True)
    server.run()


if __name__ == "__main__":
    serve(*sys.argv[1:])
