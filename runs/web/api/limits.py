"""The site's monthly cap."""

from datetime import date

from ninja import Router, Schema
from pydantic import ConfigDict, Field

from runs.accounts import monthly_caps
from runs.errors import Forbidden
from runs.models import SiteSettings
from runs.web.api.schemas import PROBLEMS, Cap
from runs.web.views.access import Request

router = Router()


class Limits(Schema):
    monthly_budget: float | None
    month: date = Field(description="Its first day, in UTC.")
    spent: float = Field(description="Dollars spent or reserved, by the sources that you see.")


class LimitsChange(Schema):
    model_config = ConfigDict(extra="forbid")

    monthly_budget: Cap | None = None


@router.get("/limits", response={200: Limits, **PROBLEMS})
def read_limits(request: Request) -> dict[str, object]:
    month = monthly_caps.month_of()
    spent = monthly_caps.total(monthly_caps.spending_seen_by(request.user).filter(month=month))
    return {"monthly_budget": SiteSettings.load().monthly_budget, "month": month, "spent": spent}


@router.patch("/limits", response={200: Limits, **PROBLEMS})
def change_limits(request: Request, change: LimitsChange) -> dict[str, object]:
    """A null `monthly_budget` removes the cap."""
    if not request.user.is_admin:
        raise Forbidden("Only an admin may change the monthly cap.")
    if "monthly_budget" in change.model_fields_set:
        monthly_caps.set_site_cap(change.monthly_budget)
    return read_limits(request)
