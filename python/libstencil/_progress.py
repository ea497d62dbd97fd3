"""Progress reports and Ctrl-C during long runs."""

import contextlib
import queue
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeAlias

import numpy as np

from . import _structs as c
from ._native import CancelledError
from .errors import ArgumentError

Progress: TypeAlias = Callable[[int, int], object]


def _print_progress(done: int, total: int) -> None:
    print(f"\rstep {done} of {total}", end="\n" if done == total else "", file=sys.stderr, flush=True)


def reporter(progress: object) -> Callable[[int, int], bool]:
    """A function that passes a report on, and says whether to go on."""
    report = _print_progress if progress is True else progress or (lambda *_: None)
    if not callable(report):
        raise ArgumentError(f"progress must be True or a function of (done, total), not {progress!r:.80}")

    def goes_on(done: int, total: int) -> bool:
        answer = report(done, total)
        return not isinstance(answer, bool | np.bool_) or bool(answer)

    return goes_on


def watch(work: Callable[[Any], None], goes_on: Callable[[int, int], bool]) -> None:
    """Calls `work` with a stencil_progress, whose reports come to `goes_on` on this thread.

    An exception cannot pass through C, and Python raises Ctrl-C on the main thread. So another thread does the work,
    and stands still during each report.
    """
    reports: queue.SimpleQueue[tuple[int, int] | None] = queue.SimpleQueue()
    answers: queue.SimpleQueue[bool] = queue.SimpleQueue()
    stopped = threading.Event()

    def ask(_: object, done: int, total: int) -> bool:
        reports.put((done, total))
        return not stopped.is_set() and answers.get()

    with ThreadPoolExecutor(1) as worker:
        try:
            future = worker.submit(work, c.Progress(ask))
            future.add_done_callback(lambda _: reports.put(None))
            while (report := reports.get()) and goes_on(*report):
                answers.put(True)
        finally:
            stopped.set()
            answers.put(False)
    with contextlib.suppress(CancelledError):
        future.result()
