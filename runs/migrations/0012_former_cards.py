"""No stored run has changed its models, so each starts with no former ones."""

from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("runs", "0011_provider_limit"),
    ]

    operations = [
        migrations.AddField(
            model_name="run",
            name="former_cards",
            field=models.JSONField(default=list),
        ),
    ]
