"""Packs a survey's sources, receivers and wavelets for the C library."""

from __future__ import annotations

import ctypes
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _arguments as arguments
from . import _names as names
from . import _structs as c
from ._errors import ArgumentError
from ._points import as_positions


def _sources(sources: object, ndim: int) -> NDArray[Any]:
    """Of shape (shots, n, ndim)."""
    given = arguments.numbers(sources, "sources")
    points = given if given.ndim > 2 else as_positions(given, ndim, "sources")[:, np.newaxis]
    if points.ndim != 3 or points.shape[2] != ndim or not points.size:
        raise ArgumentError(
            f"sources has shape {given.shape}: give (shots, {ndim}) or (shots, n, {ndim}), and not none"
        )
    return points


def _receiver_sets(receivers: Any, shots: int, ndim: int) -> list[NDArray[Any]]:
    """One set, or one for each shot."""
    items = None if isinstance(receivers, np.ndarray) and receivers.ndim == 2 else arguments.listed(receivers)
    if not items or all(arguments.numbers(item, "receivers").ndim < 2 for item in items):
        return [as_positions(receivers, ndim, "receivers")]
    if len(items) != shots:
        raise ArgumentError(f"receivers has {len(items)} sets, but there are {shots} shots")
    return [as_positions(item, ndim, f"the receiver array of shot {shot}") for shot, item in enumerate(items)]


def wavelets(wavelet: object, shots: int, each: int) -> NDArray[Any]:
    """A copy of one wavelet, or of one for each shot, or of one for each source."""
    values = arguments.numbers(wavelet, "the wavelet")
    if not values.size or not values.ndim or values.shape[:-1] not in ((), (1,), (shots,), (shots, each)):
        raise ArgumentError(
            f"the wavelet has shape {values.shape}: give (samples,), ({shots}, samples) for each shot, or "
            f"({shots}, {each}, samples) for each source"
        )
    copy = arguments.empty(values.shape, float, "the wavelet")
    copy[...] = values
    copy.flags.writeable = False
    return copy


def margins(window: object, ndim: int) -> Any:
    """One distance is for every axis but depth."""
    if window is not None and arguments.listed(window) is None and ndim > 1:
        window = [window] * (ndim - 1) + [None]
    return c.Lengths(*arguments.per_axis(window, ndim, "window", arguments.optional))


def aim(options: c.SurveyOptions, source_field: object, receiver_field: object) -> int:
    """Names the fields of the points. Returns how many each receiver records."""
    if source_field is not None:
        options.source_field = names.text(source_field, "source_field")
    if receiver_field is None:
        return 1
    listed = arguments.listed(receiver_field) or [receiver_field]
    options.receiver_field_count = len(listed)
    options.receiver_fields = (ctypes.c_char_p * len(listed))(*(names.text(name, "receiver_field") for name in listed))
    return len(listed)


def pack(
    sources: object, receivers: object, wavelet: object, ndim: int
) -> tuple[c.SurveyOptions, NDArray[Any], list[NDArray[Any]], NDArray[Any]]:
    """Also returns each shot's sources, the one set of receivers or each shot's, and the wavelets."""
    points = _sources(sources, ndim)
    shots, each, _ = points.shape
    sets = _receiver_sets(receivers, shots, ndim)
    given = wavelets(wavelet, shots, each)
    rows = given.reshape(-1, given.shape[-1])
    counts = tuple(map(len, sets))
    options = c.SurveyOptions(
        shots=shots,
        sources_per_shot=each,
        sources=arguments.array(points.reshape(-1, ndim), "sources"),
        receivers=arguments.array(sets[0] if len(sets) == 1 else np.concatenate(sets), "receivers"),
        wavelet_count=len(rows),
        wavelet_samples=rows.shape[1],
        wavelets=arguments.array(rows, "the wavelet"),
    )
    if len(sets) == 1:
        options.receiver_count = counts[0]
    else:
        options.receiver_counts = (ctypes.c_int64 * shots)(*counts)
    return options, points, sets, given
