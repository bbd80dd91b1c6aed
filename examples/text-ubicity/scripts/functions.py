"""The functions of com.example.text. Each takes its arguments as one list."""

import re
from typing import Any


def slug(arguments: list[str]) -> str:
    (text,) = arguments
    words = re.findall(r"[A-Za-z0-9]+", text)
    if not words:
        raise ValueError("the text has no letter or digit")
    return "-".join(words).lower()


def clamp(arguments: list[Any]) -> Any:
    value, (least, most) = arguments
    if least > most:
        raise ValueError("the range's ends are out of order")
    return max(least, min(value, most))
