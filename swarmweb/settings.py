"""Django's settings. docs/configuration.md describes the environment variables."""

from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from csp.constants import NONE, SELF

from runs import outages
from swarmweb import environment, home

PACKAGE = Path(__file__).resolve().parent
# A wheel carries templates and static files inside the package; a checkout has them beside it.
ASSETS = PACKAGE if (PACKAGE / "templates").is_dir() else PACKAGE.parent

HOME = home.create()
HOME_ID = home.read_token(HOME, "id")
LEASE_SECONDS = environment.seconds("SWARMWEB_LEASE_SECONDS", 30)
SECRET_KEY = environment.text("SWARMWEB_SECRET_KEY") or home.read_token(HOME, "secret")
DEBUG = False

INSTALLED_APPS = [
    "runs",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.staticfiles",
    "django.forms",
    "django_htmx",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "csp.middleware.CSPMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django_htmx.middleware.HtmxMiddleware",
    "swarmweb.middleware.SignInRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "runs.web.once.ActOnceMiddleware",
]
ROOT_URLCONF = "swarmweb.urls"
ASGI_APPLICATION = "swarmweb.asgi.application"
TIME_ZONE = "UTC"
USE_I18N = False

# Pages

TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [ASSETS / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    },
]
FORM_RENDERER = "django.forms.renderers.TemplatesSetting"
SECRET_MESSAGE_LEVEL = 26
MESSAGE_TAGS = {SECRET_MESSAGE_LEVEL: "secret"}
STATIC_URL = "/static/"
STATICFILES_DIRS = [ASSETS / "static"]
WHITENOISE_USE_FINDERS = True

# Database

DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
SQLITE = {
    "ENGINE": "django.db.backends.sqlite3",
    "NAME": HOME / "swarmweb.sqlite3",
    "OPTIONS": {
        "init_command": "PRAGMA journal_mode=WAL; PRAGMA synchronous=NORMAL",
        # A transaction that starts as a read fails at once, with no wait, if it comes to write.
        "transaction_mode": "IMMEDIATE",
        "timeout": 20,
    },
}
DATABASES: dict[str, dict[str, Any]] = {"default": environment.postgresql("DATABASE_URL") or SQLITE}

# Broker. A message is only a wake-up: the lease in the database decides who drives a run.

WAKE_UP_APP = "swarmweb.celery.app"
REDIS_URL = environment.url("REDIS_URL", "redis", "rediss")
CELERY_BROKER_URL = REDIS_URL or "filesystem://localhost"
CELERY_BROKER_TRANSPORT_OPTIONS: dict[str, Any]
if REDIS_URL:
    CELERY_BROKER_TRANSPORT_OPTIONS = {"socket_connect_timeout": 2, "max_retries": 0}
    if REDIS_URL.startswith("rediss://"):
        # Left to itself, Celery takes any certificate. The URL's ssl_ options replace these.
        CELERY_BROKER_USE_SSL = {"ssl_cert_reqs": "required", "ssl_check_hostname": True}
else:
    CELERY_BROKER_TRANSPORT = "swarmweb.broker:Transport"
    CELERY_BROKER_TRANSPORT_OPTIONS = {
        "data_folder_in": str(HOME / "broker" / "queue"),
        "data_folder_out": str(HOME / "broker" / "queue"),
        "control_folder": str(HOME / "broker" / "control"),
        "polling_interval": 0.1,
    }
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
CELERY_TASK_DEFAULT_QUEUE = "swarmweb"
CELERY_TASK_IGNORE_RESULT = True
CELERY_TASK_PUBLISH_RETRY = False
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_PREFETCH_MULTIPLIER = 1

# Accounts

AUTH_USER_MODEL = "runs.User"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.UserAttributeSimilarityValidator"},
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = "sign-in"
LOGIN_REDIRECT_URL = "/"
LOGOUT_REDIRECT_URL = "sign-in"

# Single sign-on. Without it allauth is not loaded, and no command waits for it.

OIDC = environment.openid_provider()
if OIDC:
    INSTALLED_APPS += [
        "allauth",
        "allauth.account",
        "allauth.socialaccount",
        "allauth.socialaccount.providers.openid_connect",
    ]
    MIDDLEWARE.insert(-1, "allauth.account.middleware.AccountMiddleware")
    SOCIALACCOUNT_ADAPTER = "swarmweb.sso.Adapter"
    SOCIALACCOUNT_REQUESTS_TIMEOUT = 10
    SOCIALACCOUNT_PROVIDERS = {
        "openid_connect": {
            "APP": {
                "provider_id": "sso",
                "name": OIDC.name,
                "client_id": OIDC.client_id,
                "secret": OIDC.client_secret,
                "settings": {
                    "server_url": OIDC.issuer,
                    "scope": OIDC.scopes,
                    "oauth_pkce_enabled": True,
                },
            },
        },
    }

# The address that people use, and what follows from it

SITE_URL = environment.origin("SWARMWEB_URL")
ALLOWED_HOSTS = ["127.0.0.1", "localhost", "[::1]"]
CSRF_TRUSTED_ORIGINS: list[str] = []
if site_host := urlsplit(SITE_URL).hostname:
    ALLOWED_HOSTS.append(f"[{site_host}]" if ":" in site_host else site_host)
    CSRF_TRUSTED_ORIGINS.append(SITE_URL)
if SITE_URL.startswith("https://"):
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True

# Cookies ignore ports, so Django's default names would clash with other projects on localhost.
SESSION_COOKIE_NAME = "swarmweb_session"
CSRF_COOKIE_NAME = "swarmweb_csrf"
CONTENT_SECURITY_POLICY = {
    "DIRECTIVES": {
        "default-src": [NONE],
        "script-src": [SELF],
        "style-src": [SELF],
        "img-src": [SELF],
        "connect-src": [SELF],
        "form-action": [SELF],
        "base-uri": [NONE],
        "frame-ancestors": [NONE],
    },
}

LOG_FORMAT = "%(asctime)s %(levelname)s %(name)s: %(message)s"
LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"plain": {"format": LOG_FORMAT}},
    "filters": {"outages": {"()": lambda: outages.without_traceback}},
    "handlers": {
        "stderr": {"class": "logging.StreamHandler", "formatter": "plain", "filters": ["outages"]},
    },
    "root": {"handlers": ["stderr"], "level": "WARNING"},
    "loggers": {
        "django": {"handlers": [], "level": "ERROR"},
        "swarmweb.agent_server": {"level": "INFO"},
    },
}
