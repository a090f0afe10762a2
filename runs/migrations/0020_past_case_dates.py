from typing import Any

from django.db import migrations
from django.db.models import F, OuterRef, Subquery
from django.db.models.functions import Coalesce, Least


def date_past_cases(apps: Any, schema_editor: Any) -> None:
    cases = apps.get_model("runs", "Case").objects
    log = apps.get_model("runs", "CaseLog").objects.filter(case=OuterRef("pk"))
    seen = apps.get_model("runs", "Sighting").objects.filter(case=OuterRef("pk"))
    seen = seen.filter(run__frozen_options__diff="").exclude(change="")

    def first(rows: Any, order: str) -> Subquery:
        return Subquery(rows.order_by(order).values(order.lstrip("-"))[:1])

    # Its first runs may have been deleted, so its history can be older than any that is left.
    traces = (first(seen, "run__created_at"), first(log, "created_at"))
    earliest = Least(*(Coalesce(trace, F("opened_at")) for trace in traces))
    regressions = log.filter(author="", changes__state__0="fixed")
    cases.update(opened_at=Coalesce(first(regressions, "-created_at"), earliest))

    live = ("open", "confirmed")
    closings = log.filter(changes__state__0__in=live)
    closed_at = Coalesce(first(closings, "-created_at"), "marked_fixed_at", "opened_at")
    cases.exclude(state__in=live).update(closed_at=closed_at)


class Migration(migrations.Migration):
    dependencies = [("runs", "0019_case_dates")]

    operations = [migrations.RunPython(date_past_cases, migrations.RunPython.noop, elidable=True)]
