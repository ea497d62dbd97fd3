"""The forces and torques on a fluid's bodies, recorded during its steps."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from numpy.typing import NDArray

from ._points import Recording

if TYPE_CHECKING:
    from ._fluid import Fluid


def count_turns(ndim: int) -> int:
    """The components of a torque."""
    return 3 if ndim == 3 else 1


class Gauges(Recording):
    """Record a fluid's `forces` and `torques` before each step, while this lives. `Fluid.add_gauges` makes it."""

    def __init__(self, fluid: Fluid) -> None:
        self._solver, self._lock, self._dtype = fluid, fluid._lock, fluid._real
        self._create("receivers", "fluid_add_gauges", fluid._handle)

    def _split(self, traces: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
        ndim = self._solver.grid.ndim
        loads = traces.reshape(len(self), ndim + count_turns(ndim), traces.shape[1])
        return loads[:, :ndim], loads[:, ndim:]

    @property
    def forces(self) -> NDArray[Any]:
        """A copy of what has been recorded, of shape (bodies, ndim, steps)."""
        return self._split(self._read("receivers_read"))[0]

    @property
    def torques(self) -> NDArray[Any]:
        """The same, of shape (bodies, 3, steps), or on two axes (bodies, 1, steps)."""
        return self._split(self._read("receivers_read"))[1]

    def drain(self) -> tuple[NDArray[Any], NDArray[Any]]:
        """Returns the forces and the torques and forgets them, so that a long run needs little memory."""
        return self._split(self._read("receivers_drain"))

    def __len__(self) -> int:
        ndim = self._solver.grid.ndim
        return self._shape()[0] // (ndim + count_turns(ndim))

    def __repr__(self) -> str:
        return f"<Gauges on {len(self)} bodies>"
