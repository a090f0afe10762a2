"""Every option of a run, declared once for the command, the launcher and the API."""

import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass
from decimal import Decimal
from enum import StrEnum
from typing import Annotated, Any, Literal, NamedTuple, Self

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    ValidationError,
    model_validator,
)

from runs.errors import InputError
from runs.remotes import without_credentials
from runs.validation import ONE_LINE, TEXT, in_plain_words

OFFLINE = "offline"
# What --findings is, where it names no file.
UPLOAD = re.compile(r"upload:([0-9a-f]{32})")

Severity = Literal["critical", "high", "medium", "low", "info"]
Grant = Literal["advisories", "web", "bash"]
Kind = Literal["swarm", "team", "agent"]
Takeable = Literal[
    "translations",
    "pictures",
    "stylesheets",
    "libraries",
    "word-lists",
    "data",
    "licences",
    "notebook-outputs",
    "vendored",
    "generated",
    "minified",
    "lock-files",
]


class KindOfRun(NamedTuple):
    # Each layer keeps what is particular to a pipeline in one table under this name.
    pipeline: Literal["swarm", "team"]
    # The option that names its work, and how a title joins that to its source.
    named_by: str
    preposition: str


KINDS: dict[str, KindOfRun] = {
    "swarm": KindOfRun("swarm", "brief", "of"),
    "team": KindOfRun("team", "team", "on"),
    "agent": KindOfRun("team", "agent", "on"),
}


Seconds = Annotated[float, Field(gt=0, le=86_400)]
Api = Literal["responses", "chat", "messages"]


class Group(StrEnum):
    WORK = "Work"
    SOURCE = "Source"
    SCOPE = "Scope"
    MODEL = "Model"
    MONEY = "Money"
    SWARM = "Swarm"
    TEAM = "Team"
    PRIVACY = "Privacy"
    TOOLS = "Tools"
    LIMITS = "Limits"
    # Only the terminal offers these.
    OUTPUT = "Output"


@dataclass(frozen=True)
class Option:
    group: Group
    help: str
    # It names a URL, a file on the host or an unsafe mode, so members may not set it.
    admin: bool = False
    # Spellings beside --the-field-name.
    aliases: tuple[str, ...] = ()


def _without_dollar_sign(value: object) -> object:
    return value.strip().removeprefix("$").strip() if isinstance(value, str) else value


Dollars = Annotated[Decimal, Field(ge=0, le=1_000_000), BeforeValidator(_without_dollar_sign)]
Count = Annotated[int, Field(ge=1, le=10**12)]
Line = Annotated[str, StringConstraints(max_length=2000, pattern=ONE_LINE)]
Prose = Annotated[str, StringConstraints(max_length=20_000, pattern=TEXT)]


class RunOptions(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, str_strip_whitespace=True)

    brief: Annotated[
        Line, Option(Group.WORK, "What the swarm is for: a brief's name, or its TOML file.")
    ] = "audit"
    focus: Annotated[
        Prose,
        Option(
            Group.WORK,
            "Your own concerns, or the goal or question that the brief asks for.",
            aliases=("--goal", "--question"),
        ),
    ] = ""
    team: Annotated[Line, Option(Group.WORK, "A team to run, in place of a swarm.")] = ""
    agent: Annotated[Line, Option(Group.WORK, "One agent type to run, in place of a swarm.")] = ""
    task: Annotated[Prose, Option(Group.WORK, "What the team or the agent is to do.")] = ""

    path: Annotated[Line, Option(Group.SOURCE, "A folder to read.")] = ""
    repo: Annotated[Line, Option(Group.SOURCE, "A repository: owner/name or any git URL.")] = ""
    ref: Annotated[Line, Option(Group.SOURCE, "The repository's branch, tag or commit.")] = ""
    url: Annotated[
        list[Line],
        Field(max_length=100),
        Option(Group.SOURCE, "A public web page to read, in place of a repository.", admin=True),
    ] = []
    empty: Annotated[bool, Option(Group.SOURCE, "Start from an empty workspace.")] = False

    include: Annotated[
        list[Line],
        Option(
            Group.SCOPE,
            "Read only what matches this gitignore pattern. A file that it names is always read.",
        ),
    ] = []
    exclude: Annotated[
        list[Line], Option(Group.SCOPE, "Leave out what matches this gitignore pattern.")
    ] = []
    tests: Annotated[bool, Option(Group.SCOPE, "Read the tests too.")] = False
    take: Annotated[list[Takeable], Option(Group.SCOPE, "Read this kind of file too.")] = []
    max_files: Annotated[Count | None, Option(Group.SCOPE, "Read at most this many files.")] = None
    incremental: Annotated[
        bool, Option(Group.SCOPE, "Read only what changed, and keep the last run's other findings.")
    ] = False
    diff: Annotated[
        Line, Option(Group.SCOPE, "Review what changed since the merge base with this ref.")
    ] = ""

    recheck: Annotated[
        list[Annotated[int, Field(ge=1, lt=2**31)]],
        Field(max_length=1000),
        Option(Group.SCOPE, "Read nothing: ask a verifier whether this case is still there."),
    ] = []
    findings: Annotated[
        Line, Option(Group.SCOPE, "Read nothing: verify the results in this scanner's SARIF file.")
    ] = ""

    provider: Annotated[
        Line,
        Option(
            Group.MODEL,
            "A stored provider, a preset (doubleword, openai, openrouter, moonshot, ollama, ...) "
            "or offline.",
        ),
    ] = ""
    base_url: Annotated[
        Line,
        Option(
            Group.MODEL, "An endpoint's URL. Its key is read from SWARMWEB_API_KEY.", admin=True
        ),
    ] = ""
    api: Annotated[
        Api | None,
        Option(Group.MODEL, "The wire format, if not the provider's usual one."),
    ] = None
    model: Annotated[
        Line, Option(Group.MODEL, "The model, if not the provider's default.", aliases=("-m",))
    ] = ""
    worker_model: Annotated[Line, Option(Group.MODEL, "Another model for the workers.")] = ""
    verifier_model: Annotated[Line, Option(Group.MODEL, "Another model for the verifiers.")] = ""
    reasoning_effort: Annotated[
        Literal["none", "minimal", "low", "medium", "high", "xhigh", "max"] | None,
        Option(Group.MODEL, "How hard the model thinks."),
    ] = None
    temperature: Annotated[
        Annotated[float, Field(ge=0, le=2)] | None,
        Option(Group.MODEL, "The sampling temperature. It is sent only when you set it."),
    ] = None
    context_window: Annotated[
        Annotated[Count, Field(ge=2048)] | None,
        Option(Group.MODEL, "The model's window in tokens. 128,000 is assumed if it is unknown."),
    ] = None
    service_tier: Annotated[
        Literal["default", "flex", "priority"] | None,
        Option(Group.MODEL, "The provider's service tier. Flex is slower and cheaper."),
    ] = None
    background: Annotated[
        bool | None, Option(Group.MODEL, "Submit each call, then poll for it. On for flex.")
    ] = None

    budget: Annotated[Dollars | None, Option(Group.MONEY, "A hard cap, in dollars.")] = None
    max_tokens: Annotated[
        Count | None, Option(Group.MONEY, "A hard cap on input and output tokens together.")
    ] = None
    input_price: Annotated[
        Dollars | None, Option(Group.MONEY, "Dollars per million input tokens.", admin=True)
    ] = None
    output_price: Annotated[
        Dollars | None, Option(Group.MONEY, "Dollars per million output tokens.", admin=True)
    ] = None
    cached_price: Annotated[
        Dollars | None, Option(Group.MONEY, "Dollars per million cached tokens.", admin=True)
    ] = None

    interface: Annotated[
        Literal["kimi", "structured"],
        Option(Group.SWARM, "How the orchestrator plans: with personas and tasks, or by folder."),
    ] = "kimi"
    solo: Annotated[
        bool,
        Option(Group.SWARM, "For comparison, have one agent read as much as its window holds."),
    ] = False
    verify: Annotated[bool, Option(Group.SWARM, "Have a verifier try to refute each finding.")] = (
        True
    )
    verify_votes: Annotated[
        Count,
        Field(le=9),
        Option(Group.SWARM, "How many verifiers judge each finding. The majority decides."),
    ] = 1
    passes: Annotated[
        Count,
        Field(le=10),
        Option(Group.SWARM, "How many times to read the code, divided differently each time."),
    ] = 1

    unattended: Annotated[
        bool, Option(Group.TEAM, "Never wait for a person: deny whatever would ask one.")
    ] = False
    temporary_types: Annotated[
        bool, Option(Group.TEAM, "Let agents invent types during the run, and delegate to them.")
    ] = False
    unsafe_commands: Annotated[
        bool,
        Option(
            Group.TEAM,
            "Where there is no sandbox, run the model's commands directly on the host.",
            admin=True,
        ),
    ] = False

    never_send: Annotated[
        list[Line],
        Option(
            Group.PRIVACY, "Keep what matches this gitignore pattern from every prompt and tool."
        ),
    ] = []
    send_secrets: Annotated[
        bool, Option(Group.PRIVACY, "Send secrets as they are, not as placeholders.", admin=True)
    ] = False

    allow: Annotated[
        list[Grant],
        Option(
            Group.TOOLS,
            "Turn on tools that can carry code off this machine, or a team's commands (bash).",
        ),
    ] = []

    max_concurrent: Annotated[
        Count, Field(le=1024), Option(Group.LIMITS, "The most model calls in flight at once.")
    ] = 16
    max_agents: Annotated[
        Count | None,
        Option(Group.LIMITS, "The most workers in a run. What they miss is reported as unread."),
    ] = None
    max_waves: Annotated[
        Count,
        Field(le=50),
        Option(Group.LIMITS, "How many waves of workers the orchestrator may start."),
    ] = 3
    max_rounds: Annotated[
        Annotated[Count, Field(le=500)] | None,
        Option(
            Group.LIMITS, "The most model calls that one agent may make: 6 in a swarm, else 40."
        ),
    ] = None
    max_output_tokens: Annotated[
        Annotated[Count, Field(ge=16)] | None,
        Option(
            Group.LIMITS,
            "Tokens in one reply, reasoning included: 32,768 where there is room.",
        ),
    ] = None
    slice_tokens: Annotated[
        Count, Field(ge=200), Option(Group.LIMITS, "Source that one worker is given, in tokens.")
    ] = 56_000
    timeout: Annotated[
        Seconds | None, Option(Group.LIMITS, "Seconds to wait for one reply. 1,800 if not set.")
    ] = None
    idle_timeout: Annotated[
        Seconds | None,
        Option(Group.LIMITS, "Seconds that a stream may be silent. 300 if no timeout is set."),
    ] = None

    output: Annotated[
        Line,
        Option(Group.OUTPUT, "The folder for the output files.", admin=True, aliases=("-o",)),
    ] = "results"
    fail_on: Annotated[
        Severity | None,
        Option(Group.OUTPUT, "Exit with status 4 if a finding of this severity or worse remains."),
    ] = None
    baseline: Annotated[
        Line, Option(Group.OUTPUT, "An exported baseline: count only what is new.", admin=True)
    ] = ""

    @model_validator(mode="after")
    def _refuse_contradictions(self) -> Self:
        if self.path and self.repo:
            raise InputError("Give a folder or a repository, not both.", "repo")
        if self.url and (self.path or self.repo or self.diff or self.empty):
            raise InputError("Pages are a source by themselves. Give --url alone.", "url")
        if self.ref and not self.repo:
            raise InputError("--ref needs --repo. A folder is read as it stands.", "ref")
        if self.incremental and self.diff:
            raise InputError("--incremental and --diff each set the scope. Choose one.", "diff")
        if self.recheck and (self.incremental or self.diff):
            raise InputError(
                "--recheck reads nothing. Leave out --incremental and --diff.", "recheck"
            )
        if self.recheck and (self.provider == OFFLINE or not self.verify):
            raise InputError("--recheck needs a verifier. Choose a model, and verify.", "recheck")
        if self.solo and self.passes > 1:
            raise InputError("--solo reads once. Leave out --passes.", "passes")
        if (self.input_price is None) != (self.output_price is None):
            raise InputError("Give both --input-price and --output-price.", "input_price")
        if self.cached_price is not None and self.input_price is None:
            raise InputError("--cached-price needs the other two prices.", "cached_price")
        return self

    @model_validator(mode="after")
    def _keep_findings_apart(self) -> Self:
        if not self.findings:
            return self
        for name in ("incremental", "diff", "recheck", "solo", "passes", "max_files", "url"):
            if name in self.chosen():
                raise InputError(f"--findings reads nothing. Leave out {flag(name)}.", name)
        if self.provider == OFFLINE or not self.verify:
            raise InputError("--findings needs a verifier. Choose a model, and verify.", "findings")
        return self

    @model_validator(mode="after")
    def _keep_to_one_kind(self) -> Self:
        if self.team and self.agent:
            raise InputError("Run a team or one agent, not both.", "agent")
        if stray := [name for name in self.chosen() if name not in options_of(self.kind)]:
            meant_for = "a team or an agent" if self.kind == "swarm" else "a swarm"
            raise InputError(f"{flag(stray[0])} is for {meant_for}. Leave it out.", stray[0])
        if self.kind != "swarm" and not self.task:
            raise InputError(f"Give the {self.kind} a task.", "task")
        if self.empty and (self.path or self.repo):
            raise InputError("An empty workspace has no folder or repository. Choose one.", "empty")
        if "bash" in self.allow and self.kind == "swarm":
            raise InputError("A swarm runs no commands. Leave out --allow bash.", "allow")
        if self.unsafe_commands and "bash" not in self.allow:
            raise InputError("--unsafe-commands needs --allow bash.", "unsafe_commands")
        return self

    @classmethod
    def parse(cls, values: Mapping[str, Any]) -> Self:
        """The options that a person gave, or an InputError about the first one at fault."""
        try:
            return cls.model_validate(values)
        except ValidationError as invalid:
            error = invalid.errors()[0]
            name = str(error["loc"][0])
            raise InputError(f"{flag(name)}: {in_plain_words(error)}.", name) from None

    @property
    def kind(self) -> Kind:
        return "team" if self.team else "agent" if self.agent else "swarm"

    @property
    def reply_seconds(self) -> float:
        return self.timeout or 1800

    @property
    def idle_seconds(self) -> float:
        # Whoever gave a slow server more time meant its silences too.
        return self.idle_timeout or self.timeout or 300

    @property
    def runs_in_background(self) -> bool:
        return self.service_tier == "flex" if self.background is None else self.background

    def chosen(self) -> dict[str, Any]:
        """What differs from the defaults, as JSON."""
        return self.model_dump(mode="json", exclude_defaults=True)

    def shareable(self) -> Self:
        """These options as they may be stored and shown."""
        return self.model_copy(update={"repo": without_credentials(self.repo)})

    def as_command(self) -> str:
        words = ["swarmweb", "run", self.brief]
        if self.kind != "swarm":
            words = ["swarmweb", self.kind, "run", self.team or self.agent, self.task]
        for name, value in self.shareable().chosen().items():
            if name not in ARGUMENTS:
                words += _as_words(name, value)
        return shlex.join(words)


OPTIONS: dict[str, Option] = {
    name: next(note for note in field.metadata if isinstance(note, Option))
    for name, field in RunOptions.model_fields.items()
}
# The commands take these by position.
ARGUMENTS = ("brief", "team", "agent", "task")


def _in_groups(*groups: Group) -> set[str]:
    return {name for name, option in OPTIONS.items() if option.group in groups}


ONLY_FOR_TEAMS = _in_groups(Group.TEAM) | {"team", "agent", "task", "empty"}
ONLY_FOR_SWARMS = _in_groups(Group.SCOPE, Group.SWARM) | {
    *("brief", "focus", "worker_model", "verifier_model"),
    *("max_agents", "max_waves", "slice_tokens", "fail_on", "baseline"),
}


def options_of(kind: Kind) -> list[str]:
    """The names of the options that mean something to this kind of run."""
    others = ONLY_FOR_TEAMS if kind == "swarm" else ONLY_FOR_SWARMS
    return [name for name in OPTIONS if name not in others]


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def _as_words(name: str, value: object) -> list[str]:
    if isinstance(value, bool):
        return [flag(name if value else f"no_{name}")]
    values = value if isinstance(value, list) else [value]
    return [word for item in values for word in (flag(name), str(item))]
