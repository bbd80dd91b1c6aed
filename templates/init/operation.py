#!/usr/bin/env python3
"""The operation OPERATION. Its outputs go to stdout, so print all else to stderr."""

import json
import os
from typing import Any


def run(inputs: dict[str, Any]) -> dict[str, Any]:
    """Gives the outputs by name, or raises."""
    raise NotImplementedError("OPERATION STUB_MARK")


if __name__ == "__main__":
    with open(os.environ["TOSCA_INPUTS"], encoding="utf-8") as file:
        print(json.dumps(run(json.load(file))))
