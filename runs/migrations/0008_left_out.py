"""Counts, for each existing run, the files that it left out."""

from collections import Counter
from typing import Any

from django.db import migrations, models


def count_left_out(apps: Any, schema_editor: Any) -> None:
    Run, Scope = (apps.get_model("runs", name) for name in ("Run", "Scope"))
    for scope in Scope.objects.iterator(chunk_size=20):
        read = {path for path, _, _ in scope.ranges}
        files = Counter(reason for path, reason in scope.left_out.items() if path not in read)
        Run.objects.filter(pk=scope.pk).update(left_out={"files": files})


class Migration(migrations.Migration):
    dependencies = [("runs", "0007_blob_index")]

    operations = [
        migrations.AddField("run", "left_out", models.JSONField(default=dict)),
        migrations.RunPython(count_left_out, migrations.RunPython.noop),
    ]
