import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ("runs", "0026_single_sign_on"),
    ]

    operations = [
        migrations.CreateModel(
            name='ReadShare',
            fields=[
                ('source', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='read_share', serialize=False, to='runs.source')),
                ('stamp', models.TextField()),
                ('brief', models.TextField()),
                ('seen_at', models.DateTimeField(null=True)),
                ('commit', models.CharField(blank=True, max_length=64)),
                ('lines_total', models.PositiveIntegerField(default=0)),
                ('lines_read', models.PositiveIntegerField(default=0)),
                ('files_withheld', models.PositiveIntegerField(default=0)),
            ],
        ),
    ]
