"""Turns Python's values into C's and back, by their types in the headers."""

from __future__ import annotations

import ctypes
import difflib
import keyword
import numbers
import os
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _c
from ._errors import BadInput
from ._library import Enum, Opaque, Struct, address_of

if TYPE_CHECKING:
    from ._runtime import Runtime

CLASSES: dict[Any, Any] = {}  # that stand for C's structs
DTYPES: dict[str, np.dtype[Any]] = {
    "double": np.dtype("f8"),
    "float": np.dtype("f4"),
    "int": np.dtype("i4"),
}


class Handle:
    """Something that belongs to a runtime, and lasts until that is closed."""

    _pointer: Any
    _runtime: Runtime
    _parent: Handle | None  # whose method gave it

    def __init_subclass__(cls, of: Any = None) -> None:
        if of:
            CLASSES[of] = cls

    def __init__(self) -> None:
        raise TypeError(f"a {type(self).__name__} comes from a method, such as Runtime.grid")

    def __repr__(self) -> str:
        return f"<{type(self).__name__} of Selvedge>"

    def __setattr__(self, name: str, value: Any) -> None:
        """A misspelt name, as in `scalar.val = 2`, would otherwise do nothing."""
        if name[0] != "_" and not isinstance(getattr(type(self), name, None), property):
            raise AttributeError(f"a {type(self).__name__} has no {name!r} to set")
        object.__setattr__(self, name, value)

    def __reduce__(self) -> Any:
        raise TypeError(f"a {type(self).__name__} belongs to its runtime, and cannot be copied")


class Record:
    """A struct that the library has returned."""

    def __init_subclass__(cls, of: Any) -> None:
        CLASSES[of] = cls


@dataclass(frozen=True, eq=False, repr=False)
class Use:
    """One argument of a task, and what the task does with it: see reads_old and its like."""

    _struct: Any
    _kept: list[Any]


@dataclass
class Conversion:
    """The state of one call."""

    runtime: Runtime | None = None
    parent: Handle | None = None
    kept: list[Any] = field(default_factory=list)  # what C's pointers point to
    callbacks: list[Any] = field(default_factory=list)

    def meet(self, handle: Handle) -> None:
        if not handle._runtime._pointer:
            raise BadInput(f"the runtime of this {type(handle).__name__} has been closed")
        if self.runtime and handle._runtime is not self.runtime:
            raise BadInput(f"this {type(handle).__name__} belongs to another runtime")
        self.runtime = handle._runtime
        self.kept.append(handle)


# For types that other modules know better. Each takes a value and the conversion.
CONVERTERS: dict[Any, Callable[[Any, Conversion], Any]] = {}

# Each may rewrite the members that are given for a struct, before they are converted.
ADJUSTERS: dict[Any, Callable[[dict[str, Any], Conversion], None]] = {}


def refusal(what: str, wanted: str, value: Any) -> TypeError:
    return TypeError(f"{what} must be {wanted}, not {type(value).__name__}")


def hint(word: str, choices: Iterable[str]) -> str:
    choices = list(choices)
    close = difflib.get_close_matches(word, choices, n=1)
    return f"did you mean {close[0]!r}?" if close else f"choose from {', '.join(choices)}"


def python_name(name: str) -> str:
    return name + "_" * keyword.iskeyword(name)


def items_of(value: Any, what: str) -> list[Any]:
    if isinstance(value, str | bytes | Mapping) or not isinstance(value, Iterable):
        raise refusal(what, "a sequence", value)
    return list(value)


def number_to_c(kind: Any, value: Any, what: str) -> Any:
    is_bool = isinstance(value, bool | np.bool_)
    if kind is ctypes.c_bool:
        if not is_bool:
            raise refusal(what, "True or False", value)
        return kind(bool(value))
    is_real = kind in (ctypes.c_double, ctypes.c_float)
    if is_bool or not isinstance(value, numbers.Real if is_real else numbers.Integral):
        raise refusal(what, "a number" if is_real else "an integer", value)
    if not is_real and kind(value).value != value:
        raise BadInput(f"{what} is out of range: {value}")
    return kind(value)


def enum_to_c(kind: Any, value: Any, what: str) -> Any:
    if kind is _c.slv_type and value not in kind.words:
        try:
            dtype = DTYPES["int"] if value is int else np.dtype(value)
        except TypeError:
            dtype = None
        value = next(
            (word for word, its in DTYPES.items() if dtype is not None and its == dtype), str(value)
        )
    if not isinstance(value, str):
        raise refusal(what, f"one of {', '.join(map(repr, kind.words))}", value)
    if value not in kind.words:
        raise BadInput(f"{what} cannot be {value!r}; choose from {', '.join(kind.words)}")
    return kind(kind.words.index(value))


def text_to_c(value: Any, what: str, it: Conversion) -> Any:
    if not isinstance(value, str | os.PathLike):
        raise refusal(what, "a string", value)
    text = os.fsencode(value)
    if b"\0" in text:
        raise BadInput(f"{what} has a null character")
    it.kept.append(text)
    return ctypes.c_char_p(text)


def array_to_c(kind: Any, value: Any, what: str, it: Conversion) -> Any:
    items = items_of(value, what)
    if len(items) > kind._length_:
        raise BadInput(f"{what} has {len(items)} entries, which is too many")
    return kind(*(to_c(kind._type_, each, f"{what}[{n}]", it) for n, each in enumerate(items)))


def list_to_c(kind: Any, value: Any, what: str, it: Conversion) -> tuple[Any, int]:
    """A pointer to the entries, which end with one of zeros, and their count."""
    items = [value] if isinstance(value, numbers.Real) else items_of(value, what)
    it.kept.append(array_to_c(kind._type_ * (len(items) + 1), items, what, it))
    return ctypes.cast(it.kept[-1], kind), len(items)


def members_to_c(kind: Any, given: Mapping[str, Any], prefix: str, it: Conversion) -> Any:
    members = {
        python_name(name): (name, its)
        for name, its in kind._fields_
        if its is not ctypes.c_void_p and name not in kind.counts.values()
    }
    for name in given:
        if name not in members:
            raise TypeError(f"{prefix}{name} is unknown; {hint(str(name), members)}")
    given = {name: value for name, value in given.items() if value is not None}
    if kind in ADJUSTERS:
        ADJUSTERS[kind](given, it)
    struct = kind()
    for key, value in given.items():
        name, its = members[key]
        if name in kind.counts:
            pointer, count = list_to_c(its, value, prefix + key, it)
            setattr(struct, name, pointer)
            setattr(struct, kind.counts[name], count)
        else:
            setattr(struct, name, to_c(its, value, prefix + key, it))
    return struct


def struct_to_c(kind: Any, value: Any, what: str, it: Conversion) -> Any:
    """It takes a dict, a record, a tuple of members, or the value of one member. That is the first,
    or else the first double, handle or use that the value fits."""
    names = [python_name(name) for name, _ in kind._fields_]
    if kind in CLASSES and isinstance(value, CLASSES[kind]):
        value = {each.name: getattr(value, each.name) for each in fields(value)}
    elif isinstance(value, tuple) and len(value) <= len(names):
        value = dict(zip(names, value, strict=False))
    if isinstance(value, Mapping):
        return members_to_c(kind, value, what and f"{what}.", it)
    for name, (_, its) in zip(names, kind._fields_, strict=True):
        is_handle = issubclass(its, ctypes._Pointer) and issubclass(its._type_, Opaque)
        if name == names[0] or is_handle or its in (ctypes.c_double, _c.slv_use):
            with suppress(TypeError):
                return members_to_c(kind, {name: value}, f"{what}.", it)
    raise refusal(what, f"a dict with some of {', '.join(names)}", value)


def to_c(kind: Any, value: Any, what: str, it: Conversion) -> Any:
    """`what` names the value in a message. None is zero, which C takes for the default."""
    if value is None:
        return kind()
    if isinstance(value, kind):
        return value
    if kind in CONVERTERS:
        try:
            return CONVERTERS[kind](value, it)
        except TypeError as error:
            raise TypeError(f"{what} {error}") from None
    if issubclass(kind, Enum):
        return enum_to_c(kind, value, what)
    if issubclass(kind, Struct):
        return struct_to_c(kind, value, what, it)
    if issubclass(kind, ctypes.Array):
        return array_to_c(kind, value, what, it)
    if kind is ctypes.c_char_p:
        return text_to_c(value, what, it)
    if not issubclass(kind, ctypes._Pointer):
        return number_to_c(kind, value, what)
    if not issubclass(kind._type_, Opaque):
        return list_to_c(kind, value, what, it)[0]
    if not isinstance(value, CLASSES[kind._type_]):
        raise refusal(what, f"a {CLASSES[kind._type_].__name__}", value)
    it.meet(value)
    return value._pointer


def handle_from_c(pointer: Any, it: Conversion) -> Handle:
    assert it.runtime
    known, key = it.runtime._handles, address_of(pointer)
    if key not in known:
        handle = known[key] = object.__new__(CLASSES[pointer._type_])
        handle._pointer = ctypes.cast(key, type(pointer))  # a copy, as it may lie in a struct
        handle._runtime, handle._parent = it.runtime, it.parent
    return known[key]


def struct_from_c(struct: Any, it: Conversion) -> Any:
    record, members = CLASSES[type(struct)], {}
    for name in record.__dataclass_fields__:
        c_name = name.removesuffix("_")
        value = getattr(struct, c_name)
        if c_name not in struct.counts:
            members[name] = from_c(value, it)
            continue
        items = value[: getattr(struct, struct.counts[c_name])] if value else []
        is_numeric = not issubclass(value._type_, Struct | Enum | ctypes._Pointer | ctypes.c_char_p)
        members[name] = np.array(items, value._type_) if is_numeric else from_c(items, it)
    return record(**members)


def from_c(value: Any, it: Conversion) -> Any:
    """A copy, which owes nothing to the library's memory."""
    if isinstance(value, bytes):
        return os.fsdecode(value)
    if isinstance(value, Enum):
        return value.word
    if isinstance(value, _c.slv_use):
        return Use(value, it.kept)
    if isinstance(value, Struct):
        return struct_from_c(value, it)
    if isinstance(value, ctypes.Array | list):
        items = [from_c(each, it) for each in value]
        while items and items[-1] is None:
            items.pop()
        return tuple(items)
    if not isinstance(value, ctypes._Pointer):
        return value
    pointer: Any = value
    if not pointer:
        return None
    if issubclass(pointer._type_, Opaque):
        return handle_from_c(pointer, it)
    if issubclass(pointer._type_, Struct):
        return from_c(pointer.contents, it)
    count = 0
    while pointer[count]:
        count += 1
    return from_c(pointer[:count], it)
