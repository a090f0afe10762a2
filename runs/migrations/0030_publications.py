import django.db.models.deletion
import django.utils.timezone
import uuid
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ("runs", "0029_review_outcomes"),
    ]

    operations = [
        migrations.CreateModel(
            name='Publication',
            fields=[
                ('id', models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ('kind', models.CharField(choices=[('issue', 'Issue'), ('pull_request', 'Pull request')], max_length=12)),
                ('author', models.TextField()),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('title', models.TextField()),
                ('details', models.TextField()),
                ('details_in_public', models.BooleanField(default=False)),
                ('url', models.TextField(blank=True)),
                ('case', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='publications', to='runs.case')),
                ('fix', models.OneToOneField(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='publication', to='runs.run')),
            ],
            options={
                'ordering': ['created_at'],
            },
        ),
    ]
