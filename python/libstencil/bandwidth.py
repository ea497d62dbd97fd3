"""Measures how fast a device moves memory. Run it as `python -m libstencil bandwidth`."""

from __future__ import annotations

import argparse
import contextlib
import csv
import ctypes
import dataclasses
import importlib.util
import itertools
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from . import _arguments as arguments
from . import _structs as c
from ._device import Context
from ._diagnosis import diagnose
from ._errors import Error, NoDeviceError, OutOfMemoryError, UnsupportedError
from ._native import call

__all__ = ["Probe", "copy_bound", "measure", "sweep", "table", "write_csv", "write_plot"]

KERNEL_TRAFFIC = ("read", "write", "copy")
ITEM_BYTES = (4, 8, 16, 32, 64)
GROUPS = (16, 32, 64, 128, 256, 512, 1024)
SIZES = tuple(1 << bits for bits in range(16, 31, 2))


@dataclass(frozen=True, kw_only=True)
class Probe:
    """One measurement's settings."""

    traffic: str = "copy"
    """"read", "write", "copy", "upload" or "download". A copy counts the bytes that it reads and those it writes."""
    storage: str = "buffer"
    """Or "image"."""
    size: int = SIZES[-1]
    """Bytes in each array: a power of two, from 64 KiB."""
    item_bytes: int = 16
    group: int = 256
    pinned: bool = False
    """Whether the host's side of a transfer is pinned."""


Row = tuple[Probe, float | None]
"""With its bytes a second, or None if the device cannot run it."""


def measure(probe: Probe, *, context: Context | None = None) -> float:
    """Bytes a second, as the best of three timings."""
    options = c.BandwidthOptions(
        traffic=arguments.choice(probe.traffic, c.TRAFFIC, "traffic"),
        storage=arguments.choice(probe.storage, c.STORAGES, "storage"),
        bytes=arguments.nonzero(arguments.integer(probe.size, "size"), "size"),
        item_bytes=arguments.nonzero(arguments.integer(probe.item_bytes, "item_bytes"), "item_bytes"),
        group=arguments.nonzero(arguments.integer(probe.group, "group"), "group"),
        pinned=bool(probe.pinned),
    )
    context, rate = context or Context(), ctypes.c_double()
    call("context_measure", arguments.handle(context, Context, "context"), options, rate)
    return rate.value


def _attempt(probe: Probe, context: Context) -> Row:
    try:
        return probe, measure(probe, context=context)
    except (UnsupportedError, OutOfMemoryError):
        return probe, None


def _largest_size(context: Context) -> int:
    device = context.devices[0]
    room = min(device.max_allocation, (device.memory - device.memory_in_use) // 2)
    return min(SIZES[-1], 1 << (max(room, SIZES[0]).bit_length() - 1))


def copy_bound(*, context: Context | None = None) -> float:
    """The fastest copy between buffers of 1 GiB, or of the most that fits, in bytes a second."""
    context = context or Context()
    return max(measure(Probe(size=_largest_size(context), item_bytes=n), context=context) for n in (4, 16, 64))


def sweep(*, context: Context | None = None, largest: int | None = None) -> Iterator[Row]:
    """Varies the bytes of a work-item at the largest size, and then the group and the size, each from the best so far.

    Images are emulated on a CPU, at a small part of the speed, so there the first two are varied at 16 MiB.
    """
    context = context or Context()
    largest = largest or _largest_size(context)
    sizes = [*(size for size in SIZES if size < largest), largest]
    for storage, traffic in itertools.product(("buffer", "image"), KERNEL_TRAFFIC):
        emulated = storage == "image" and context.devices[0].kind == "cpu"
        best = Probe(traffic=traffic, storage=storage, size=min(largest, 1 << 24) if emulated else largest)
        rates: dict[Probe, float | None] = {}
        for name, values in ("item_bytes", ITEM_BYTES), ("group", GROUPS), ("size", sizes):
            for probe in [dataclasses.replace(best, **{name: value}) for value in values]:  # type: ignore[arg-type]
                if probe not in rates:
                    rates[probe] = _attempt(probe, context)[1]
                yield probe, rates[probe]
            best = max(rates, key=lambda probe: rates[probe] or 0)
    for traffic, pinned in itertools.product(("upload", "download"), (False, True)):
        for size in sizes:
            yield _attempt(Probe(traffic=traffic, size=size, pinned=pinned), context)


def _name(probe: Probe) -> str:
    if probe.traffic in KERNEL_TRAFFIC:
        return f"{probe.storage} {probe.traffic}"
    return f"{probe.traffic}, {'pinned' if probe.pinned else 'pageable'}"


def _size(size: int) -> str:
    power = min((size.bit_length() - 1) // 10, 3)
    return f"{size >> 10 * power} {('B', 'KiB', 'MiB', 'GiB')[power]}"


_SETTINGS = {"item_bytes": "bytes a work-item", "group": "work-items a group", "size": "size"}


def _curves(rows: Sequence[Row], setting: str) -> dict[str, dict[int, float]]:
    """For each kind of traffic, the best GB/s at each value of one setting, at its first size unless it is that."""
    curves: dict[str, dict[int, float]] = {}
    for probe, rate in rows:
        first = next(other for other, _ in rows if _name(other) == _name(probe))
        if rate and (setting == "size" or (probe.traffic in KERNEL_TRAFFIC and probe.size == first.size)):
            curve = curves.setdefault(_name(probe), {})
            value = getattr(probe, setting)
            curve[value] = max(curve.get(value, 0), rate / 1e9)
    return curves


def table(rows: Sequence[Row]) -> str:
    """What `sweep` found, as text, in GB/s."""
    lines = []
    for setting, title in _SETTINGS.items():
        curves = _curves(rows, setting)
        values = sorted({value for curve in curves.values() for value in curve})
        lines.append(f"{'GB/s by ' + title:28}" + "".join(f"{_size(v) if setting == 'size' else v:>9}" for v in values))
        for name, curve in curves.items():
            lines.append(f"{name:28}" + "".join(f"{curve[v]:9.1f}" if v in curve else f"{'-':>9}" for v in values))
        lines.append("")
    return "\n".join(lines)


def write_csv(rows: Sequence[Row], path: str | Path) -> None:
    """A line for each probe, with its settings and its bytes a second."""
    with open(path, "w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow([*(field.name for field in dataclasses.fields(Probe)), "bytes_per_second"])
        writer.writerows([*dataclasses.astuple(probe), rate] for probe, rate in dict(rows).items())


def write_plot(rows: Sequence[Row], path: str | Path, *, title: str = "") -> None:
    """It needs matplotlib."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(13, 4.5), layout="constrained")
    colours = {name: f"C{index}" for index, name in enumerate(_curves(rows, "size"))}
    for axes, (setting, label) in zip(figure.subplots(1, 3, sharey=True), _SETTINGS.items(), strict=True):
        for name, curve in _curves(rows, setting).items():
            axes.plot(*zip(*sorted(curve.items()), strict=True), "o-", color=colours[name], label=name)
        axes.set(xlabel="bytes in an array" if setting == "size" else label, yscale="log")
        axes.set_xscale("log", base=2)
        axes.grid(which="both", alpha=0.3)
    figure.axes[0].set_ylabel("GB/s")
    figure.axes[-1].legend(loc="center left", bbox_to_anchor=(1, 0.5))
    figure.suptitle(title, parse_math=False)
    figure.savefig(path)


def _parse(argv: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="python -m libstencil bandwidth", description="Measures how fast a device moves memory."
    )
    parser.add_argument("--device", type=int, help="its index (default: STENCIL_DEVICE, or the best)")
    parser.add_argument("--largest", type=int, metavar="MIB", help="the largest array, a power of two (default: 1024)")
    parser.add_argument("--csv", type=Path, metavar="FILE", help="also write every measurement here")
    parser.add_argument("--plot", type=Path, metavar="FILE", help="also draw them here, with matplotlib")
    options = parser.parse_args(argv)
    if options.largest is not None and (options.largest < 1 or options.largest.bit_count() != 1):
        parser.error(f"--largest is {options.largest}: it must be a power of two")
    for path in filter(None, (options.csv, options.plot)):
        if not path.parent.is_dir():
            parser.error(f"cannot write {path}: there is no folder {path.parent}")
    if options.plot and not importlib.util.find_spec("matplotlib"):
        parser.error("--plot needs matplotlib: pip install matplotlib")
    return options


def main(argv: Sequence[str] | None = None) -> None:
    options = _parse(argv)
    rows: list[Row] = []
    try:
        context = Context(devices=options.device)
        name = context.devices[0].name
        print(name, flush=True)
        # Ctrl-C ends the sweep, and what has been measured is still reported.
        with contextlib.suppress(KeyboardInterrupt):
            for row in sweep(context=context, largest=options.largest and options.largest << 20):
                rows.append(row)
        print(table(rows), end="", flush=True)
        if options.csv:
            write_csv(rows, options.csv)
        if options.plot and rows:
            write_plot(rows, options.plot, title=name)
    except NoDeviceError as error:
        sys.exit("\n".join([str(error), *diagnose()]))
    except (Error, OSError, ValueError) as error:
        sys.exit(str(error))
