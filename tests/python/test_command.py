"""python -m libstencil."""

import os
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

import libstencil as st


def command(*arguments, cwd=None, **environment):
    program = [sys.executable, "-m", "libstencil", *arguments]
    return subprocess.run(program, cwd=cwd, env=os.environ | environment, capture_output=True, text=True)


@pytest.mark.slow
def test_it_lists_the_devices_by_default():
    result = command()
    assert (result.returncode, result.stderr) == (0, "")
    assert all(f"{device.index}: {device.name}" in result.stdout for device in st.devices())


@pytest.mark.slow
@pytest.mark.parametrize(("arguments", "word"), [([], "bandwidth"), (["demo"], "--output"), (["bandwidth"], "--csv")])
def test_each_command_has_help_and_refuses_what_it_does_not_know(arguments, word):
    assert word in command(*arguments, "--help").stdout
    assert command(*arguments, "--quickly").returncode == 2


@pytest.mark.slow
@pytest.mark.parametrize(("entry", "cause"), [(None, "No driver is listed"), ("libgone.so", "libgone.so: cannot open")])
def test_a_missing_driver_is_explained(tmp_path, entry, cause):
    if entry:
        (tmp_path / "gone.icd").write_text(entry + "\n")
    result = command(OCL_ICD_VENDORS=str(tmp_path))
    assert result.returncode == 1
    assert all(words in result.stderr for words in ("pocl-opencl-icd", "OCL_ICD_VENDORS makes", cause))
    assert "Traceback" not in result.stderr


@pytest.mark.slow
@pytest.mark.parametrize("name", ["devices", "bandwidth"])
def test_a_driver_that_is_named_outright_is_explained(name):
    assert "libgone.so.1: cannot open" in command(name, OCL_ICD_VENDORS="libgone.so.1").stderr


@pytest.mark.slow
def test_the_demonstration_focuses_its_wave_on_the_rim_of_the_lens(tmp_path):
    assert "wrote demo.png" in command("demo", cwd=tmp_path).stdout
    strength = 255 - np.asarray(Image.open(tmp_path / "demo.png"))[..., 1]
    rows, columns = np.nonzero(strength > 0.9 * strength.max())
    assert (np.median(columns) / 300, np.median(rows) / 300) == pytest.approx((1.5 + 0.6, 1), abs=0.08)
