import django.core.validators
import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('auth', '0012_alter_user_first_name_max_length'),
        ("runs", "0016_team_runs"),
    ]

    operations = [
        migrations.CreateModel(
            name='SiteSettings',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('monthly_budget', models.DecimalField(blank=True, decimal_places=6, max_digits=13, null=True, validators=[django.core.validators.MinValueValidator(0)])),
            ],
        ),
        migrations.AddField(
            model_name='source',
            name='encrypted_repo',
            field=models.TextField(blank=True, editable=False),
        ),
        migrations.AddField(
            model_name='source',
            name='groups',
            field=models.ManyToManyField(blank=True, related_name='sources', to='auth.group'),
        ),
        migrations.AddField(
            model_name='source',
            name='monthly_budget',
            field=models.DecimalField(blank=True, decimal_places=6, max_digits=13, null=True, validators=[django.core.validators.MinValueValidator(0)]),
        ),
        migrations.AddField(
            model_name='source',
            name='options',
            field=models.JSONField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name='source',
            name='restricted',
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name='source',
            name='users',
            field=models.ManyToManyField(blank=True, related_name='sources', to=settings.AUTH_USER_MODEL),
        ),
        migrations.CreateModel(
            name='Schedule',
            fields=[
                ('source', models.OneToOneField(on_delete=django.db.models.deletion.CASCADE, primary_key=True, related_name='schedule', serialize=False, to='runs.source')),
                ('cron', models.CharField(max_length=200)),
                ('time_zone', models.CharField(default='UTC', max_length=64)),
                ('next_at', models.DateTimeField(db_index=True)),
                ('failure', models.TextField(blank=True)),
                ('waits_for', models.TextField(blank=True)),
                ('user', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to=settings.AUTH_USER_MODEL)),
            ],
        ),
        migrations.CreateModel(
            name='MonthlySpend',
            fields=[
                ('id', models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name='ID')),
                ('month', models.DateField(db_index=True)),
                ('dollars', models.DecimalField(decimal_places=10, default=0, max_digits=20)),
                ('run', models.ForeignKey(db_index=False, null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='+', to='runs.run')),
                ('source', models.ForeignKey(null=True, on_delete=django.db.models.deletion.SET_NULL, related_name='spending', to='runs.source')),
            ],
            options={
                'constraints': [models.UniqueConstraint(fields=('run', 'month'), name='one_spend_a_month')],
            },
        ),
    ]
