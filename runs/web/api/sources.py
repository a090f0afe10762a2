"""Saved sources."""

from functools import partial
from typing import Annotated, Any

from django.db import transaction
from django.db.models import QuerySet
from ninja import Router, Schema, Status
from ninja.pagination import paginate
from pydantic import ConfigDict, Field, create_model

from runs.accounts.access import set_access
from runs.errors import Forbidden, InputError
from runs.models import Source, User
from runs.options import Line, Prose
from runs.planning.repeating import SOURCE_OPTIONS
from runs.watching import schedules
from runs.watching.sources import add_source, change_source, settings_of
from runs.web.api.schemas import PROBLEMS, Cap, Id, Paging, optional_option
from runs.web.loaders import get_source
from runs.web.views.access import Request

router = Router()
Names = Annotated[list[Line], Field(max_length=1000)]


class _Change(Schema):
    """Only the fields that are sent are changed. Null puts a setting back to its default."""

    model_config = ConfigDict(extra="forbid")

    notes: Prose | None = None
    schedule: Line | None = Field(None, description="daily, weekly, a cron line, or empty.")
    time_zone: Line | None = Field(None, description="The schedule's, such as Europe/Paris.")
    monthly_budget: Cap | None = Field(None, description="Only an admin may set it.")
    restricted: bool | None = Field(None, description="Only an admin may set it.")
    users: Names | None = Field(None, description="Who sees it while it is restricted, by name.")
    groups: Names | None = None


OPTION_FIELDS: dict[str, Any] = {name: optional_option(name) for name in SOURCE_OPTIONS}
SourceChange: Any = create_model("SourceChange", __base__=_Change, **OPTION_FIELDS)


class _Described(Schema):
    id: int
    identity: str
    name: str
    notes: str
    schedule: str
    time_zone: str
    monthly_budget: float | None
    restricted: bool
    users: list[str] | None = Field(description="Null unless you are an admin.")
    groups: list[str] | None = Field(description="Null unless you are an admin.")


SHOWN_OPTIONS: dict[str, Any] = OPTION_FIELDS | {"budget": (float | None, None)}
SourceOut: Any = create_model("SourceOut", __base__=_Described, **SHOWN_OPTIONS)


class DescribedPaging(Paging):
    def paginate_queryset(self, *args: Any, **kwargs: Any) -> Any:
        page = super().paginate_queryset(*args, **kwargs)
        user = kwargs["request"].user
        return page | {"items": [_described(source, user) for source in page["items"]]}


@router.get("/sources", response={200: list[SourceOut], **PROBLEMS})
@paginate(DescribedPaging)
def list_sources(request: Request) -> QuerySet[Source]:
    sources = Source.objects.visible_to(request.user).order_by("pk")
    return sources.select_related("schedule").prefetch_related("users", "groups")


@router.post("/sources", response={201: SourceOut, **PROBLEMS})
def create_source(request: Request, given: SourceChange) -> Status[dict[str, Any]]:
    """By `path` or `repo`. Nothing is stored unless every field is accepted."""
    values = given.model_dump(exclude_unset=True)
    rest = partial(_set_the_rest, user=request.user, values=values)
    source = add_source(request.user, _options_in(values), values.get("notes") or "", also=rest)
    return Status(201, _described(Source.objects.get(pk=source.pk), request.user))


@router.get("/sources/{int:source_id}", response={200: SourceOut, **PROBLEMS})
def read_source(request: Request, source_id: Id) -> dict[str, Any]:
    return _described(get_source(request, source_id), request.user)


@router.patch("/sources/{int:source_id}", response={200: SourceOut, **PROBLEMS})
def update_source(request: Request, source_id: Id, given: SourceChange) -> dict[str, Any]:
    source, values = get_source(request, source_id), given.model_dump(exclude_unset=True)
    notes = (values["notes"] or "") if "notes" in values else None
    rest = partial(_set_the_rest, user=request.user, values=values)
    if (options := _options_in(values)) or notes is not None:
        change_source(source, request.user, options, notes, also=rest)
    else:
        rest(source)
    return _described(Source.objects.get(pk=source.pk), request.user)


def _options_in(values: dict[str, Any]) -> dict[str, Any]:
    return {name: values[name] for name in SOURCE_OPTIONS if name in values}


@transaction.atomic
def _set_the_rest(source: Source, user: User, values: dict[str, Any]) -> None:
    set_access(
        source, user, **{name: values.get(name) for name in ("restricted", "users", "groups")}
    )
    if "monthly_budget" in values:
        if not user.is_admin:
            raise Forbidden("Only an admin may change a monthly cap.", "monthly_budget")
        source.monthly_budget = values["monthly_budget"]
        source.save(update_fields=["monthly_budget"])
    if values.keys() & {"schedule", "time_zone"}:
        wanted = _schedule_of(source) | values
        if not wanted["schedule"] and "schedule" not in values:
            raise InputError("A time zone belongs to a schedule. Give one too.", "time_zone")
        schedules.set_schedule(source, user, wanted["schedule"] or "", wanted["time_zone"] or "UTC")


def _schedule_of(source: Source) -> dict[str, str]:
    if schedule := getattr(source, "schedule", None):
        return {"schedule": schedules.as_text(schedule), "time_zone": schedule.time_zone}
    return {"schedule": "", "time_zone": "UTC"}


def _described(source: Source, reader: User) -> dict[str, Any]:
    plain = ("id", "identity", "name", "notes", "monthly_budget", "restricted")
    return {
        **{name: getattr(source, name) for name in plain},
        **settings_of(source),
        **_schedule_of(source),
        "users": [user.username for user in source.users.all()] if reader.is_admin else None,
        "groups": [group.name for group in source.groups.all()] if reader.is_admin else None,
    }
