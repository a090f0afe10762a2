from django.db import migrations, models


class Migration(migrations.Migration):

    dependencies = [
        ('runs', '0010_member_edits'),
    ]

    operations = [
        migrations.AddField(
            model_name='call',
            name='output_limit',
            field=models.PositiveBigIntegerField(default=0),
        ),
        migrations.AddField(
            model_name='provider',
            name='max_concurrent',
            field=models.PositiveIntegerField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name='run',
            name='output_maxima',
            field=models.JSONField(default=dict),
        ),
        migrations.AddField(
            model_name='run',
            name='raised_outputs',
            field=models.JSONField(default=list),
        ),
    ]
