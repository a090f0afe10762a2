import os
from typing import Any

from celery import Celery
from django.conf import settings

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "swarmweb.settings")
# Celery puts these ahead of our settings, and they would belong to another of the user's projects.
for foreign in ("CELERY_BROKER_URL", "CELERY_RESULT_BACKEND"):
    os.environ.pop(foreign, None)
# Django's checks would load every view into a worker.
os.environ["CELERY_SKIP_CHECKS"] = "1"

app = Celery("swarmweb", include=["runs.tasks"])
app.config_from_object("django.conf:settings", namespace="CELERY")
# The "current" app is per thread, and each request has a thread of its own.
app.set_default()


@app.on_after_configure.connect
def create_queue_folder(**_: Any) -> None:
    if not settings.REDIS_URL:
        (settings.BROKER_FOLDER / "queue").mkdir(parents=True, exist_ok=True)
