"""Each module in `runs.views` keeps the routes to its own pages."""

from importlib import import_module
from pkgutil import iter_modules

from runs import views

urlpatterns = [
    pattern
    for module in iter_modules(views.__path__, prefix="runs.views.")
    for pattern in getattr(import_module(module.name), "urlpatterns", [])
]
