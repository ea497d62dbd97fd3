"""What a survey's calls do to traces: mutes and a band-pass filter."""

from __future__ import annotations

import ctypes
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import TypeAlias

from . import _arguments as arguments
from . import _structs as c
from ._errors import ArgumentError


@dataclass(frozen=True)
class Mute:
    """Zeroes each trace up to `time + distance / velocity`, or with `late` from then on.

    The distance is the receiver's from the mean of its shot's sources. The samples that are kept rise from that edge as
    a squared sine, over the time `taper`.
    """

    time: float
    velocity: float | None = None
    _: KW_ONLY
    taper: float = 0.0
    late: bool = False


Band: TypeAlias = Sequence[float]
Mutes: TypeAlias = Mute | Sequence[Mute]


def _pack_mute(mute: object) -> c.Mute:
    if not isinstance(mute, Mute):
        raise ArgumentError(f"mute must be a Mute or a list of them, not {mute!r:.80}")
    return c.Mute(
        time=arguments.real(mute.time, "a mute's time"),
        velocity=arguments.optional(mute.velocity, "a mute's velocity"),
        taper=arguments.real(mute.taper, "a mute's taper"),
        late=bool(mute.late),
    )


def pack(job: c.Job, band: object, mute: object) -> None:
    if band is not None:
        corners = arguments.numbers(band, "band")
        if corners.shape != (4,) or not corners.any():
            raise ArgumentError(
                f"band is {band!r:.80}: give four frequencies, between which the gain rises, holds and falls"
            )
        job.band = (ctypes.c_double * 4)(*corners)
    if mute is not None:
        listed = arguments.listed(mute)
        mutes = [ctypes.pointer(_pack_mute(each)) for each in ([mute] if listed is None else listed)]
        job.mute_count, job.mutes = len(mutes), (ctypes.POINTER(c.Mute) * len(mutes))(*mutes)
