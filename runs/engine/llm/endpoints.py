from pydantic import BaseModel, ConfigDict

from runs.options import Api


class Endpoint(BaseModel):
    """Where a run's requests go. It is stored with the run, so it holds no key."""

    model_config = ConfigDict(frozen=True)

    provider: str
    base_url: str
    api: Api
