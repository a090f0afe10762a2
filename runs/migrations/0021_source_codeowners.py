from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("runs", "0020_past_case_dates")]

    operations = [
        migrations.AddField(
            model_name="source",
            name="codeowners",
            field=models.JSONField(blank=True, editable=False, null=True),
        ),
    ]
