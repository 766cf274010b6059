"""Calls from Python into the library, and from the library back into Python."""

from __future__ import annotations

import ctypes
import math
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from . import _c
from ._errors import Error
from ._library import library
from ._values import CONVERTERS, Conversion, Handle, from_c, hint, to_c

# A fact changes nothing, and may be asked for in a patch function too.
FACT, LOCAL, COLLECTIVE = range(3)

# In place of an argument: what the function fills in, and how much room there is for it.
FILLED, CAPACITY = object(), object()
FIRST_CAPACITY = 1024
TASK_FAILED = _c.slv_status.words.index("task_failed")

OWN_PACKAGES = (__package__, "concurrent.futures")

# These last only for the call, and Ctrl-C ends them.
RUNS = ("slv_run", "slv_run_once")


def argument_to_c(kind: Any, value: Any, what: str, it: Conversion) -> Any:
    target = kind._type_ if issubclass(kind, ctypes._Pointer) else None
    if target and issubclass(target, ctypes.Array):
        return ctypes.pointer(to_c(target, value, what, it))
    if target and isinstance(value, dict):
        return ctypes.pointer(to_c(target, value, "", it))
    return to_c(kind, value, what, it)


def call(function: Any, manner: int, *given: Any) -> Any:
    """Converts the arguments and the result, and raises the runtime's failure."""
    try:
        return _call(function, manner, given)
    except (Error, TypeError) as error:
        # The way through the binding says nothing of the mistake, unless it led back to the user.
        trace = error.__traceback__
        while trace and trace.tb_frame.f_globals.get("__package__") in OWN_PACKAGES:
            trace = trace.tb_next
        error.__traceback__ = trace
        raise


def _call(function: Any, manner: int, given: tuple[Any, ...]) -> Any:
    it = Conversion(parent=given[0] if given and isinstance(given[0], Handle) else None)
    has_capacity = any(value is CAPACITY for value in given)
    filled: Any = None
    arguments: list[Any] = []
    for n, (kind, value) in enumerate(zip(function.argtypes, given, strict=True)):
        if value is FILLED:
            filled = None if has_capacity else kind._type_()
            arguments.append(None if has_capacity else ctypes.pointer(filled))
        elif value is not CAPACITY:
            what = f"argument {n + (not it.parent)} of {function.__name__}"
            arguments.append(argument_to_c(kind, value, what, it))

    def invoke() -> Any:
        if not it.runtime:
            return function(*arguments)
        if function.__name__ not in RUNS:
            it.runtime._kept += it.callbacks
        return it.runtime._invoke(function, manner, arguments)

    if has_capacity:
        values, count = np.empty(0), 0
        while count >= len(values):
            values = np.empty(max(FIRST_CAPACITY, 2 * count))
            arguments[len(given) - 2 :] = [
                values.ctypes.data_as(function.argtypes[-2]),
                len(values),
            ]
            count = invoke()
        return values[:count].copy()
    result = invoke()
    if filled is None:
        return from_c(result, it)
    return None if result is False else from_c(filled, it)


def callback_to_c(kind: Any, function: Callable[..., Any] | str, it: Conversion) -> Any:
    ready = [name[4:] for name, its in _c.READY_CALLBACKS.items() if its is kind]
    if isinstance(function, str) and function in ready:
        return ctypes.cast(getattr(library, f"slv_{function}"), kind)
    if isinstance(function, str) and ready:
        raise TypeError(f"cannot be {function!r}; {hint(function, ready)}")
    if not callable(function):
        raise TypeError(f"must be a function, not {type(function).__name__}")
    runtime, is_number = it.runtime, kind._restype_ is ctypes.c_double
    assert runtime

    def call_back(*given: Any) -> Any:
        try:
            passed = [
                value
                for value, its in zip(given, kind._argtypes_, strict=True)
                if its is not ctypes.c_void_p
            ]
            result = function(*(from_c(value, Conversion(runtime)) for value in passed))
            if is_number:
                return float(result)
            runtime._hand_back()
            return 0
        except BaseException as error:
            runtime._keep_exception(error, "a callback")
            return math.nan if is_number else TASK_FAILED

    it.callbacks.append(kind(call_back))
    return it.callbacks[-1]


for _kind in vars(_c).values():
    if isinstance(_kind, type) and issubclass(_kind, ctypes._CFuncPtr):  # type: ignore[attr-defined]
        CONVERTERS[_kind] = partial(callback_to_c, _kind)
