"""Settings, all driven by the environment. docs/deployment.md lists the variables."""

import os
from datetime import timedelta
from math import ceil
from pathlib import Path
from urllib.parse import urlsplit

import environ
from django.contrib.messages import constants as messages

from review.server import environment
from review.server.datafolder import data_folder, secret_key

env = environ.Env()
DATA_DIR = data_folder()

# A wheel has templates/ and static/ inside the package; a checkout has them beside it.
_package = Path(__file__).resolve().parent
_assets = _package.parent if (_package.parent / "manage.py").exists() else _package

DEBUG = env.bool("HEARTHLINK_DEBUG", False)
SECRET_KEY = os.environ.get("HEARTHLINK_SECRET_KEY") or secret_key(DATA_DIR)
ROOT_URLCONF = "review.urls"
TIME_ZONE = environment.time_zone("HEARTHLINK_TIME_ZONE")
LANGUAGE_CODE = "en"
LANGUAGES = [("en", "English"), ("fr", "French"), ("es", "Spanish")]
LANGUAGE_COOKIE_NAME = "language"
LANGUAGE_COOKIE_AGE = 365 * 24 * 3600
LANGUAGE_COOKIE_SAMESITE = "Lax"
FORMAT_MODULE_PATH = "review.formats"

INSTALLED_APPS = [
    "review",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.humanize",
    "django.contrib.staticfiles",
    "django.forms",
    "axes",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "review.middleware.private_pages",
    "review.languages.readers_language",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "review.middleware.SignInRequired",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "axes.middleware.AxesMiddleware",
]
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_assets / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "review.navigation.context",
                "review.navigation.ways_in",
            ],
            "builtins": [
                "django.templatetags.i18n",
                "django.templatetags.static",
                "django.contrib.humanize.templatetags.humanize",
                "review.templatetags.languages",
            ],
        },
    }
]
FORM_RENDERER = "review.rendering.FormRenderer"
MESSAGE_STORAGE = "django.contrib.messages.storage.session.SessionStorage"
MESSAGE_TAGS = {messages.SUCCESS: "good", messages.WARNING: "warn", messages.ERROR: "bad"}

STATIC_URL = "/static/"
STATICFILES_DIRS = [_assets / "static"]
WHITENOISE_USE_FINDERS = True
WHITENOISE_AUTOREFRESH = DEBUG

# Storage. MEDIA_ROOT has no URL: a file leaves only through a view that checks who is asking.

MEDIA_ROOT = DATA_DIR / "files"
FILE_UPLOAD_TEMP_DIR = DATA_DIR / "tmp"
FILE_UPLOAD_PERMISSIONS = 0o600
FILE_UPLOAD_DIRECTORY_PERMISSIONS = 0o700
DATA_UPLOAD_MAX_NUMBER_FIELDS = 20_000
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

if environment.url("DATABASE_URL", "postgres", "postgresql", "sqlite"):
    _database = env.db_url("DATABASE_URL")
else:
    _database = {"ENGINE": "django.db.backends.sqlite3", "NAME": DATA_DIR / "hearthlink.sqlite3"}
if _database["ENGINE"].endswith("sqlite3"):
    _database["OPTIONS"] = {
        # A deferred transaction that starts writing fails at once instead of waiting its turn.
        "transaction_mode": "IMMEDIATE",
        "timeout": 120,
        # Without secure_delete, freed pages keep people's details until they happen to be reused.
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON;"
        "PRAGMA cache_size=-64000; PRAGMA journal_size_limit=67108864",
    }
DATABASES = {"default": _database | {"CONN_MAX_AGE": 300, "CONN_HEALTH_CHECKS": True}}

# What each process may hold in memory for the runs in use: see services/runs/cache.py.
CACHE_BYTES = environment.positive("HEARTHLINK_CACHE_MB", 2_000) * 10**6

# Jobs.

REDIS_URL = environment.redis_url("REDIS_URL")
WORKER_CONCURRENCY = ceil(environment.positive("HEARTHLINK_CONCURRENCY", 2))
JOB_LEASE = timedelta(seconds=environment.positive("HEARTHLINK_LEASE_SECONDS", 30))

# Signing in.

OIDC = environment.provider("HEARTHLINK_OIDC")
PASSWORDS = environment.passwords("HEARTHLINK_PASSWORDS", OIDC)
LOGIN_URL = "sign-in"
LOGIN_REDIRECT_URL = "projects"
LOGOUT_REDIRECT_URL = "sign-in"
SESSION_COOKIE_NAME = "hearthlink"
SESSION_COOKIE_AGE = ceil(60 * environment.positive("HEARTHLINK_IDLE_MINUTES", 30))
AUTHENTICATION_BACKENDS = [
    "axes.backends.AxesStandaloneBackend",
    "django.contrib.auth.backends.ModelBackend",
]
_validators = "django.contrib.auth.password_validation"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"{_validators}.MinimumLengthValidator", "OPTIONS": {"min_length": 10}},
    {"NAME": f"{_validators}.UserAttributeSimilarityValidator"},
    {"NAME": f"{_validators}.CommonPasswordValidator"},
    {"NAME": "review.services.projects.invitations.EndResetLinks"},
]
# Behind a proxy a whole office has one address, so failures are counted by account.
AXES_LOCKOUT_PARAMETERS = ["username"]
SILENCED_SYSTEM_CHECKS = ["axes.W006"]
AXES_FAILURE_LIMIT = 5
AXES_COOLOFF_TIME = timedelta(minutes=15)
AXES_RESET_ON_SUCCESS = True
AXES_RESET_COOL_OFF_ON_FAILURE_DURING_LOCKOUT = False
AXES_DISABLE_ACCESS_LOG = True
AXES_LOCKOUT_TEMPLATE = "accounts/locked.html"

# The address that people type. With https://, a proxy in front ends TLS.

PUBLIC_URL = environment.url("HEARTHLINK_URL", "https", "http").rstrip("/")
ALLOWED_HOSTS = ["localhost", "127.0.0.1", "[::1]"]
if PUBLIC_URL:
    ALLOWED_HOSTS.append(urlsplit(PUBLIC_URL).hostname or "")
    CSRF_TRUSTED_ORIGINS = [PUBLIC_URL]
if PUBLIC_URL.startswith("https://"):
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_HSTS_SECONDS = 365 * 24 * 3600
    SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = True

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"private": {"()": "review.server.logs.PrivateFormatter"}},
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "private"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {
        "django": {"handlers": [], "level": "WARNING"},
        "django.request": {"level": "ERROR"},
        # These name the accounts tried, which may be a password typed in the wrong box.
        "axes": {"level": "ERROR"},
        "waitress.queue": {"level": "ERROR"},
    },
}
