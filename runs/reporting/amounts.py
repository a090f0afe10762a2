"""Figures as people read them."""

import math
from decimal import Decimal


def money(dollars: Decimal | float | None) -> str:
    """An unknown price is never shown as free, and neither is a small one."""
    if dollars is None:
        return "unknown"
    if 0 < dollars < 0.0001:
        return "<$0.0001"
    return f"${dollars:.4f}" if 0 < dollars < 0.1 else f"${dollars:,.2f}"


def compact(count: float) -> str:
    """950, 1.2k, 48k, 3.4M."""
    for unit, size in (("B", 10**9), ("M", 10**6), ("k", 10**3)):
        if count >= size * 0.9995:
            scaled = count / size
            return f"{scaled:.1f}{unit}" if scaled < 9.95 else f"{scaled:.0f}{unit}"
    return f"{count:.0f}"


def duration(seconds: float) -> str:
    if seconds < 9.95:
        return f"{seconds:.1f}s"
    minutes, seconds = divmod(round(seconds), 60)
    hours, minutes = divmod(minutes, 60)
    if hours:
        return f"{hours}h {minutes:02}m"
    return f"{minutes}m {seconds:02}s" if minutes else f"{seconds}s"


def percent(part: float, whole: float) -> str:
    """Rounded down, so that only the whole is 100%."""
    return f"{math.floor(100 * part / whole) if whole else 0}%"
