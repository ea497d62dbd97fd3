"""What the seismic examples share: a velocity model from the command line, and how it is drawn."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.image import AxesImage
from numpy.typing import NDArray

import libstencil as st

Model = NDArray[np.float32]


def make_layers() -> Model:
    """Dipping and faulted, in cells of 10 m."""
    x, z = np.ogrid[:1200, :350]
    layer = (z + x / 30 + 12 * np.sin(x / 90) - 25 * (x > 640 + z)) // 55
    return np.where(z < 40, 1500, 1800 + 350 * layer).astype(np.float32)


def read_model(path: Path, options: argparse.Namespace) -> tuple[Model, float]:
    """The velocities and their spacing."""
    if options.width is None:
        file = st.segy.read_model(path, ndim=2)
        if not np.isclose(file.spacing[0], file.spacing[1]):
            raise ValueError(f"{path} has a spacing of {file.spacing}, and this example needs square cells")
        velocity, h = np.asarray(file, np.float32), file.spacing[0]
    else:
        raw, width, depth, h = path.read_bytes(), options.width, options.depth, options.spacing
        if len(raw) != 4 * width * depth:
            raise ValueError(f"{path} must hold {4 * width * depth} bytes for {width} x {depth} float32 values")
        velocity = np.frombuffer(raw, "<f4").reshape(width, depth)
    slowest, fastest = float(velocity.min()), float(velocity.max())
    if not 0 < fastest < 100 * slowest:
        raise ValueError(f"the velocities span {slowest:g} to {fastest:g}: are they positive, and little-endian?")
    return velocity, h


def find_sea(velocity: Model) -> NDArray[np.bool_]:
    """The cells from the top down that are like the first."""
    return np.logical_and.accumulate(velocity == velocity[0, 0], axis=1)


def main(
    parser: argparse.ArgumentParser, run: Callable[[Model, float, argparse.Namespace], None], coarsen: int
) -> None:
    """Without a file, `run` gets every `coarsen`th cell of the layers."""
    about = "velocities in m/s: SEG-Y, or with the next three, raw float32 with depth varying fastest"
    parser.add_argument("model", nargs="?", type=Path, help=about)
    parser.add_argument("width", nargs="?", type=int, help="in cells")
    parser.add_argument("depth", nargs="?", type=int, help="in cells")
    parser.add_argument("spacing", nargs="?", type=float, help="in metres")
    options = parser.parse_args()
    if options.width is not None and options.spacing is None:
        parser.error("a raw model needs its width, depth and spacing")
    try:
        if options.model:
            run(*read_model(options.model, options), options)
        else:
            run(make_layers()[::coarsen, ::coarsen], 10 * coarsen, options)
    except (OSError, ValueError, st.Error) as error:
        parser.exit(1, f"{error}\n")


def draw(axes: Axes, values: NDArray[Any], h: float, title: str, **style: Any) -> AxesImage:
    width, depth = values.shape
    axes.set(title=title, ylabel="depth (km)")
    return axes.imshow(values.T, extent=(0, h * width / 1000, h * depth / 1000, 0), aspect="auto", **style)


def read_solid(path: str | None) -> dict[str, Model]:
    if path:
        with np.load(path) as file:
            return {name: file[name].astype(np.float32) for name in ("vp", "vs", "density")}
    vp = make_layers()
    sea = find_sea(vp)
    return {"vp": vp, "vs": np.where(sea, 0, vp / 1.8), "density": np.where(sea, 1000, 310 * vp**0.25)}


def elastic_main(
    parser: argparse.ArgumentParser, run: Callable[[dict[str, Model], float, argparse.Namespace], None]
) -> None:
    parser.add_argument("model", nargs="?", help="an .npz of vp, vs and density in SI units, as distance by depth")
    parser.add_argument("--spacing", type=float, default=12.5, help="in metres (default: 12.5)")
    options = parser.parse_args()
    try:
        run(read_solid(options.model), options.spacing, options)
    except (OSError, KeyError, ValueError, st.Error) as error:
        parser.exit(1, f"{error}\n")
