from runs.models.accounts import AllowedPlace, SignInAttempt, User, UserRole
from runs.models.agents import Agent, Call, ToolCall
from runs.models.api_tokens import ApiToken
from runs.models.briefs import StoredBrief
from runs.models.cases import Case, CaseLog, Sighting
from runs.models.channels import Announcement, Channel
from runs.models.findings import Finding, Read, Result, Verdict
from runs.models.fleet import FleetMember, ServedRequest
from runs.models.hosts import GitHost, HostedRepository, Review
from runs.models.live import LiveCalls, Watch
from runs.models.notices import Notice
from runs.models.outbox import Delivery
from runs.models.providers import Provider, ProviderModel
from runs.models.publications import Publication
from runs.models.read_shares import ReadShare
from runs.models.runs import Event, Run, Scope
from runs.models.schedules import Schedule
from runs.models.site import SiteSettings
from runs.models.sources import Blob, BlobIndex, File, SecretScan, Snapshot, Source
from runs.models.spending import MonthlySpend
from runs.models.submissions import Submission
from runs.models.teams import CatalogEntry, Edit, MemberEdit, Memory, OpenRemote, Question
from runs.models.uploads import Upload

__all__ = [
    "Agent",
    "AllowedPlace",
    "Announcement",
    "ApiToken",
    "Blob",
    "BlobIndex",
    "Call",
    "Case",
    "CaseLog",
    "CatalogEntry",
    "Channel",
    "Delivery",
    "Edit",
    "Event",
    "File",
    "Finding",
    "FleetMember",
    "GitHost",
    "HostedRepository",
    "LiveCalls",
    "MemberEdit",
    "Memory",
    "MonthlySpend",
    "Notice",
    "OpenRemote",
    "Provider",
    "ProviderModel",
    "Publication",
    "Question",
    "Read",
    "ReadShare",
    "Result",
    "Review",
    "Run",
    "Schedule",
    "Scope",
    "SecretScan",
    "ServedRequest",
    "Sighting",
    "SignInAttempt",
    "SiteSettings",
    "Snapshot",
    "Source",
    "StoredBrief",
    "Submission",
    "ToolCall",
    "Upload",
    "User",
    "UserRole",
    "Verdict",
    "Watch",
]
