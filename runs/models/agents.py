"""The tables of `runs.engine.agent.records`."""

from django.db import models

from runs.models.runs import Recorded


class Agent(Recorded):
    key = models.TextField()
    role = models.CharField(max_length=20)
    name = models.TextField()
    spec = models.JSONField()
    parent = models.ForeignKey("self", models.CASCADE, null=True, related_name="children")
    supersedes = models.ForeignKey("self", models.CASCADE, null=True, related_name="successors")
    tool_call = models.ForeignKey("ToolCall", models.CASCADE, null=True, related_name="agents")
    finding = models.ForeignKey("Finding", models.CASCADE, null=True, related_name="verifiers")
    wave = models.PositiveIntegerField(default=0)
    pass_number = models.PositiveIntegerField(default=1)
    retry = models.PositiveIntegerField(default=0)
    sweep = models.BooleanField(default=False)
    state = models.CharField(max_length=10)
    answer = models.TextField(blank=True)
    note = models.TextField(blank=True)
    leads = models.JSONField(default=dict)
    reported_usage = models.JSONField(default=dict)
    remote_patch = models.TextField(blank=True, default="")
    remote_run = models.PositiveIntegerField(null=True)
    created_at = models.DateTimeField()
    finished_at = models.DateTimeField(null=True)

    class Meta(Recorded.Meta):
        constraints = [models.UniqueConstraint(fields=["run", "key"], name="one_agent_a_key")]

    def __str__(self) -> str:
        return self.name


class Call(Recorded):
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="calls", db_index=False)
    turn = models.PositiveIntegerField()
    attempt = models.PositiveIntegerField()
    model = models.TextField()
    remark = models.TextField(blank=True)
    state = models.CharField(max_length=10)
    reserved_tokens = models.PositiveBigIntegerField(default=0)
    reserved_cost = models.DecimalField(max_digits=20, decimal_places=10, default=0)
    output_limit = models.PositiveBigIntegerField(default=0)
    remote_id = models.TextField(blank=True)
    error = models.TextField(blank=True)
    input_tokens = models.PositiveBigIntegerField(default=0)
    output_tokens = models.PositiveBigIntegerField(default=0)
    cached_tokens = models.PositiveBigIntegerField(default=0)
    reasoning_tokens = models.PositiveBigIntegerField(default=0)
    cost = models.DecimalField(max_digits=20, decimal_places=10, null=True)
    started_at = models.DateTimeField()
    finished_at = models.DateTimeField(null=True)
    reply = models.JSONField(null=True)

    class Meta(Recorded.Meta):
        constraints = [
            models.UniqueConstraint(fields=["agent", "turn", "attempt"], name="one_call_an_attempt")
        ]

    def __str__(self) -> str:
        return f"Turn {self.turn}, attempt {self.attempt}"


class ToolCall(Recorded):
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="tool_calls")
    turn = models.PositiveIntegerField()
    name = models.TextField()
    arguments = models.TextField(blank=True)
    state = models.CharField(max_length=10)
    result = models.TextField(blank=True)
    spans = models.JSONField(default=list)
    started_at = models.DateTimeField()
    finished_at = models.DateTimeField(null=True)

    def __str__(self) -> str:
        return self.name
