import os
from types import ModuleType
from typing import Any

from celery import Celery
from celery.loaders.app import AppLoader

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "swarmweb.settings")
# Celery puts these ahead of our settings, and they would belong to another of the user's projects.
for foreign in ("CELERY_BROKER_URL", "CELERY_RESULT_BACKEND"):
    os.environ.pop(foreign, None)


class Loader(AppLoader):
    """Celery's own imports from the current folder, which may be somebody's checkout."""

    def import_from_cwd(self, module: str, imp: Any = None, package: Any = None) -> ModuleType:
        return self.import_module(module, package)


# No Django fixup either: it puts that folder on the import path for good.
app = Celery("swarmweb", include=["runs.execution.tasks"], loader=Loader, fixups=[])
app.config_from_object("django.conf:settings", namespace="CELERY")
# The "current" app is per thread, and a worker runs its tasks on a pool of threads.
app.set_default()
