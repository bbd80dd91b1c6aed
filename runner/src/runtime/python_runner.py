"""Runs Python functions behind the runner protocol, which docs/testing.md specifies.

A function has its TOSCA name, takes the list of arguments, and returns the result or raises.
This script's own arguments are the packages that the functions need.
"""

from __future__ import annotations

import base64
import datetime
import functools
import importlib.machinery
import importlib.util
import inspect
import json
import math
import os
import sys
from typing import Any, Callable

FLOAT_KEY = "$float"
Reply = dict[str, object]


class Fault(Exception):
    """The function could not be called, or gave something that is no TOSCA value."""


def describe(error: BaseException) -> str:
    if isinstance(error, ModuleNotFoundError):
        return f"the Python module `{error.name}` is not installed, and no requirements.txt has its package"
    text = str(error).encode(errors="replace").decode()[:1000]
    return f"{type(error).__name__}: {text}" if text else type(error).__name__


def decode_object(entries: dict[str, object]) -> object:
    name = entries.get(FLOAT_KEY)
    return float(str(name)) if len(entries) == 1 and name in ("inf", "-inf", "nan") else entries


def encode(value: object) -> object:
    if value is None or isinstance(value, (str, int)):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else {FLOAT_KEY: str(float(value))}
    if isinstance(value, (list, tuple)):
        return [encode(item) for item in value]
    if isinstance(value, dict):
        if not all(isinstance(key, str) for key in value):
            raise Fault("its result has a map key that is not a string")
        return {key: encode(entry) for key, entry in value.items()}
    if isinstance(value, (bytes, bytearray)):
        return base64.b64encode(value).decode()
    if isinstance(value, datetime.date):
        return value.isoformat()
    raise Fault(f"its result has a `{type(value).__name__}`, which is no TOSCA value")


@functools.cache
def module_at(path: str) -> object:
    # Its neighbours can be imported. They come last, as a function's file may be called random.py.
    sys.path.append(os.path.dirname(path))
    name = f"tosca_functions_{len(sys.modules)}"
    loader = importlib.machinery.SourceFileLoader(name, path)
    module = importlib.util.module_from_spec(importlib.machinery.ModuleSpec(name, loader))
    module.__file__ = path
    sys.modules[name] = module
    try:
        loader.exec_module(module)
    except MemoryError:
        raise
    except Exception as error:
        raise Fault(f"`{os.path.basename(path)}` does not load: {describe(error)}") from error
    return module


@functools.cache
def entry_point(path: str, name: str) -> Callable[[list[object]], object]:
    function: Any = getattr(module_at(path), name, None)
    if not callable(function):
        raise Fault(f"`{os.path.basename(path)}` defines no function `{name}`")
    try:
        inspect.signature(function).bind([])
    except TypeError:
        raise Fault(f"`{name}` must take one parameter, the list of arguments") from None
    except ValueError:
        pass  # A function that is written in C may not tell its parameters.
    return lambda arguments: function(arguments)


def call(request: dict[str, Any]) -> Reply:
    function = entry_point(request["location"], request["function"])
    try:
        result = function(request["arguments"])
    # These are no refusal of the arguments, so no case may expect them.
    except (ImportError, MemoryError, NameError, NotImplementedError, RecursionError):
        raise
    except Exception as error:
        return {"error": describe(error)}
    return {"result": encode(result)}


def answer(request: dict[str, Any]) -> str:
    try:
        return json.dumps({"id": request["id"], **call(request)})
    except MemoryError:
        # The module may still hold the memory, so the next call needs a new process.
        os.write(2, b"\nit ran out of memory\n")
        os._exit(1)
    except Exception as error:
        reason = str(error) if isinstance(error, Fault) else describe(error)
    return json.dumps({"id": request["id"], "fault": reason})


def is_installed(package: str) -> bool:
    # It takes longer to import than all the rest, and most bundles need no package.
    import importlib.metadata

    return any(True for _ in importlib.metadata.distributions(name=package))


def greeting(packages: list[str]) -> Reply:
    missing = " ".join(package for package in packages if not is_installed(package))
    if missing:
        return {"unavailable": f"Python packages are missing: `{sys.executable} -m pip install {missing}`"}
    return {"result": None}


def main() -> None:
    # The protocol moves to descriptors of its own, so that a function may print and read freely.
    requests = os.fdopen(os.dup(0), encoding="utf-8")
    replies = os.fdopen(os.dup(1), "w", buffering=1, encoding="utf-8")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    decoder = json.JSONDecoder(object_hook=decode_object)
    replies.write(json.dumps({"id": 0, **greeting(sys.argv[1:])}) + "\n")
    for line in requests:
        replies.write(answer(decoder.decode(line)) + "\n")


if __name__ == "__main__":
    main()
