"""A survey's linear calls and their adjoints, as SciPy's operators."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _arguments as arguments
from ._field import Field
from ._grid import Grid
from ._placement import check_model


def snapshot(grid: Grid, model: Any, name: str = "velocity") -> Any:
    """A copy of a velocity or of materials, which later writes do not reach."""
    if isinstance(model, Mapping):
        return {own: snapshot(grid, values, own) for own, values in model.items()}
    check_model(grid, model, name)
    return model.read() if isinstance(model, Field) else arguments.numbers(model, name).copy()


def make(
    pair: tuple[Callable[[Any], Any], Callable[[Any], Any]],
    grid: Grid,
    names: Sequence[str] | None,
    counts: Sequence[int],
    samples: int,
    dtype: np.dtype[Any],
) -> Any:
    """`names` are those of the perturbations, if they have any. `counts` has the traces of each shot."""
    from scipy.sparse.linalg import LinearOperator

    forward, adjoint = pair
    ends = np.cumsum([0, *counts])

    def to_data(perturbation: NDArray[Any]) -> NDArray[Any]:
        grids = perturbation.reshape(-1, *grid.shape)
        return np.concatenate(forward(grids[0] if names is None else dict(zip(names, grids, strict=True))), axis=None)

    def to_image(data: NDArray[Any]) -> Any:
        image = adjoint(iter(np.split(data.reshape(-1, samples), ends[1:-1])))
        return image.ravel() if names is None else np.concatenate([image[name] for name in names], axis=None)

    shape = int(ends[-1]) * samples, len(names or [0]) * math.prod(grid.shape)
    return LinearOperator(shape, to_data, to_image, dtype=dtype)
