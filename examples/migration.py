"""Reverse time and Kirchhoff migration, from shots in SEG-Y to a picture. It writes migration.png and image.sgy.

The shots are modelled first, and are migrated in a smoothed model. Without a file, the model is one of faulted layers.
"""

import argparse
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import earth
import matplotlib.pyplot as plt
import numpy as np
from scipy.ndimage import gaussian_filter

import libstencil as st


def run(velocity: earth.Model, h: float, options: argparse.Namespace) -> None:
    width, depth = velocity.shape
    grid, smooth = st.Grid(velocity.shape, spacing=h), 1 / gaussian_filter(1 / velocity, 5)
    smooth = np.where(earth.find_sea(velocity), velocity, smooth)  # So that both have the same direct wave.
    dt, frequency = 0.5 * h / float(velocity.max()), float(velocity[:, 0].min()) / (8 * h)
    wavelet = st.ricker(frequency, dt, int(2.6 * h * float((1 / smooth).sum(1).mean()) / dt))
    # Each shot is heard out to an offset equal to the model's depth, and sampled ten times in a period.
    sources = np.array([(h * x, h) for x in np.linspace(0, width - 1, 2 * options.shots + 1)[1::2]])
    line = np.array([(h * x, h) for x in range(0, width, 2)])
    receivers = [line[abs(line[:, 0] - x) <= h * depth] for x, _ in sources]
    interval, start = min(round(0.1 / frequency, 6), 0.032), -1.5 / frequency  # Time zero is at the wavelet's peak.
    survey = st.Survey(grid, sources, receivers, wavelet, dt, wavelet_start=start, sample_interval=interval)

    with TemporaryDirectory() as folder:
        # Taking away the waves that the smooth model has too leaves the reflections.
        data = (survey.model(velocity, shots=n)[0] - survey.model(smooth, shots=n)[0] for n in range(len(survey)))
        st.segy.write_gathers(Path(folder, "shots.sgy"), data, sources, receivers, sample_interval=interval)

        # From here on, it is as with zero-phase shots from the field.
        with st.segy.Gathers(Path(folder, "shots.sgy")) as shots:
            survey = st.Survey(grid, shots.sources, shots.receivers, wavelet, dt, wavelet_start=start, **shots.sampling)
            light, began = np.empty(grid.shape), time.perf_counter()
            images = {"Reverse time": survey.migrate(smooth, shots, illumination=light, progress=True)}
            between = time.perf_counter()
            images["Kirchhoff"] = survey.kirchhoff(smooth, shots, aperture=h * depth, progress=True)
    print(f"{len(survey)} shots: reverse time {between - began:.1f} s, Kirchhoff {time.perf_counter() - between:.1f} s")

    figure, axes = plt.subplots(3, sharex=True, figsize=(11, 8), layout="constrained")
    earth.draw(axes[0], velocity, h, "The true velocity", cmap="YlGnBu")
    truth = st.laplacian_filter(grid, gaussian_filter(velocity**-2 - smooth**-2, 1))[:, depth // 10 :]
    for panel, (name, raw) in zip(axes[1:], images.items(), strict=True):
        # Edge cells also hold the layers beyond them. Waves weaken on their way down, and as much again on the way up.
        inner = np.pad(raw[1:-1, 1:-1], 1, "edge")
        image = images[name] = st.laplacian_filter(grid, inner) / gaussian_filter(light, 5) ** 2
        clip = np.percentile(abs(image), 98)
        earth.draw(panel, image, h, f"{name} migration", cmap="gray", vmin=-clip, vmax=clip)
        likeness = np.corrcoef(image[:, depth // 10 :].ravel(), truth.ravel())[0, 1]
        print(f"{name}: a correlation of {likeness:.2f} with the true reflectors")
    axes[2].set(xlabel="distance (km)")
    figure.savefig("migration.png")
    st.segy.write_image("image.sgy", images["Reverse time"], grid=grid)
    print("wrote migration.png and image.sgy")


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--shots", type=int, default=32, help="default: 32")
earth.main(parser, run, coarsen=3)
