from django.apps.registry import Apps
from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

EDITS = "Its edits, made there and not here:\n"


def update_earlier_runs(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    for agent in apps.get_model("runs", "Agent").objects.filter(role="remote"):
        if patch := agent.answer.partition(EDITS)[2]:
            agent.remote_patch = patch
            agent.save(update_fields=["remote_patch"])
    calls = apps.get_model("runs", "ToolCall").objects
    calls.filter(state="waiting", run__status="cancelled").update(
        state="failed", result="Error: The run was cancelled before anyone answered."
    )


class Migration(migrations.Migration):
    dependencies = [("runs", "0015_proposed_budget")]

    operations = [
        migrations.AddField("agent", "remote_patch", models.TextField(blank=True, default="")),
        migrations.AddField("agent", "remote_run", models.PositiveIntegerField(null=True)),
        migrations.AddField("scope", "unseen", models.JSONField(default=list)),
        migrations.RunPython(update_earlier_runs, migrations.RunPython.noop),
    ]
