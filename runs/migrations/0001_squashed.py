"""Makes a new home's tables in one step, which takes half as long as replaying their history."""

import django.contrib.auth.models
import django.contrib.auth.validators
import django.core.validators
import django.db.models.deletion
import django.db.models.fields.json
import django.db.models.functions.comparison
import django.utils.timezone
import runs.models.site
import uuid
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    replaces = [
        ("runs", "0001_initial"),
        ("runs", "0002_served_request"),
        ("runs", "0003_preparing"),
        ("runs", "0004_rechecks"),
        ("runs", "0005_last_claims"),
        ("runs", "0006_tiers_and_traces"),
        ("runs", "0007_blob_index"),
        ("runs", "0008_left_out"),
        ("runs", "0009_secrets"),
        ("runs", "0010_member_edits"),
        ("runs", "0011_provider_limit"),
        ("runs", "0012_former_cards"),
        ("runs", "0013_live_calls"),
        ("runs", "0014_submissions"),
        ("runs", "0015_proposed_budget"),
        ("runs", "0016_team_runs"),
        ("runs", "0017_monthly_caps"),
        ("runs", "0018_past_spend"),
        ("runs", "0019_case_dates"),
        ("runs", "0020_past_case_dates"),
        ("runs", "0021_source_codeowners"),
        ("runs", "0022_schedule_turns"),
        ("runs", "0023_outbox"),
        ("runs", "0024_outbox_channels"),
        ("runs", "0025_followed_access"),
        ("runs", "0026_single_sign_on"),
        ("runs", "0027_read_shares"),
        ("runs", "0028_git_hosts"),
        ("runs", "0029_review_outcomes"),
        ("runs", "0030_publications"),
        ("runs", "0031_scanner_findings"),
        ("runs", "0032_shared_findings"),
        ("runs", "0033_pruning"),
    ]

    dependencies = [
        ("auth", "0012_alter_user_first_name_max_length"),
    ]

    operations = [
        migrations.CreateModel(
            name="AllowedPlace",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[("folder", "Folder"), ("host", "Git host")], max_length=10
                    ),
                ),
                ("location", models.CharField(max_length=1000, unique=True)),
            ],
            options={
                "ordering": ["kind", "location"],
            },
        ),
        migrations.CreateModel(
            name="Blob",
            fields=[
                ("hash", models.CharField(max_length=64, primary_key=True, serialize=False)),
                ("data", models.BinaryField()),
            ],
        ),
        migrations.CreateModel(
            name="FleetMember",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "name",
                    models.CharField(
                        max_length=40,
                        unique=True,
                        validators=[
                            django.core.validators.RegexValidator(
                                "^[a-z][a-z0-9-]*\\Z", "Use a to z, digits and hyphens."
                            )
                        ],
                    ),
                ),
                ("options", models.JSONField()),
                ("port", models.PositiveIntegerField(unique=True)),
                ("encrypted_token", models.TextField()),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="GitHost",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("github", "GitHub"),
                            ("gitlab", "GitLab"),
                            ("gitea", "Gitea or Forgejo"),
                        ],
                        max_length=10,
                    ),
                ),
                ("url", models.CharField(max_length=500, unique=True)),
                ("encrypted_token", models.TextField(editable=False)),
                ("encrypted_webhook_secret", models.TextField(blank=True, editable=False)),
            ],
            options={
                "ordering": ["url"],
            },
        ),
        migrations.CreateModel(
            name="Source",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("identity", models.TextField(unique=True)),
                ("name", models.TextField()),
                ("web_url", models.TextField(blank=True)),
                ("prefix", models.TextField(blank=True)),
                ("notes", models.TextField(blank=True)),
                ("never_send", models.TextField(blank=True)),
                ("codeowners", models.JSONField(blank=True, editable=False, null=True)),
                ("options", models.JSONField(blank=True, null=True)),
                ("encrypted_repo", models.TextField(blank=True, editable=False)),
                (
                    "monthly_budget",
                    models.DecimalField(
                        blank=True,
                        decimal_places=6,
                        max_digits=13,
                        null=True,
                        validators=[django.core.validators.MinValueValidator(0)],
                    ),
                ),
                ("restricted", models.BooleanField(default=False)),
                (
                    "follows",
                    models.ManyToManyField(blank=True, related_name="followers", to="runs.source"),
                ),
                (
                    "groups",
                    models.ManyToManyField(blank=True, related_name="sources", to="auth.group"),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Run",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[("swarm", "Swarm"), ("team", "Team"), ("agent", "Agent")],
                        default="swarm",
                        max_length=10,
                    ),
                ),
                ("name", models.TextField()),
                ("submission", models.JSONField(blank=True, null=True)),
                ("frozen_options", models.JSONField()),
                ("frozen_brief", models.JSONField(default=dict)),
                ("frozen_commission", models.JSONField(default=dict)),
                ("frozen_cards", models.JSONField()),
                ("former_cards", models.JSONField(default=list)),
                (
                    "proposed_budget",
                    models.DecimalField(blank=True, decimal_places=2, max_digits=14, null=True),
                ),
                ("notes", models.TextField(blank=True)),
                ("dismissals", models.JSONField(default=list)),
                ("lines_total", models.PositiveIntegerField(default=0)),
                ("left_out", models.JSONField(default=dict)),
                ("source_tokens", models.PositiveBigIntegerField(default=0)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("queued", "Queued"),
                            ("running", "Running"),
                            ("waiting", "Waiting"),
                            ("paused", "Paused"),
                            ("cancelled", "Cancelled"),
                            ("failed", "Failed"),
                            ("incomplete", "Incomplete"),
                            ("complete", "Complete"),
                        ],
                        db_index=True,
                        default="queued",
                        max_length=10,
                    ),
                ),
                ("status_since", models.DateTimeField(default=django.utils.timezone.now)),
                ("reason", models.TextField(blank=True)),
                (
                    "desired",
                    models.CharField(
                        choices=[("run", "Run"), ("pause", "Pause"), ("cancel", "Cancel")],
                        default="run",
                        max_length=10,
                    ),
                ),
                ("in_terminal", models.BooleanField(default=False)),
                ("retries", models.PositiveIntegerField(default=0)),
                ("lease_epoch", models.PositiveIntegerField(default=0)),
                ("lease_expires", models.DateTimeField(blank=True, null=True)),
                ("last_seq", models.PositiveBigIntegerField(default=0)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("seconds", models.FloatField(default=0)),
                ("pruned_at", models.DateTimeField(blank=True, null=True)),
                ("is_being_pruned", models.BooleanField(default=False)),
                ("stage", models.CharField(blank=True, max_length=40)),
                ("lines_read", models.PositiveIntegerField(default=0)),
                ("notices", models.JSONField(default=list)),
                ("system_notes", models.TextField(blank=True)),
                ("windows", models.JSONField(default=dict)),
                ("adjustments", models.JSONField(default=dict)),
                ("raised_outputs", models.JSONField(default=list)),
                ("output_maxima", models.JSONField(default=dict)),
            ],
            options={
                "ordering": ["-id"],
            },
        ),
        migrations.CreateModel(
            name="Provider",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.SlugField(unique=True)),
                ("preset", models.CharField(blank=True, max_length=50)),
                ("base_url", models.CharField(max_length=500)),
                ("api", models.CharField(max_length=20)),
                ("encrypted_key", models.TextField(blank=True, editable=False)),
                ("default_model", models.CharField(blank=True, max_length=200)),
                ("max_concurrent", models.PositiveIntegerField(blank=True, null=True)),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="SignInAttempt",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("username_digest", models.CharField(db_index=True, max_length=64)),
                ("made_at", models.DateTimeField(default=django.utils.timezone.now)),
            ],
        ),
        migrations.CreateModel(
            name="SiteSettings",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "monthly_budget",
                    models.DecimalField(
                        blank=True,
                        decimal_places=6,
                        max_digits=13,
                        null=True,
                        validators=[django.core.validators.MinValueValidator(0)],
                    ),
                ),
                (
                    "due_days",
                    models.JSONField(blank=True, default=runs.models.site.default_due_days),
                ),
                ("retention_days", models.PositiveIntegerField(blank=True, null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Submission",
            fields=[
                ("key", models.CharField(max_length=64, primary_key=True, serialize=False)),
                ("created_at", models.DateTimeField(auto_now_add=True, db_index=True)),
                ("answer", models.TextField(blank=True)),
            ],
        ),
        migrations.CreateModel(
            name="User",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("password", models.CharField(max_length=128, verbose_name="password")),
                (
                    "last_login",
                    models.DateTimeField(blank=True, null=True, verbose_name="last login"),
                ),
                (
                    "is_superuser",
                    models.BooleanField(
                        default=False,
                        help_text="Designates that this user has all permissions without explicitly assigning them.",
                        verbose_name="superuser status",
                    ),
                ),
                (
                    "username",
                    models.CharField(
                        error_messages={"unique": "A user with that username already exists."},
                        help_text="Required. 150 characters or fewer. Letters, digits and @/./+/-/_ only.",
                        max_length=150,
                        unique=True,
                        validators=[django.contrib.auth.validators.UnicodeUsernameValidator()],
                        verbose_name="username",
                    ),
                ),
                (
                    "first_name",
                    models.CharField(blank=True, max_length=150, verbose_name="first name"),
                ),
                (
                    "last_name",
                    models.CharField(blank=True, max_length=150, verbose_name="last name"),
                ),
                (
                    "email",
                    models.EmailField(blank=True, max_length=254, verbose_name="email address"),
                ),
                (
                    "is_staff",
                    models.BooleanField(
                        default=False,
                        help_text="Designates whether the user can log into this admin site.",
                        verbose_name="staff status",
                    ),
                ),
                (
                    "is_active",
                    models.BooleanField(
                        default=True,
                        help_text="Designates whether this user should be treated as active. Unselect this instead of deleting accounts.",
                        verbose_name="active",
                    ),
                ),
                (
                    "date_joined",
                    models.DateTimeField(
                        default=django.utils.timezone.now, verbose_name="date joined"
                    ),
                ),
                (
                    "role",
                    models.CharField(
                        choices=[("viewer", "Viewer"), ("member", "Member"), ("admin", "Admin")],
                        default="viewer",
                        max_length=10,
                    ),
                ),
                ("link_digest", models.CharField(blank=True, editable=False, max_length=64)),
                ("link_expires_at", models.DateTimeField(editable=False, null=True)),
                (
                    "sso_identity",
                    models.CharField(
                        blank=True, editable=False, max_length=64, null=True, unique=True
                    ),
                ),
                ("sso_confirmed_at", models.DateTimeField(editable=False, null=True)),
                (
                    "groups",
                    models.ManyToManyField(
                        blank=True,
                        help_text="The groups this user belongs to. A user will get all permissions granted to each of their groups.",
                        related_name="user_set",
                        related_query_name="user",
                        to="auth.group",
                        verbose_name="groups",
                    ),
                ),
                (
                    "user_permissions",
                    models.ManyToManyField(
                        blank=True,
                        help_text="Specific permissions for this user.",
                        related_name="user_set",
                        related_query_name="user",
                        to="auth.permission",
                        verbose_name="user permissions",
                    ),
                ),
            ],
            options={
                "ordering": ["username"],
            },
            managers=[
                ("objects", django.contrib.auth.models.UserManager()),
            ],
        ),
        migrations.CreateModel(
            name="ApiToken",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=100)),
                ("digest", models.CharField(editable=False, max_length=64, unique=True)),
                (
                    "created_at",
                    models.DateTimeField(default=django.utils.timezone.now, editable=False),
                ),
                ("used_at", models.DateTimeField(editable=False, null=True)),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="api_tokens",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "ordering": ["-id"],
            },
        ),
        migrations.CreateModel(
            name="Case",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("brief", models.TextField()),
                ("fingerprint", models.CharField(max_length=32)),
                ("title", models.TextField()),
                ("kind", models.TextField(blank=True)),
                ("landmark", models.JSONField(null=True)),
                ("claim", models.JSONField(null=True)),
                (
                    "claimed_origin",
                    models.GeneratedField(
                        db_persist=True,
                        expression=django.db.models.functions.comparison.Coalesce(
                            django.db.models.functions.comparison.Cast(
                                django.db.models.fields.json.KeyTextTransform("origin", "claim"),
                                models.TextField(),
                            ),
                            models.Value(""),
                            output_field=models.TextField(),
                        ),
                        output_field=models.TextField(),
                    ),
                ),
                (
                    "claimed_severity",
                    models.GeneratedField(
                        db_persist=True,
                        expression=django.db.models.functions.comparison.Coalesce(
                            django.db.models.functions.comparison.Cast(
                                django.db.models.fields.json.KeyTextTransform("severity", "claim"),
                                models.TextField(),
                            ),
                            models.Value(""),
                            output_field=models.TextField(),
                        ),
                        output_field=models.TextField(),
                    ),
                ),
                (
                    "claimed_verification",
                    models.GeneratedField(
                        db_persist=True,
                        expression=django.db.models.functions.comparison.Coalesce(
                            django.db.models.functions.comparison.Cast(
                                django.db.models.fields.json.KeyTextTransform(
                                    "verification", "claim"
                                ),
                                models.TextField(),
                            ),
                            models.Value(""),
                            output_field=models.TextField(),
                        ),
                        output_field=models.TextField(),
                    ),
                ),
                ("opened_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("closed_at", models.DateTimeField(blank=True, null=True)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("open", "Open"),
                            ("confirmed", "Confirmed"),
                            ("false_positive", "False positive"),
                            ("accepted_risk", "Accepted risk"),
                            ("fixed", "Fixed"),
                        ],
                        default="open",
                        max_length=20,
                    ),
                ),
                ("is_upheld", models.BooleanField(default=False)),
                ("marked_fixed_at", models.DateTimeField(blank=True, null=True)),
                ("reason", models.TextField(blank=True)),
                (
                    "severity",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("critical", "critical"),
                            ("high", "high"),
                            ("medium", "medium"),
                            ("low", "low"),
                            ("info", "info"),
                        ],
                        max_length=10,
                    ),
                ),
                ("version", models.PositiveIntegerField(default=0)),
                (
                    "assignee",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="CaseLog",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("author", models.TextField(blank=True)),
                ("changes", models.JSONField(default=dict)),
                ("comment", models.TextField(blank=True)),
                ("batch", models.UUIDField(db_index=True)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "case",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="log",
                        to="runs.case",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Delivery",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("kind", models.CharField(max_length=40)),
                ("key", models.CharField(max_length=300, unique=True)),
                ("destination", models.CharField(max_length=300)),
                ("payload", models.JSONField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("attempts", models.PositiveIntegerField(default=0)),
                ("lease_expires", models.DateTimeField(null=True)),
                ("retry_at", models.DateTimeField(null=True)),
                ("error", models.TextField(blank=True)),
                ("done_at", models.DateTimeField(null=True)),
            ],
            options={
                "ordering": ["id"],
                "indexes": [
                    models.Index(
                        condition=models.Q(("done_at", None)),
                        fields=["destination", "id"],
                        name="waiting_deliveries",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Finding",
            fields=[
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                ("number", models.PositiveIntegerField()),
                ("key", models.TextField()),
                ("title", models.TextField()),
                ("kind", models.TextField(blank=True)),
                ("path", models.TextField(blank=True)),
                ("line", models.PositiveIntegerField(default=0)),
                ("quote", models.TextField(blank=True)),
                ("quote_start", models.PositiveIntegerField(default=0)),
                ("payload", models.JSONField()),
                ("severity", models.CharField(blank=True, max_length=10)),
                ("tier", models.TextField(blank=True)),
                ("trace", models.JSONField(default=list)),
                ("group", models.TextField(blank=True)),
                ("verification", models.CharField(max_length=10)),
                ("panel", models.PositiveIntegerField(default=0)),
                ("revision", models.PositiveIntegerField(default=0)),
                ("is_undecided", models.BooleanField(default=False)),
                ("carried", models.BooleanField(default=False)),
                ("recheck", models.JSONField(null=True)),
                ("resolution", models.CharField(blank=True, max_length=20)),
                (
                    "case",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="findings",
                        to="runs.case",
                    ),
                ),
            ],
            options={
                "ordering": ["number"],
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Agent",
            fields=[
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                ("number", models.PositiveIntegerField()),
                ("key", models.TextField()),
                ("role", models.CharField(max_length=20)),
                ("name", models.TextField()),
                ("spec", models.JSONField()),
                ("wave", models.PositiveIntegerField(default=0)),
                ("pass_number", models.PositiveIntegerField(default=1)),
                ("retry", models.PositiveIntegerField(default=0)),
                ("sweep", models.BooleanField(default=False)),
                ("state", models.CharField(max_length=10)),
                ("answer", models.TextField(blank=True)),
                ("note", models.TextField(blank=True)),
                ("leads", models.JSONField(default=dict)),
                ("reported_usage", models.JSONField(default=dict)),
                ("remote_patch", models.TextField(blank=True, default="")),
                ("remote_run", models.PositiveIntegerField(null=True)),
                ("created_at", models.DateTimeField()),
                ("finished_at", models.DateTimeField(null=True)),
                (
                    "parent",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="children",
                        to="runs.agent",
                    ),
                ),
                (
                    "supersedes",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="successors",
                        to="runs.agent",
                    ),
                ),
                (
                    "finding",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="verifiers",
                        to="runs.finding",
                    ),
                ),
            ],
            options={
                "ordering": ["number"],
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="HostedRepository",
            fields=[
                (
                    "source",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="hosted",
                        serialize=False,
                        to="runs.source",
                    ),
                ),
                ("name", models.TextField()),
                ("details_in_public", models.BooleanField(default=False)),
                ("reviews_pull_requests", models.BooleanField(default=False)),
                (
                    "fail_on",
                    models.CharField(
                        choices=[
                            ("critical", "critical"),
                            ("high", "high"),
                            ("medium", "medium"),
                            ("low", "low"),
                            ("info", "info"),
                        ],
                        default="high",
                        max_length=10,
                    ),
                ),
                ("poll_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("failure", models.TextField(blank=True)),
                (
                    "host",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="repositories",
                        to="runs.githost",
                    ),
                ),
                (
                    "reviewer",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ReadShare",
            fields=[
                (
                    "source",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="read_share",
                        serialize=False,
                        to="runs.source",
                    ),
                ),
                ("stamp", models.TextField()),
                ("brief", models.TextField()),
                ("seen_at", models.DateTimeField(null=True)),
                ("commit", models.CharField(blank=True, max_length=64)),
                ("lines_total", models.PositiveIntegerField(default=0)),
                ("lines_read", models.PositiveIntegerField(default=0)),
                ("files_withheld", models.PositiveIntegerField(default=0)),
            ],
        ),
        migrations.AddField(
            model_name="source",
            name="users",
            field=models.ManyToManyField(
                blank=True, related_name="sources", to=settings.AUTH_USER_MODEL
            ),
        ),
        migrations.CreateModel(
            name="Channel",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=100, unique=True)),
                ("encrypted_address", models.TextField(editable=False)),
                ("service", models.TextField(editable=False)),
                ("events", models.JSONField(default=list)),
                ("severity", models.CharField(blank=True, max_length=10)),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "sources",
                    models.ManyToManyField(blank=True, related_name="channels", to="runs.source"),
                ),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.AddField(
            model_name="case",
            name="source",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="cases", to="runs.source"
            ),
        ),
        migrations.CreateModel(
            name="LiveCalls",
            fields=[
                (
                    "run",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="runs.run",
                    ),
                ),
                ("lease_epoch", models.PositiveIntegerField()),
                ("by_agent", models.JSONField()),
            ],
        ),
        migrations.CreateModel(
            name="Scope",
            fields=[
                (
                    "run",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="scope",
                        serialize=False,
                        to="runs.run",
                    ),
                ),
                ("ranges", models.JSONField(default=list)),
                ("left_out", models.JSONField(default=dict)),
                ("changed", models.JSONField(default=list)),
                ("cases_at_base", models.JSONField(default=list)),
                ("secrets", models.JSONField(null=True)),
                ("unseen", models.JSONField(default=list)),
                ("frozen_import", models.JSONField(default=dict)),
                ("frozen_receipt", models.TextField(blank=True)),
            ],
        ),
        migrations.AddField(
            model_name="run",
            name="fixing",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="fixes",
                to="runs.case",
            ),
        ),
        migrations.AddField(
            model_name="run",
            name="previous",
            field=models.ForeignKey(
                blank=True,
                db_constraint=False,
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="+",
                to="runs.run",
            ),
        ),
        migrations.AddField(
            model_name="run",
            name="source",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.PROTECT, related_name="runs", to="runs.source"
            ),
        ),
        migrations.AddField(
            model_name="run",
            name="user",
            field=models.ForeignKey(
                blank=True,
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                to=settings.AUTH_USER_MODEL,
            ),
        ),
        migrations.AddField(
            model_name="finding",
            name="run",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="own_findings",
                to="runs.run",
            ),
        ),
        migrations.CreateModel(
            name="Event",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("seq", models.PositiveBigIntegerField()),
                ("subject", models.CharField(max_length=60)),
                (
                    "run",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="events",
                        to="runs.run",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Edit",
            fields=[
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                ("number", models.PositiveIntegerField()),
                ("path", models.TextField()),
                ("data", models.BinaryField(null=True)),
                (
                    "agent",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="edits",
                        to="runs.agent",
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="%(class)ss",
                        to="runs.run",
                    ),
                ),
            ],
            options={
                "ordering": ["number"],
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Call",
            fields=[
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                ("number", models.PositiveIntegerField()),
                ("turn", models.PositiveIntegerField()),
                ("attempt", models.PositiveIntegerField()),
                ("model", models.TextField()),
                ("remark", models.TextField(blank=True)),
                ("state", models.CharField(max_length=10)),
                ("reserved_tokens", models.PositiveBigIntegerField(default=0)),
                ("reserved_cost", models.DecimalField(decimal_places=10, default=0, max_digits=20)),
                ("output_limit", models.PositiveBigIntegerField(default=0)),
                ("remote_id", models.TextField(blank=True)),
                ("error", models.TextField(blank=True)),
                ("input_tokens", models.PositiveBigIntegerField(default=0)),
                ("output_tokens", models.PositiveBigIntegerField(default=0)),
                ("cached_tokens", models.PositiveBigIntegerField(default=0)),
                ("reasoning_tokens", models.PositiveBigIntegerField(default=0)),
                ("cost", models.DecimalField(decimal_places=10, max_digits=20, null=True)),
                ("started_at", models.DateTimeField()),
                ("finished_at", models.DateTimeField(null=True)),
                ("reply", models.JSONField(null=True)),
                (
                    "agent",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="calls",
                        to="runs.agent",
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="%(class)ss",
                        to="runs.run",
                    ),
                ),
            ],
            options={
                "ordering": ["number"],
                "abstract": False,
            },
        ),
        migrations.AddField(
            model_name="agent",
            name="run",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="%(class)ss",
                to="runs.run",
            ),
        ),
        migrations.CreateModel(
            name="MemberEdit",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("kind", models.CharField(max_length=4)),
                ("name", models.CharField(max_length=64)),
                ("fields", models.JSONField(null=True)),
                ("is_hidden", models.BooleanField(default=False)),
                (
                    "source",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="runs.source",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Memory",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("team", models.CharField(max_length=64)),
                ("text", models.TextField(blank=True)),
                (
                    "source",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="memories",
                        to="runs.source",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "memories",
            },
        ),
        migrations.CreateModel(
            name="MonthlySpend",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("month", models.DateField(db_index=True)),
                ("dollars", models.DecimalField(decimal_places=10, default=0, max_digits=20)),
                (
                    "run",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="runs.run",
                    ),
                ),
                (
                    "source",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="spending",
                        to="runs.source",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Notice",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("assignment", "assigned it to you"),
                            ("mention", "mentioned you"),
                        ],
                        max_length=10,
                    ),
                ),
                (
                    "entry",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="notices",
                        to="runs.caselog",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="notices",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="OpenRemote",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=64)),
                ("url", models.TextField()),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("name", "url"), name="one_opening")
                ],
            },
        ),
        migrations.CreateModel(
            name="ProviderModel",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=200)),
                ("service_tier", models.CharField(blank=True, max_length=20)),
                (
                    "input_price",
                    models.DecimalField(
                        blank=True,
                        decimal_places=6,
                        max_digits=12,
                        null=True,
                        validators=[django.core.validators.MinValueValidator(0)],
                    ),
                ),
                (
                    "output_price",
                    models.DecimalField(
                        blank=True,
                        decimal_places=6,
                        max_digits=12,
                        null=True,
                        validators=[django.core.validators.MinValueValidator(0)],
                    ),
                ),
                (
                    "cached_price",
                    models.DecimalField(
                        blank=True,
                        decimal_places=6,
                        max_digits=12,
                        null=True,
                        validators=[django.core.validators.MinValueValidator(0)],
                    ),
                ),
                ("context_window", models.PositiveIntegerField(blank=True, null=True)),
                (
                    "provider",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="overrides",
                        to="runs.provider",
                    ),
                ),
            ],
            options={
                "ordering": ["name", "service_tier"],
            },
        ),
        migrations.CreateModel(
            name="Publication",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                (
                    "kind",
                    models.CharField(
                        choices=[("issue", "Issue"), ("pull_request", "Pull request")],
                        max_length=12,
                    ),
                ),
                ("author", models.TextField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("title", models.TextField()),
                ("details", models.TextField()),
                ("details_in_public", models.BooleanField(default=False)),
                ("url", models.TextField(blank=True)),
                (
                    "case",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="publications",
                        to="runs.case",
                    ),
                ),
                (
                    "fix",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="publication",
                        to="runs.run",
                    ),
                ),
            ],
            options={
                "ordering": ["created_at"],
            },
        ),
        migrations.CreateModel(
            name="Read",
            fields=[
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                ("number", models.PositiveIntegerField()),
                ("pass_number", models.PositiveIntegerField(default=1)),
                ("path", models.TextField()),
                ("start", models.PositiveIntegerField()),
                ("end", models.PositiveIntegerField()),
                ("state", models.CharField(max_length=10)),
                ("read_at", models.DateTimeField()),
                (
                    "agent",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="reads",
                        to="runs.agent",
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="%(class)ss",
                        to="runs.run",
                    ),
                ),
            ],
            options={
                "ordering": ["number"],
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Result",
            fields=[
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                ("number", models.PositiveIntegerField()),
                ("finder", models.TextField()),
                ("pass_number", models.PositiveIntegerField(default=1)),
                ("payload", models.JSONField()),
                ("rejection", models.TextField(blank=True)),
                (
                    "agent",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="results",
                        to="runs.agent",
                    ),
                ),
                (
                    "finding",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="results",
                        to="runs.finding",
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="%(class)ss",
                        to="runs.run",
                    ),
                ),
            ],
            options={
                "ordering": ["number"],
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="SecretScan",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("syntax", models.CharField(max_length=20)),
                ("version", models.PositiveIntegerField()),
                ("places", models.JSONField()),
                (
                    "blob",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="scans",
                        to="runs.blob",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ServedRequest",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("agent", models.TextField()),
                ("session", models.CharField(max_length=200)),
                (
                    "run",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="served_request",
                        to="runs.run",
                    ),
                ),
            ],
            options={
                "db_table": "runs_turn",
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Sighting",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("is_shared", models.BooleanField(default=False)),
                ("path", models.TextField(blank=True)),
                ("line", models.PositiveIntegerField(default=0)),
                ("is_gone", models.BooleanField(default=False)),
                ("likely_line", models.PositiveIntegerField(default=0)),
                ("in_baseline", models.BooleanField(default=False)),
                (
                    "change",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("new", "New"),
                            ("unchanged", "Unchanged"),
                            ("regressed", "Regressed"),
                            ("fixed", "Fixed"),
                            ("not_seen_again", "Not seen again"),
                            ("changed", "Changed, not rechecked"),
                        ],
                        max_length=20,
                    ),
                ),
                (
                    "case",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="sightings",
                        to="runs.case",
                    ),
                ),
                (
                    "finding",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="sightings",
                        to="runs.finding",
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="sightings",
                        to="runs.run",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Snapshot",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("digest", models.CharField(blank=True, db_index=True, max_length=64)),
                ("is_pruned", models.BooleanField(default=False)),
                ("commit", models.CharField(blank=True, max_length=64)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "source",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="snapshots",
                        to="runs.source",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="run",
            name="snapshot",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="runs",
                to="runs.snapshot",
            ),
        ),
        migrations.CreateModel(
            name="File",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("path", models.TextField()),
                ("lines", models.PositiveIntegerField()),
                (
                    "blob",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="files",
                        to="runs.blob",
                    ),
                ),
                (
                    "snapshot",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="files",
                        to="runs.snapshot",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="StoredBrief",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=64, unique=True)),
                ("toml", models.TextField()),
                ("revision", models.UUIDField(default=uuid.uuid4)),
                ("saved_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "saved_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="ToolCall",
            fields=[
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                ("number", models.PositiveIntegerField()),
                ("turn", models.PositiveIntegerField()),
                ("name", models.TextField()),
                ("arguments", models.TextField(blank=True)),
                ("state", models.CharField(max_length=10)),
                ("result", models.TextField(blank=True)),
                ("spans", models.JSONField(default=list)),
                ("started_at", models.DateTimeField()),
                ("finished_at", models.DateTimeField(null=True)),
                (
                    "agent",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="tool_calls",
                        to="runs.agent",
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="%(class)ss",
                        to="runs.run",
                    ),
                ),
            ],
            options={
                "ordering": ["number"],
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Question",
            fields=[
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                ("number", models.PositiveIntegerField()),
                ("tool", models.TextField(blank=True)),
                ("text", models.TextField()),
                ("asked_at", models.DateTimeField()),
                ("is_answered", models.BooleanField(default=False)),
                ("is_approved", models.BooleanField(default=False)),
                ("answer", models.TextField(blank=True)),
                ("answered_by", models.TextField(blank=True)),
                (
                    "agent",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="questions",
                        to="runs.agent",
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="%(class)ss",
                        to="runs.run",
                    ),
                ),
                (
                    "tool_call",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="questions",
                        to="runs.toolcall",
                    ),
                ),
            ],
            options={
                "ordering": ["number"],
                "abstract": False,
            },
        ),
        migrations.AddField(
            model_name="agent",
            name="tool_call",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="agents",
                to="runs.toolcall",
            ),
        ),
        migrations.CreateModel(
            name="Upload",
            fields=[
                ("id", models.UUIDField(default=uuid.uuid4, primary_key=True, serialize=False)),
                ("name", models.TextField()),
                ("encrypted_alerts", models.TextField()),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                (
                    "user",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Verdict",
            fields=[
                ("id", models.UUIDField(primary_key=True, serialize=False)),
                ("number", models.PositiveIntegerField()),
                ("is_real", models.BooleanField()),
                ("confidence", models.FloatField()),
                ("severity", models.CharField(blank=True, max_length=10)),
                ("tier", models.TextField(blank=True)),
                ("trace", models.JSONField(default=list)),
                ("reasoning", models.TextField()),
                ("files", models.JSONField(default=list)),
                ("is_decided", models.BooleanField(default=True)),
                ("is_stale", models.BooleanField(default=False)),
                (
                    "agent",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="verdicts",
                        to="runs.agent",
                    ),
                ),
                (
                    "finding",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="verdicts",
                        to="runs.finding",
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="%(class)ss",
                        to="runs.run",
                    ),
                ),
            ],
            options={
                "ordering": ["number"],
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Watch",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("agent", models.CharField(blank=True, max_length=36)),
                ("until", models.DateTimeField()),
                (
                    "run",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="runs.run",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="BlobIndex",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("language", models.CharField(max_length=20)),
                ("version", models.PositiveIntegerField()),
                ("data", models.BinaryField()),
                (
                    "blob",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="indexes",
                        to="runs.blob",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        fields=("blob", "language", "version"), name="one_index_a_blob"
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="Announcement",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("occasion", models.CharField(max_length=40)),
                (
                    "case",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="announcements",
                        to="runs.case",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("case", "occasion"), name="announced_once")
                ],
            },
        ),
        migrations.CreateModel(
            name="Review",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveIntegerField()),
                ("head", models.CharField(max_length=64)),
                ("title", models.TextField()),
                ("author", models.TextField()),
                ("base_branch", models.TextField()),
                ("web_url", models.TextField()),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("waiting", "Waiting"),
                            ("declined", "Declined"),
                            ("approved", "Approved"),
                            ("started", "Started"),
                            ("superseded", "Superseded"),
                        ],
                        max_length=12,
                    ),
                ),
                ("created_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("failure", models.TextField(blank=True)),
                ("stamp", models.CharField(blank=True, max_length=64)),
                ("told", models.CharField(blank=True, max_length=64)),
                ("commented", models.JSONField(blank=True, default=list)),
                (
                    "decided_by",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "run",
                    models.OneToOneField(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="review",
                        to="runs.run",
                    ),
                ),
                (
                    "repository",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="reviews",
                        to="runs.hostedrepository",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Schedule",
            fields=[
                (
                    "source",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="schedule",
                        serialize=False,
                        to="runs.source",
                    ),
                ),
                ("cron", models.CharField(max_length=200)),
                ("time_zone", models.CharField(default="UTC", max_length=64)),
                ("next_at", models.DateTimeField(db_index=True)),
                ("failure", models.TextField(blank=True)),
                ("waits_for", models.TextField(blank=True)),
                ("skipped_at", models.DateTimeField(blank=True, null=True)),
                ("run_status", models.CharField(blank=True, max_length=10)),
                ("survey", models.JSONField(blank=True, default=dict)),
                ("surveyed_at", models.DateTimeField(blank=True, null=True)),
                (
                    "run",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="runs.run",
                    ),
                ),
                (
                    "user",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="CatalogEntry",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "kind",
                    models.CharField(choices=[("type", "type"), ("team", "team")], max_length=4),
                ),
                ("name", models.CharField(max_length=64)),
                ("fields", models.JSONField(default=dict)),
                ("is_hidden", models.BooleanField(default=False)),
                ("encrypted_token", models.TextField(blank=True)),
                ("token_url", models.TextField(blank=True)),
                ("revision", models.UUIDField(default=uuid.uuid4)),
                (
                    "source",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="runs.source",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "catalog entries",
                "constraints": [
                    models.UniqueConstraint(
                        fields=("kind", "name", "source"), name="one_local_entry"
                    ),
                    models.UniqueConstraint(
                        condition=models.Q(("source", None)),
                        fields=("kind", "name"),
                        name="one_global_entry",
                    ),
                ],
            },
        ),
        migrations.AddConstraint(
            model_name="case",
            constraint=models.UniqueConstraint(
                fields=("source", "brief", "fingerprint"), name="one_case_a_fingerprint"
            ),
        ),
        migrations.AddConstraint(
            model_name="finding",
            constraint=models.UniqueConstraint(fields=("run", "key"), name="one_finding_a_key"),
        ),
        migrations.AddConstraint(
            model_name="event",
            constraint=models.UniqueConstraint(fields=("run", "seq"), name="one_event_a_seq"),
        ),
        migrations.AddConstraint(
            model_name="call",
            constraint=models.UniqueConstraint(
                fields=("agent", "turn", "attempt"), name="one_call_an_attempt"
            ),
        ),
        migrations.AddConstraint(
            model_name="memberedit",
            constraint=models.UniqueConstraint(
                fields=("kind", "name", "source"), name="one_local_edit"
            ),
        ),
        migrations.AddConstraint(
            model_name="memberedit",
            constraint=models.UniqueConstraint(
                condition=models.Q(("source", None)),
                fields=("kind", "name"),
                name="one_global_edit",
            ),
        ),
        migrations.AddConstraint(
            model_name="memory",
            constraint=models.UniqueConstraint(fields=("team", "source"), name="one_memory_a_team"),
        ),
        migrations.AddConstraint(
            model_name="monthlyspend",
            constraint=models.UniqueConstraint(fields=("run", "month"), name="one_spend_a_month"),
        ),
        migrations.AddConstraint(
            model_name="providermodel",
            constraint=models.UniqueConstraint(
                fields=("provider", "name", "service_tier"), name="one_override_per_model_and_tier"
            ),
        ),
        migrations.AddConstraint(
            model_name="secretscan",
            constraint=models.UniqueConstraint(
                fields=("blob", "syntax", "version"), name="one_scan_a_blob"
            ),
        ),
        migrations.AddIndex(
            model_name="servedrequest",
            index=models.Index(fields=["agent", "session"], name="runs_turn_agent_4f0820_idx"),
        ),
        migrations.AddConstraint(
            model_name="sighting",
            constraint=models.UniqueConstraint(fields=("run", "case"), name="one_sighting_a_run"),
        ),
        migrations.AddConstraint(
            model_name="file",
            constraint=models.UniqueConstraint(fields=("snapshot", "path"), name="one_file_a_path"),
        ),
        migrations.AddConstraint(
            model_name="agent",
            constraint=models.UniqueConstraint(fields=("run", "key"), name="one_agent_a_key"),
        ),
        migrations.AddConstraint(
            model_name="watch",
            constraint=models.UniqueConstraint(fields=("run", "agent"), name="one_watch_an_agent"),
        ),
        migrations.AddConstraint(
            model_name="review",
            constraint=models.UniqueConstraint(
                fields=("repository", "number", "head"), name="one_review_a_head"
            ),
        ),
    ]
