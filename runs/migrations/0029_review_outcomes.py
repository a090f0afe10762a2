from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ("runs", "0028_git_hosts"),
    ]

    operations = [
        migrations.AddField(
            model_name='review',
            name='commented',
            field=models.JSONField(blank=True, default=list),
        ),
        migrations.AddField(
            model_name='review',
            name='failure',
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name='review',
            name='stamp',
            field=models.CharField(blank=True, max_length=64),
        ),
        migrations.AddField(
            model_name='review',
            name='told',
            field=models.CharField(blank=True, max_length=64),
        ),
        migrations.AddField(
            model_name='scope',
            name='cases_at_base',
            field=models.JSONField(default=list),
        ),
    ]
