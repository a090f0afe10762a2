"""Agents that are served by processes of their own."""

from django.core.validators import RegexValidator
from django.db import models

from runs.models.runs import Run
from runs.models.secrets import decrypt


class FleetMember(models.Model):
    # It names a process, a log file and a systemd unit too.
    name = models.CharField(
        max_length=40,
        unique=True,
        validators=[RegexValidator(r"^[a-z][a-z0-9-]*\Z", "Use a to z, digits and hyphens.")],
    )
    # The options of each of its turns: type, folder, model and caps.
    options = models.JSONField()
    port = models.PositiveIntegerField(unique=True)
    encrypted_token = models.TextField()

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    @property
    def token(self) -> str:
        return decrypt(self.encrypted_token)


class ServedRequest(models.Model):
    """One exchange with a served agent."""

    # The agent's type and folder, which is what a restarted process has in common with the last.
    agent = models.TextField()
    session = models.CharField(max_length=200)
    run = models.OneToOneField(Run, models.CASCADE, related_name="served_request")

    class Meta:
        ordering = ["id"]
        db_table = "runs_turn"
        indexes = [models.Index(fields=["agent", "session"])]

    def __str__(self) -> str:
        return self.session
