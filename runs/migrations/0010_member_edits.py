"""Stored types and teams count as adopted, and every remote type starts closed to members."""

import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("runs", "0009_secrets"),
    ]

    operations = [
        migrations.CreateModel(
            name="OpenRemote",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=64)),
                ("url", models.TextField()),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("name", "url"), name="one_opening")
                ],
            },
        ),
        migrations.CreateModel(
            name="MemberEdit",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("kind", models.CharField(max_length=4)),
                ("name", models.CharField(max_length=64)),
                ("fields", models.JSONField(null=True)),
                ("is_hidden", models.BooleanField(default=False)),
                (
                    "source",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="runs.source",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        fields=("kind", "name", "source"), name="one_local_edit"
                    ),
                    models.UniqueConstraint(
                        condition=models.Q(("source", None)),
                        fields=("kind", "name"),
                        name="one_global_edit",
                    ),
                ],
            },
        ),
    ]
