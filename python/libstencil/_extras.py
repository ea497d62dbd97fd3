"""The packages that only some calls need."""

from __future__ import annotations

import importlib
from typing import Any

from ._errors import UnsupportedError


def need(module: str) -> Any:
    package = module.partition(".")[0]
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise UnsupportedError(f"this call needs {package} ({error}): pip install {package}") from error
