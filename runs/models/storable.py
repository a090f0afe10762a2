import math
from typing import Any


def storable(value: Any) -> Any:
    """A model can write a NUL or a NaN, which PostgreSQL's text and JSON cannot hold."""
    if isinstance(value, str):
        return value.replace("\0", "\N{REPLACEMENT CHARACTER}")
    if isinstance(value, dict):
        return {storable(name): storable(part) for name, part in value.items()}
    if isinstance(value, list):
        return [storable(part) for part in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
