"""Passes the library's reports on to `logging` and `warnings`."""

from __future__ import annotations

import collections
import contextlib
import inspect
import logging
import threading
import warnings
from ctypes import CFUNCTYPE, c_char_p, c_int64, c_void_p

from ._errors import InputWarning

WORKER = "libstencil-worker"  # What the names of the package's own threads start with.
_DOUBTFUL = 2
_doubts: collections.deque[str] = collections.deque()


def _hear(_: object, kind: int, message: bytes) -> None:
    text = message.decode(errors="replace")
    if kind == _DOUBTFUL:
        _doubts.append(text)
    else:
        logging.getLogger(__package__).info("%s", text)


CALLBACK = CFUNCTYPE(None, c_void_p, c_int64, c_char_p)(_hear)


def _callers_level() -> int:
    level, frame = 0, inspect.currentframe()
    while frame and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    return level


def warn_of_doubts() -> None:
    """A warning may raise, which cannot pass through C, so it waits until the call has returned to its caller."""
    while _doubts and not threading.current_thread().name.startswith(WORKER):
        with contextlib.suppress(IndexError):  # Another thread may have taken it.
            warnings.warn(_doubts.popleft(), InputWarning, stacklevel=_callers_level())


def forget_doubts() -> None:
    """What was refused needs no warning."""
    _doubts.clear()
