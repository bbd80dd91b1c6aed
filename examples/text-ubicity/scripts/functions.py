"""The functions of com.example.text."""

import re


def slug(text: str) -> str:
    return "-".join(re.findall(r"[a-z0-9]+", text.lower()))


def clamp(value: float, bounds: list[float]) -> float:
    least, most = bounds
    return max(least, min(value, most))
