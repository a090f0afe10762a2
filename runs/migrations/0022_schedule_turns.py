import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ("runs", "0021_source_codeowners"),
    ]

    operations = [
        migrations.AddField(
            model_name='schedule',
            name='run',
            field=models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='runs.run'),
        ),
        migrations.AddField(
            model_name='schedule',
            name='run_status',
            field=models.CharField(blank=True, max_length=10),
        ),
        migrations.AddField(
            model_name='schedule',
            name='skipped_at',
            field=models.DateTimeField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name='schedule',
            name='survey',
            field=models.JSONField(blank=True, default=dict),
        ),
        migrations.AddField(
            model_name='schedule',
            name='surveyed_at',
            field=models.DateTimeField(blank=True, null=True),
        ),
    ]
