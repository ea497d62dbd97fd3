"""Devices, and the choice among them."""

from __future__ import annotations

import ctypes
from collections.abc import Sequence
from dataclasses import dataclass

from . import _arguments as arguments
from . import _structs as c
from ._errors import ArgumentError
from ._native import Handle, call


@dataclass(frozen=True)
class Device:
    """A device, as it was when asked. Sizes are in bytes."""

    index: int
    name: str
    kind: str
    """"cpu", "gpu" or "accelerator"."""
    memory: int
    capabilities: frozenset[str]
    """Those that it has of "float32", "float64", "images" and "read_write_images"."""
    platform: str
    driver: str
    compute_units: int
    max_allocation: int
    memory_in_use: int
    """What this process holds there."""
    compilations: int
    """How many programs this process has compiled for it."""
    backend: str = "opencl"
    """What it is reached through: "opencl" or "cuda"."""


def _device(info: c.DeviceInfo) -> Device:
    return Device(
        index=info.index,
        name=info.name.decode(errors="replace"),
        kind=c.DEVICE_KINDS[info.kind],
        memory=info.memory,
        capabilities=frozenset(
            ["float32", *(name for name in ("float64", "images", "read_write_images") if getattr(info, name))]
        ),
        platform=info.platform.decode(errors="replace"),
        driver=info.driver.decode(errors="replace"),
        compute_units=info.compute_units,
        max_allocation=info.max_allocation,
        memory_in_use=info.memory_in_use,
        compilations=info.compilations,
        backend=info.backend.decode(),
    )


def devices() -> list[Device]:
    """The devices of every OpenCL driver, and then the GPUs that only CUDA reaches.

    With none, it raises an Error that says what to install. If STENCIL_BACKEND is "opencl" or "cuda" when the process
    first looks for a device, it has that back end's alone.
    """
    count = ctypes.c_int64()
    call("device_count", count)
    infos = [c.DeviceInfo() for _ in range(count.value)]
    for index, info in enumerate(infos):
        call("device_get_info", index, info)
    return [_device(info) for info in infos]


class Context(Handle):
    """An open device. By default it is the one that STENCIL_DEVICE names, or else the best.

    Grids on several `devices` are split over them. One that is listed twice gets two parts.
    """

    _others: Sequence[int] = ()

    def __init__(self, *, devices: Sequence[int | Device] | int | Device | None = None) -> None:
        options = c.ContextOptions()
        if devices is not None:
            chosen = arguments.listed(devices)
            if chosen == []:
                raise ArgumentError("devices is empty: give one, or leave it out for the default")
            indices = [
                arguments.integer(device.index if isinstance(device, Device) else device, "a device's index")
                for device in chosen or [devices]
            ]
            options = c.ContextOptions(device_count=len(indices), devices=(ctypes.c_int64 * len(indices))(*indices))
            self._others = indices[1:]
        self._create("context", "context_create", options)

    @property
    def devices(self) -> list[Device]:
        info = c.DeviceInfo()
        call("context_get_device", self._handle, info)
        return [_device(info), *(devices()[index] for index in self._others)]

    def __repr__(self) -> str:
        return f"Context(devices={[device.index for device in self.devices]})"
