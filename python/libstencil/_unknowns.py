"""A call's velocity or materials, as C takes them, and its images as the caller gets them back."""

from __future__ import annotations

import ctypes
import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _arguments as arguments
from . import _names as names
from . import _structs as c
from ._errors import ArgumentError
from ._grid import Grid
from ._jobs import Job
from ._placement import check_model


def _is_flat(grid: Grid, values: object) -> bool:
    """SciPy's solvers pass a model as one vector."""
    return isinstance(values, np.ndarray) and grid.ndim > 1 and values.shape == (math.prod(grid.shape),)


def _among(materials: Mapping[str, Any], wanted: Any, what: str) -> list[str]:
    listed = [wanted] if isinstance(wanted, str) else arguments.listed(wanted)
    if not listed:
        raise ArgumentError(f"{what} must name some of the materials, not {wanted!r:.80}")
    for name in listed:
        if not isinstance(name, str) or name not in materials:
            raise ArgumentError(f"{what} has {name!r:.80}, but the materials are {', '.join(map(str, materials))}")
        if listed.count(name) > 1:
            raise ArgumentError(f"{what} has {name!r} twice")
    return listed


class Unknowns:
    """`model` is a velocity, or a mapping of materials. `names` has those that images are for, or else is None."""

    def __init__(self, grid: Grid, model: Any, wrt: object = None) -> None:
        self._grid, self._model = grid, model
        self.names: list[str] | None = None
        if isinstance(model, Mapping):
            if not model:
                raise ArgumentError("the mapping of materials is empty")
            self.names = list(model) if wrt is None else _among(model, wrt, "wrt")
        elif wrt is not None:
            raise ArgumentError("wrt chooses among materials: give a mapping of them in place of the velocity")

    @property
    def flat(self) -> bool:
        models = [self._model] if self.names is None else [self._model[name] for name in self.names]
        return all(_is_flat(self._grid, values) for values in models)

    def _array(self, job: Job, values: Any, name: str) -> Any:
        check_model(self._grid, values, name)
        return job.hold(values.reshape(self._grid.shape) if _is_flat(self._grid, values) else values, name)

    def give(self, job: Job, perturbation: Any = None) -> None:
        if perturbation is not None and isinstance(perturbation, Mapping) != (self.names is not None):
            raise ArgumentError("give both the model and its perturbation as mappings by name, or neither")
        if self.names is None:
            job.struct.velocity = self._array(job, self._model, "velocity")
            job.struct.perturbation = self._array(job, perturbation, "perturbation")
            return
        if perturbation:
            _among(self._model, list(perturbation), "the perturbation")
        materials = [
            c.Material(
                name=names.text(name, "a material's name"),
                values=self._array(job, self._model[name], name),
                perturbation=self._array(job, (perturbation or {}).get(name), f"the perturbation of {name}"),
                fixed=name not in self.names,
            )
            for name in [*self.names, *(name for name in self._model if name not in self.names)]
        ]
        job.struct.material_count = len(materials)
        job.struct.materials = (ctypes.POINTER(c.Material) * len(materials))(*map(ctypes.pointer, materials))

    def room(self, gathers: tuple[int, ...], dtype: Any, name: str) -> NDArray[Any]:
        """For the images, one after the other."""
        return arguments.empty((len(self.names or [0]), *gathers, *self._grid.shape), dtype, name)

    def results(self, images: NDArray[Any]) -> Any:
        return images[0] if self.names is None else dict(zip(self.names, images, strict=True))
