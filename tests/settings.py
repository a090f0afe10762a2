"""The real settings on a scratch home, one for each test process."""

import atexit
import os
import shutil
import tempfile

os.environ["SWARMWEB_HOME"] = tempfile.mkdtemp(prefix="swarmweb-test-")
atexit.register(shutil.rmtree, os.environ["SWARMWEB_HOME"], ignore_errors=True)
for name in ("SWARMWEB_URL", "SWARMWEB_SECRET_KEY", "SWARMWEB_API_KEY"):
    os.environ.pop(name, None)
for name in [name for name in os.environ if name.startswith("SWARMWEB_OIDC_")]:
    del os.environ[name]
# Otherwise each of the hundreds of processes that the tests start would compile the source anew.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

from swarmweb.settings import *  # noqa: E402, F403
from swarmweb.settings import DATABASES, HOME, SQLITE  # noqa: E402

if DATABASES["default"] is SQLITE:
    # A file, because threads cannot share an in-memory database the way they share a real one.
    DATABASES["default"]["TEST"] = {"NAME": str(HOME / "test.sqlite3")}
    DATABASES["default"]["OPTIONS"]["init_command"] += "; PRAGMA synchronous=OFF"

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
# Otherwise every test client would scan the static files afresh.
WHITENOISE_AUTOREFRESH = True
