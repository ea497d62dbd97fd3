"""Why OpenCL offers no device."""

from __future__ import annotations

import ctypes
import os
from pathlib import Path


def _failure_to_load(library: str) -> str | None:
    try:
        ctypes.CDLL(library)
    except OSError as error:
        return str(error)
    return None


def _driver(entry: Path) -> str:
    try:
        library = entry.read_text(errors="replace").strip()
    except OSError as error:
        return f"{entry} cannot be read: {error.strerror}."
    return _judge(entry, library)


def _judge(namer: object, library: str) -> str:
    if failure := _failure_to_load(library):
        return f"{namer} names a driver that does not load ({failure}). Install that driver again."
    return f"{namer} names {library}, which loads but offers no device. Check its hardware, and your access to that."


def unlisted_drivers() -> list[str]:
    if _failure_to_load("libnvidia-opencl.so.1"):
        return []
    return ["NVIDIA's driver is installed. To use it unlisted, set OCL_ICD_VENDORS=libnvidia-opencl.so.1"]


def diagnose() -> list[str]:
    """A sentence for each thing that was looked at."""
    chosen = os.environ.get("OCL_ICD_VENDORS")
    folder = Path(chosen or "/etc/OpenCL/vendors")
    found = [f"OCL_ICD_VENDORS makes the loader look only at {chosen}."] if chosen else []
    if chosen and ".so" in folder.suffixes:
        return [*found, _judge("It", chosen)]
    entries = [folder] if folder.suffix == ".icd" else sorted(folder.glob("*.icd"))
    return found + ([*map(_driver, entries)] or [f"No driver is listed in {folder}."]) + unlisted_drivers()
