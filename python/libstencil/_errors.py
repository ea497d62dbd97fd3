"""The exceptions that libstencil raises."""

from __future__ import annotations


class Error(Exception):
    """Any failure. A refused call changes nothing."""


class ArgumentError(Error, ValueError):
    """A bad argument."""


class OutOfMemoryError(Error, MemoryError):
    """The host or the device lacks the memory."""


class NoDeviceError(Error):
    """No driver offers a device, or CUDA lacks its compiler. `python -m libstencil` looks for the cause."""


class UnsupportedError(Error):
    """The device, or this version of the library, cannot do it."""


class RangeError(Error, OverflowError):
    """A float16 field left its range. Write it and reset its solver to go on."""


class NotFiniteError(Error, FloatingPointError):
    """A check found NaN or infinity. The steps up to that check stand."""


class CancelledError(Error):
    """`progress` stopped a survey's call, which then has no result. On ranks, it may have been another's."""


class FileError(Error, OSError):
    """The system could not open, read or write a file."""


class InputWarning(UserWarning):
    """An input is legal, but is unlikely to give what you want."""
