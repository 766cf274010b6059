"""Lets Ctrl-C end a run. Python handles signals only between its own statements, so a thread of
ours hears of them through a pipe, and tells the library."""

import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from types import FrameType

_lock = threading.Lock()
_listeners: list[Callable[[], None]] = []


def _watch(pipe: int) -> None:
    while number := os.read(pipe, 1):
        with _lock:
            if number[0] == signal.SIGINT and _listeners:
                _listeners[0]()


@cache
def _pipe() -> int:
    reading, writing = os.pipe()
    os.set_blocking(writing, False)
    threading.Thread(target=_watch, args=(reading,), name="selvedge", daemon=True).start()
    return writing


@contextmanager
def deferred_interrupts(listener: Callable[[], None]) -> Iterator[None]:
    """Calls `listener` on another thread at each Ctrl-C, and raises KeyboardInterrupt only at the
    end, or at the second. A program with a handler of its own is left alone."""
    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        yield
        return
    count = 0

    def note(number: int, frame: FrameType | None) -> None:
        nonlocal count
        count += 1
        if count > 1 and frame and frame.f_globals.get("__package__") != __package__:
            raise KeyboardInterrupt

    signal.signal(signal.SIGINT, note)
    _listeners.append(listener)
    earlier = signal.set_wakeup_fd(_pipe(), warn_on_full_buffer=False)
    try:
        yield
    finally:
        signal.set_wakeup_fd(earlier)
        with _lock:
            _listeners.clear()
        signal.signal(signal.SIGINT, signal.default_int_handler)
    if count:
        raise KeyboardInterrupt
