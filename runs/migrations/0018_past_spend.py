from datetime import UTC
from typing import Any

from django.db import migrations, models
from django.db.models.functions import TruncMonth


def record_past_spend(apps: Any, schema_editor: Any) -> None:
    calls = apps.get_model("runs", "Call").objects.order_by()
    MonthlySpend = apps.get_model("runs", "MonthlySpend")
    sums = calls.values_list("run", "run__source", TruncMonth("started_at", tzinfo=UTC)).annotate(
        total=models.Sum("cost", default=0) + models.Sum("reserved_cost")
    )
    MonthlySpend.objects.bulk_create(
        MonthlySpend(run_id=run, source_id=source, month=month.date(), dollars=round(total, 10))
        for run, source, month, total in sums
        if total
    )


class Migration(migrations.Migration):
    dependencies = [("runs", "0017_monthly_caps")]

    operations = [
        migrations.RunPython(record_past_spend, migrations.RunPython.noop, elidable=True),
    ]
