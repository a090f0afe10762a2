import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ("runs", "0027_read_shares"),
    ]

    operations = [
        migrations.CreateModel(
            name='GitHost',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('kind', models.CharField(choices=[('github', 'GitHub'), ('gitlab', 'GitLab'), ('gitea', 'Gitea or Forgejo')], max_length=10)),
                ('url', models.CharField(max_length=500, unique=True)),
                ('encrypted_token', models.TextField(editable=False)),
                ('encrypted_webhook_secret', models.TextField(blank=True, editable=False)),
            ],
            options={
                'ordering': ['url'],
            },
        ),
        migrations.CreateModel(
            name='HostedRepository',
            fields=[
                ('source', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='hosted', serialize=False, to='runs.source')),
                ('name', models.TextField()),
                ('details_in_public', models.BooleanField(default=False)),
                ('reviews_pull_requests', models.BooleanField(default=False)),
                ('fail_on', models.CharField(choices=[('critical', 'critical'), ('high', 'high'), ('medium', 'medium'), ('low', 'low'), ('info', 'info')], default='high', max_length=10)),
                ('poll_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('failure', models.TextField(blank=True)),
                ('host', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='repositories', to='runs.githost')),
                ('reviewer', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
        ),
        migrations.CreateModel(
            name='Review',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('number', models.PositiveIntegerField()),
                ('head', models.CharField(max_length=64)),
                ('title', models.TextField()),
                ('author', models.TextField()),
                ('base_branch', models.TextField()),
                ('web_url', models.TextField()),
                ('state', models.CharField(choices=[('waiting', 'Waiting'), ('declined', 'Declined'), ('approved', 'Approved'), ('started', 'Started'), ('superseded', 'Superseded')], max_length=12)),
                ('created_at', models.DateTimeField(default=django.utils.timezone.now)),
                ('decided_by', models.ForeignKey(blank=True, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to=settings.AUTH_USER_MODEL)),
                ('repository', models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name='reviews', to='runs.hostedrepository')),
                ('run', models.OneToOneField(blank=True, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='review', to='runs.run')),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('repository', 'number', 'head'), name='one_review_a_head')],
            },
        ),
    ]
