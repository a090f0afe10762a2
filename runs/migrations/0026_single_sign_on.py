from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ("runs", "0025_followed_access"),
    ]

    operations = [
        migrations.AddField(
            model_name='user',
            name='sso_confirmed_at',
            field=models.DateTimeField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name='user',
            name='sso_identity',
            field=models.CharField(blank=True, editable=False, max_length=64, null=True, unique=True),
        ),
    ]
