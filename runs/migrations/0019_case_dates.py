import django.db.models.fields.json
import django.db.models.functions.comparison
import django.utils.timezone
import runs.models.site
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ("runs", "0018_past_spend"),
    ]

    operations = [
        migrations.AddField(
            model_name='case',
            name='claimed_origin',
            field=models.GeneratedField(db_persist=True, expression=django.db.models.functions.comparison.Coalesce(django.db.models.functions.comparison.Cast(django.db.models.fields.json.KeyTextTransform('origin', 'claim'), models.TextField()), models.Value(''), output_field=models.TextField()), output_field=models.TextField()),
        ),
        migrations.AddField(
            model_name='case',
            name='claimed_severity',
            field=models.GeneratedField(db_persist=True, expression=django.db.models.functions.comparison.Coalesce(django.db.models.functions.comparison.Cast(django.db.models.fields.json.KeyTextTransform('severity', 'claim'), models.TextField()), models.Value(''), output_field=models.TextField()), output_field=models.TextField()),
        ),
        migrations.AddField(
            model_name='case',
            name='claimed_verification',
            field=models.GeneratedField(db_persist=True, expression=django.db.models.functions.comparison.Coalesce(django.db.models.functions.comparison.Cast(django.db.models.fields.json.KeyTextTransform('verification', 'claim'), models.TextField()), models.Value(''), output_field=models.TextField()), output_field=models.TextField()),
        ),
        migrations.AddField(
            model_name='case',
            name='closed_at',
            field=models.DateTimeField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name='case',
            name='opened_at',
            field=models.DateTimeField(default=django.utils.timezone.now),
        ),
        migrations.AddField(
            model_name='sitesettings',
            name='due_days',
            field=models.JSONField(blank=True, default=runs.models.site.default_due_days),
        ),
    ]
