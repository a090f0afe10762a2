from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("runs", "0032_shared_findings"),
    ]

    operations = [
        migrations.AddField(
            model_name="run",
            name="is_being_pruned",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="run",
            name="pruned_at",
            field=models.DateTimeField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="scope",
            name="frozen_receipt",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="sitesettings",
            name="retention_days",
            field=models.PositiveIntegerField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="snapshot",
            name="is_pruned",
            field=models.BooleanField(default=False),
        ),
    ]
