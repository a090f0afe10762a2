import os

from celery import Celery

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "swarmweb.settings")
# Celery puts these ahead of our settings, and they would belong to another of the user's projects.
for foreign in ("CELERY_BROKER_URL", "CELERY_RESULT_BACKEND"):
    os.environ.pop(foreign, None)
# Django's checks would load every view into a worker.
os.environ["CELERY_SKIP_CHECKS"] = "1"

app = Celery("swarmweb", include=["runs.execution.tasks"])
app.config_from_object("django.conf:settings", namespace="CELERY")
# The "current" app is per thread, and each request has a thread of its own.
app.set_default()
