"""Each module in `runs.web.views` keeps the routes to its own pages."""

from importlib import import_module
from pkgutil import iter_modules

from runs.web import views

urlpatterns = [
    pattern
    for module in iter_modules(views.__path__, prefix="runs.web.views.")
    for pattern in getattr(import_module(module.name), "urlpatterns", [])
]
