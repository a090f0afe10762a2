from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ("runs", "0024_outbox_channels"),
    ]

    operations = [
        migrations.AddField(
            model_name='source',
            name='follows',
            field=models.ManyToManyField(blank=True, related_name='followers', to='runs.source'),
        ),
    ]
