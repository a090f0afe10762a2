"""What a run learns about a model: its fields, its window, its output limit and its streams.

Each quirk is stored with the run's progress, so a resume does not pay to learn it again.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from runs.engine.agent.ledger import Ledger
from runs.engine.agent.limiter import Cause, Limiter
from runs.engine.agent.model_config import ModelConfig
from runs.engine.agent.output_limit import OutputRange, next_lower, output_range
from runs.engine.agent.sizing import tokens_in
from runs.engine.llm.error_classification import CAP_NOT_HELD, WITHOUT_FLEX
from runs.engine.llm.errors import BadRequest, FieldRefused, OutputLimit, Overflow
from runs.engine.llm.messages import Message, ModelRequest

SMALLEST_WINDOW = 1500


@dataclass
class ModelQuirks:
    ledger: Ledger
    # Some quirks mean that the run cannot go on with this model.
    limiter: Limiter

    def adjustments(self, model: str) -> dict[str, str | None]:
        return dict(self.ledger.progress.adjustments.get(model, {}))

    def window(self, config: ModelConfig) -> int:
        return min(config.window, self.ledger.progress.windows.get(config.model, config.window))

    def output_range(
        self, config: ModelConfig, given: int | None, prompt_bytes: int, if_raised: bool
    ) -> OutputRange:
        progress = self.ledger.progress
        return output_range(
            given,
            self.window(config),
            prompt_bytes,
            progress.output_maxima.get(config.model),
            is_raised=if_raised or config.model in progress.raised_outputs,
        )

    def adjust(self, request: ModelRequest, refusal: FieldRefused) -> None:
        name, tried = refusal.field, request.adjustments
        if name in tried and tried[name] is None:
            raise BadRequest(message=str(refusal))
        # A field is renamed once. If the new name is refused too, it is dropped.
        new_name = None if name in tried.values() else refusal.rename_to
        if new_name is None and refusal.limits_output and self.limiter.budget.is_capped:
            self.limiter.stop(Cause.PROVIDER, f"{refusal} {CAP_NOT_HELD}")
        if name == "service_tier" and request.service_tier == "flex":
            self.limiter.stop(Cause.PROVIDER, f"{refusal} {WITHOUT_FLEX}")
        original = next((old for old, new in tried.items() if new == name), name)
        self.ledger.progress.adjustments.setdefault(request.model, {})[original] = new_name
        remedy = f"is sent as `{new_name}`" if new_name else "is left out"
        self._keep(f"{request.model} refused the field `{name}`, so it {remedy}.")

    def stop_streaming(self, model: str) -> None:
        self.ledger.progress.adjustments.setdefault(model, {})["stream"] = None
        self._keep(f"{model} gave no usage in a stream, so its replies are not streamed.")

    def learn_window(
        self, config: ModelConfig, messages: Sequence[Message], overflow: Overflow
    ) -> None:
        model = config.model
        # A provider that does not name its window has still shown that this prompt is over it.
        window = overflow.window or tokens_in(messages)
        if window < SMALLEST_WINDOW:
            self.limiter.stop(Cause.PROVIDER, f"{overflow} {model} needs a larger context window.")
        if window < self.window(config):
            self.ledger.progress.windows[model] = window
            self._keep(f"A prompt was too long for {model}, so it is given less at a time.")

    def learn_maximum(self, request: ModelRequest, refusal: OutputLimit) -> None:
        model, maxima = request.model, self.ledger.progress.output_maxima
        if (lower := next_lower(request.max_output_tokens, refusal.limit)) is None:
            self.limiter.stop(Cause.PROVIDER, str(refusal))
        maxima[model] = min(lower, maxima.get(model, lower))
        self._keep(f"{model} refused the output limit as too high, so it was lowered.")

    def raise_output(self, model: str) -> None:
        if model not in self.ledger.progress.raised_outputs:
            self.ledger.progress.raised_outputs.append(model)
            self._keep(f"{model} was cut off while thinking, so its output limit was raised.")

    def _keep(self, notice: str) -> None:
        self.ledger.save(self.ledger.progress)
        self.ledger.notice(notice)
