"""The example with a window, on a virtual screen."""

import os
import shutil
import subprocess
import time
from pathlib import Path

import numpy as np
import pytest
from PIL import ImageGrab

VIEWER = Path(__file__).parents[2] / "build/release/examples/viewer"
pytestmark = pytest.mark.skipif(
    not (VIEWER.exists() and shutil.which("Xvfb") and shutil.which("xdotool")),
    reason="it needs Xvfb, xdotool, and the viewer in build/release",
)


@pytest.fixture
def display():
    # A server resets whenever its last client leaves, as each screenshot does, and refuses others meanwhile.
    command = ["Xvfb", "-noreset", "-displayfd", "1", "-screen", "0", "900x600x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        yield f":{int(server.stdout.readline())}"
        server.terminate()


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


@pytest.mark.slow
def test_it_runs_pauses_takes_a_click_and_closes(display, tmp_path):
    environment = os.environ | {"DISPLAY": display}

    def screen():
        return np.asarray(ImageGrab.grab(xdisplay=display), int)

    def change():
        before = screen()
        time.sleep(0.5)
        return np.abs(screen() - before).max()

    def xdotool(*words):
        return subprocess.run(["xdotool", *words], env=environment, capture_output=True).returncode == 0

    with subprocess.Popen(VIEWER, env=environment) as viewer:
        try:
            wait_until(lambda: screen().mean() > 100 and change() > 10)
            assert xdotool("mousemove", "700", "150", "key", "space")
            wait_until(lambda: xdotool("search", "--name", "paused") and change() == 0)
            paused = screen()
            assert change() == 0
            assert xdotool("click", "1")
            wait_until(lambda: (screen() != paused).any())
            rows, columns = np.nonzero(np.abs(screen() - paused).max(axis=2) > 10)
            assert np.hypot(columns - 700, rows - 150).max() < 25
            assert xdotool("key", "space")
            wait_until(lambda: change() > 10)
            ImageGrab.grab(xdisplay=display).save(tmp_path / "viewer.png")
            assert xdotool("key", "Escape")
            assert viewer.wait(60) == 0
        finally:
            viewer.kill()
