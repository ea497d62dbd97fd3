"""Progress reports, callbacks and Ctrl-C during long runs."""

from __future__ import annotations

import contextlib
import functools
import importlib.util
import queue
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, Protocol, TypeAlias, runtime_checkable

import numpy as np

from . import _structs as c
from ._errors import ArgumentError, CancelledError
from ._native import call, share
from ._ranks import needs_one_thread, tell
from ._reports import WORKER, warn_of_doubts


@runtime_checkable
class ProgressBar(Protocol):
    def update(self, n: int, /) -> object: ...

    def close(self) -> object: ...


Progress: TypeAlias = Callable[[int, int], object] | ProgressBar
Ask: TypeAlias = Callable[[Callable[[], bool]], bool]
"""Has the caller's thread run a function, and says whether to go on."""


def _print_progress(unit: str, done: int, total: int) -> None:
    print(f"\r{unit} {done} of {total}", end="\n" if done == total else "", file=sys.stderr, flush=True)


class _Bar:
    """Advances a bar of tqdm's, which may count several calls. It closes one that it made."""

    def __init__(self, bar: Any, unit: str) -> None:
        self._bar, self._owned, self._unit, self._done = bar, bar is None, unit, 0

    def __call__(self, done: int, total: int) -> None:
        if self._bar is None:
            self._bar = importlib.import_module("tqdm.auto").tqdm(total=total, unit=self._unit)
        self._bar.update(done - self._done)
        self._done = done
        if self._owned and done == total:
            self._bar.total = total  # A run that converges ends early.
            self._bar.close()


def reporter(progress: object, unit: str = "step") -> Callable[[int, int], bool]:
    """A function that passes a report on, and says whether to go on."""
    report: object
    if progress is True:
        report = _Bar(None, unit) if importlib.util.find_spec("tqdm") else functools.partial(_print_progress, unit)
    elif progress is not None and not callable(progress) and isinstance(progress, ProgressBar):
        report = _Bar(progress, unit)
    else:
        report = progress or (lambda *_: None)
    if not callable(report):
        raise ArgumentError(f"progress must be True, a tqdm bar or a function of (done, total), not {progress!r:.80}")

    def goes_on(done: int, total: int) -> bool:
        answer = report(done, total)
        return not isinstance(answer, bool | np.bool_) or bool(answer)

    return goes_on


def _all_listen(grid: Any, future: Future[None]) -> bool:
    """Waits for the work. If it ended well or was cancelled, every rank was in it, and C has told them no cause."""
    return grid is not None and grid._has_ranks and isinstance(future.exception(), CancelledError | None)


@contextlib.contextmanager
def _holding_ctrl_c() -> Iterator[Callable[[], None]]:
    """Keeps Ctrl-C from being raised as a callback starts, where nothing could catch it. The function lets it in."""
    handler = signal.getsignal(signal.SIGINT)
    held: list[tuple[Any, ...]] = []

    def admit() -> None:
        while held and callable(handler):
            handler(*held.pop())

    holds = callable(handler) and threading.current_thread() is threading.main_thread()
    if holds:
        signal.signal(signal.SIGINT, lambda *given: held.append(given))
    try:
        yield admit
    finally:
        if holds:
            signal.signal(signal.SIGINT, handler)
    admit()


def _relay_here(work: Callable[[Ask], None], grid: Any) -> None:
    """As `relay`, with no other thread. What a question raises is kept until C has returned."""
    raised: list[BaseException] = []

    def ask(question: Callable[[], bool]) -> bool:
        try:
            admit()
            return not raised and question()
        except BaseException as error:
            raised.append(error)
            return False

    future: Future[None] = Future()
    with _holding_ctrl_c() as admit:
        try:
            work(ask)
            future.set_result(None)
        except Exception as error:
            future.set_exception(error)
    for failure in raised:
        if isinstance(failure, Exception) and _all_listen(grid, future):
            tell(grid, failure)
        raise share(failure)
    _conclude(grid, future)


def _conclude(grid: Any, future: Future[None]) -> None:
    if _all_listen(grid, future):
        call("grid_agree", grid._handle, 0)
    future.result()
    warn_of_doubts()


def relay(work: Callable[[Ask], None], grid: Any = None) -> None:
    """Calls `work`, whose callbacks from C pass their questions to this thread.

    An exception cannot pass through C, and Python raises Ctrl-C on the main thread. So another thread does the work,
    and stands still during each question. The ranks of `grid` all raise what a question has raised on one.
    """
    if needs_one_thread():
        return _relay_here(work, grid)
    questions: queue.SimpleQueue[Callable[[], bool] | None] = queue.SimpleQueue()
    answers: queue.SimpleQueue[bool] = queue.SimpleQueue()
    stopped = threading.Event()

    def ask(question: Callable[[], bool]) -> bool:
        questions.put(question)
        return not stopped.is_set() and answers.get()

    future: Future[None] | None = None
    with ThreadPoolExecutor(1, WORKER) as worker:
        try:
            future = worker.submit(work, ask)
            future.add_done_callback(lambda _: questions.put(None))
            while (question := questions.get()) and question():
                answers.put(True)
        except Exception as error:
            if future is None:
                raise
            stopped.set()
            answers.put(False)
            if _all_listen(grid, future):
                tell(grid, error)
            share(error)
            raise
        finally:
            stopped.set()
            answers.put(False)
    return _conclude(grid, future)


def relayed_progress(ask: Ask, goes_on: Callable[[int, int], bool]) -> Any:
    """A stencil_progress."""
    return c.Progress(lambda _, done, total: ask(lambda: goes_on(done, total)))


def watch(work: Callable[[Any], None], goes_on: Callable[[int, int], bool]) -> None:
    """Calls `work` with a stencil_progress, whose reports come to `goes_on` on this thread. Cancelling is no error."""
    with contextlib.suppress(CancelledError):
        relay(lambda ask: work(relayed_progress(ask, goes_on)))
