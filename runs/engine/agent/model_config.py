from decimal import Decimal

from pydantic import BaseModel

from runs.engine.llm.endpoints import Endpoint
from runs.engine.llm.messages import Usage
from runs.engine.llm.prices import Price

MAIN = "main"
AccountKey = tuple[str, str, str]


class ModelConfig(BaseModel):
    """A model as one run uses it, frozen at launch. It names its key and never holds it."""

    model: str
    endpoint: Endpoint
    # "env:VARIABLE", "provider:<id>", or empty when no key is needed.
    credential: str = ""
    # Tells the key from another in the same variable, which may be for another service.
    key_digest: str = ""
    price: Price | None = None
    # With flex: what a reply costs if the provider serves it in real time after all.
    realtime_price: Price | None = None
    window: int
    # The provider's fixed limit on calls at once, for all the runs in a process together.
    max_concurrent: int | None = None

    @property
    def account(self) -> AccountKey:
        """The same for all the runs that send to one endpoint with one key."""
        return self.endpoint.base_url, self.credential, self.key_digest

    def cost(self, usage: Usage, served_tier: str = "") -> Decimal | None:
        fell_back = self.realtime_price and served_tier not in ("", "flex")
        price = self.realtime_price if fell_back else self.price
        return price.cost(usage) if price else None

    def cost_ceiling(self, input_tokens: int, output_tokens: int) -> Decimal:
        prices = [price for price in (self.price, self.realtime_price) if price]
        return max((p.ceiling(input_tokens, output_tokens) for p in prices), default=Decimal(0))
