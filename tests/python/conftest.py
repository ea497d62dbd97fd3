import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

from outside import BUILD, run


@pytest.fixture(scope="session")
def prefix(tmp_path_factory):
    """Where the C library is installed. Its pkg-config files are told of that place."""
    if not BUILD.exists():
        pytest.skip("the library is not in build/release, where tests/run builds it")
    root = tmp_path_factory.mktemp("installed")
    run("meson", "install", "-C", BUILD, "--no-rebuild", "--destdir", root)
    for description in root.rglob("*.pc"):
        description.write_text(description.read_text().replace("prefix=", f"prefix={root}", 1))
    return next(root.rglob("include")).parent


@pytest.fixture(scope="session")
def libdir(prefix):
    return next(prefix.rglob("libstencil.so")).parent


@pytest.fixture(scope="session")
def data():
    """The folder of public data sets."""
    folder = os.environ.get("STENCIL_TEST_DATA")
    if not folder:
        pytest.skip("STENCIL_TEST_DATA does not name a folder with marmousi2/, csc-heat/ and segy/")
    return Path(folder).resolve()


@pytest.fixture
def python():
    """Runs a program in a new process, in which `np` and `st` are imported, and returns what it printed."""

    def run_program(program, **environment):
        text = "import numpy as np\nimport libstencil as st\n" + textwrap.dedent(program)
        command = [sys.executable, "-c", text]
        result = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True, timeout=1200)
        assert (result.returncode, result.stderr) == (0, "")
        return result.stdout.strip()

    return run_program
