from django.urls import include, path

import swarmweb.celery  # noqa: F401  (views send wake-ups through this app)

urlpatterns = [
    path("", include("runs.urls")),
]
