import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("runs", "0001_initial")]

    operations = [
        migrations.AlterModelTable("turn", "runs_turn"),
        migrations.RenameModel("Turn", "ServedRequest"),
        migrations.AlterField(
            "servedrequest",
            "run",
            models.OneToOneField(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="served_request",
                to="runs.run",
            ),
        ),
    ]
