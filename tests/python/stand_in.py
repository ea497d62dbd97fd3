"""Builds stand_in.c, and gives the environment in which a new process finds it."""

import functools
import os
import tempfile
from pathlib import Path

import pytest

import libstencil as st
from outside import run

_FOLDER = tempfile.TemporaryDirectory()


@functools.cache
def _library():
    library = Path(_FOLDER.name) / "stand_in.so"
    run("cc", "-shared", "-fPIC", Path(__file__).with_suffix(".c"), "-o", library, "-lOpenCL", "-ldl")
    return str(library)


def stand_in(devices="c", **settings):
    """PoCL's devices stand in, one for each letter. The keys of `settings` are those of stand_in.c, in lower case."""
    if [device.platform for device in st.devices()] != ["Portable Computing Language"]:
        pytest.skip("the stand-in needs PoCL as the only driver")
    named = {f"STAND_IN_{key.upper()}": str(value) for key, value in (settings | {"devices": devices}).items()}
    kinds = [st.devices()[0].name.split("-")[0]] * len(devices)
    return named | {"LD_PRELOAD": f"{os.environ.get('LD_PRELOAD', '')} {_library()}", "POCL_DEVICES": " ".join(kinds)}
