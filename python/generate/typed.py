"""Writes _api.py, which has a class for each handle and a typed method for each function.

A descriptor's members become keyword arguments, and what a function fills in becomes its result.
"""

import keyword
import re
import textwrap

from headers import NUMBERS, Function, Headers, Member, Type
from raw import count_of, words_of

# The modules whose classes add to the generated ones.
EXTENDED = {
    "slv_runtime": "_runtime",
    "slv_grid": "_variables",
    "slv_var": "_variables",
    "slv_scalar": "_variables",
    "slv_particles": "_variables",
    "slv_graph": "_tasks",
}

# What Python does in its own way, or leaves to mpi4py and to exceptions.
UNBOUND = re.compile(
    r"slv_(start|finish|allocate|agree_on|fail|failure\w*|interrupt|constant|graph_add|"
    r"particles_add|scalar_[gs]et|var_(read|read_level|blocks|hold)|"
    r"(hold|patch|collective|report)_\w+|\w+_name)"
)
UNBOUND_HANDLES = ("slv_hold", "slv_collective")
UNBOUND_MEMBERS = {
    "slv_task_desc": ("kernel", "function", "gpu_function", "uses", "replayable"),
    "slv_collective_desc": ("bytes", "type", "on_gpu", "threads"),
}
RENAMED = {"describe": "info", "describe_level": "level_info", "add_var": "var"}

# One value stands for all axes: see _variables.py.
ON_EACH_AXIS = {"slv_grid_desc": ("patch", "patches", "periodic", "lower", "upper")}

# The first member, which a call takes without a keyword, is needed unless it is one of these.
OPTIONAL_FIRST = ("init", "until")


class Unbindable(Exception):
    """A type that Python cannot pass safely, such as a pointer to memory of unknown size."""


def class_name(name: str) -> str:
    return name.removeprefix("slv_").title().replace("_", "")


def options_name(struct: str) -> str:
    return class_name(struct.removesuffix("_desc")) + "Options"


def python_name(name: str) -> str:
    return name + "_" * keyword.iskeyword(name)


def docstring(doc: str, members: list[Member], indent: str) -> list[str]:
    paragraphs = [textwrap.fill(doc, 90)] if doc else []
    described = [
        textwrap.fill(f"{python_name(each.name)}: {each.doc}", 90, subsequent_indent="    ")
        for each in members
        if each.doc
    ]
    text = "\n\n".join(paragraphs + ["\n".join(described)] * bool(described))
    quoted = '"""' + text.replace("\\", "\\\\") + " " * text.endswith('"') + '"""'
    return [indent + line if line else "" for line in quoted.splitlines()] if text else []


def number_name(name: str) -> str:
    return "bool" if name == "bool" else "float" if name in ("double", "float") else "int"


class Writer:
    def __init__(self, headers: Headers) -> None:
        self.headers = headers
        self.types: dict[str, list[str]] = {}  # the text of each that is in use
        self.methods: dict[str, list[str]] = {name: [] for name in headers.handles}
        self.functions: dict[str, list[str]] = {}

    def members(self, struct: str) -> list[Member]:
        members = self.headers.structs[struct]
        hidden = (*UNBOUND_MEMBERS.get(struct, ()), *(count_of(each, members) for each in members))
        return [each for each in members if each.name not in hidden and each.type.pointee != "void"]

    def literal(self, enum: str) -> str:
        words = ", ".join(map(repr, words_of(enum, self.headers.enums[enum])))
        self.types[class_name(enum)] = [f"{class_name(enum)} = Literal[{words}]"]
        return class_name(enum)

    def options(self, struct: str) -> str:
        """The dict that stands for a struct."""
        name = options_name(struct)
        if name not in self.types:
            members = self.members(struct)
            self.types[name] = [
                f"class {name}(TypedDict, total=False):",
                *docstring(self.headers.docs[struct], members, "    "),
                *(
                    f"    {python_name(each.name)}: {self.given_as(struct, each)}"
                    for each in members
                ),
            ]
        return name

    def record(self, struct: str) -> str:
        """The class in which a struct is returned."""
        name = class_name(struct)
        if name not in self.types:
            members, lines = self.members(struct), []
            for each in members:
                counted = bool(count_of(each, self.headers.structs[struct]))
                lines.append(f"    {python_name(each.name)}: {self.returned(each.type, counted)}")
            self.types[name] = [
                "@dataclass(frozen=True)",
                f"class {name}(Record, of=_c.{struct}):",
                *docstring(self.headers.docs[struct], members, "    "),
                *lines,
            ]
        return name

    def given_as(self, struct: str, member: Member) -> str:
        if member.name in ON_EACH_AXIS.get(struct, ()) and member.type.target:
            return f"{self.given(member.type)} | {self.given(member.type.target)}"
        return self.given(member.type)

    def given_struct(self, struct: str) -> str:
        """A dict, a record, a tuple of its members, or one member: see struct_to_c."""
        plain = [
            each.type
            for n, each in enumerate(self.members(struct))
            if (n == 0 and not each.type.length)
            or each.type.name in ("double", "slv_use")
            or each.type.pointee in self.headers.handles
        ]
        choices = [self.options(struct), "Record", "tuple[Any, ...]"]
        choices += [choice for each in plain for choice in self.given(each).split(" | ")]
        return " | ".join(dict.fromkeys(choices))

    def given_callback(self, name: str) -> str:
        function = self.headers.callbacks[name]
        passed = [each.type for each in function.parameters if each.type.pointee != "void"]
        types = ", ".join(self.returned(each).removesuffix(" | None") for each in passed)
        result = "float" if function.result.name == "double" else "object"
        ready = [
            repr(each[4:]) for each, kind in self.headers.ready_callbacks.items() if kind == name
        ]
        return f"Callable[[{types}], {result}]" + f" | Literal[{', '.join(ready)}]" * bool(ready)

    def given(self, it: Type) -> str:
        """The annotation of an argument."""
        if it.name in NUMBERS:
            return number_name(it.name)
        if it.name in self.headers.enums:
            return self.literal(it.name) + " | DTypeLike" * (it.name == "slv_type")
        if it.name == "slv_use":
            return "Use | Var | Scalar"
        if it.name in self.headers.structs:
            return self.given_struct(it.name)
        if it.target and it.length:
            return (
                "Sequence[Argument]"
                if it.target.name == "slv_use"
                else f"Sequence[{self.given(it.target)}]"
            )
        if it.pointee in self.headers.handles or it.pointee == "slv_kernel":
            return class_name(it.pointee)
        if it.pointee in self.headers.callbacks:
            return self.given_callback(it.pointee)
        if not it.target or not it.target.const or it.pointee == "void":
            raise Unbindable
        if it.pointee == "char":
            return "str | PathLike[str]"
        return "ArrayLike" if it.pointee in NUMBERS else f"Sequence[{self.given(it.target)}]"

    def returned(self, it: Type, counted: bool = False) -> str:
        """The annotation of a result."""
        if it.name in NUMBERS:
            return number_name(it.name)
        if it.name in self.headers.enums:
            return self.literal(it.name)
        if it.name == "slv_use":
            return "Use"
        if it.name in self.headers.structs:
            return self.record(it.name)
        if not it.target:
            raise Unbindable
        if it.target.name == "char":
            return "str" if it.length else "str | None"
        if counted and it.pointee in NUMBERS:
            return "NDArray[Any]"
        if it.length or counted or it.target.target:
            return f"tuple[{self.returned(it.target)}, ...]"
        if it.pointee in self.headers.handles:
            return f"{class_name(it.pointee)} | None"
        if it.pointee not in self.headers.structs:
            raise Unbindable
        return f"{self.record(it.pointee)} | None"

    def place_of(self, function: Function) -> tuple[str, str]:
        """The handle whose method it is, if any, and its name there."""
        name = function.name.removeprefix("slv_")
        handle = function.parameters[0].type.pointee if function.parameters else ""
        if handle not in self.headers.handles:
            return "", name
        own = name.removeprefix(handle.removeprefix("slv_") + "_")
        if (
            own == name
            and handle not in ("slv_runtime", "slv_graph")
            and not name.endswith("_create")
        ):
            return "", name
        own = re.sub(r"^create_|_(create|get)$", "", own)
        return handle, RENAMED.get(own, own)

    def keywords(self, struct: str, is_last: bool) -> list[str]:
        first, *rest = self.members(struct)
        declared = [
            f"{python_name(each.name)}: {self.given_as(struct, each)} | None = None"
            for each in rest
        ]
        head = f"{python_name(first.name)}: {self.given_as(struct, first)}"
        if first.name in OPTIONAL_FIRST or (
            first.name == "name" and "Required" not in first.doc.title() and is_last
        ):
            head += " | None = None"
        return [head, *["*"] * bool(declared), *declared]

    def add(self, function: Function) -> None:
        handle, name = self.place_of(function)
        declared, passed = ["self"] * bool(handle), ["self"] * bool(handle)
        described: list[Member] = []
        descriptor: list[str] = []
        body: list[str] = []
        result = "None" if function.result.name in ("void", "slv_status") else ""
        parameters = function.parameters[bool(handle) :]
        for n, each in enumerate(parameters):
            target, own = each.type.target, python_name(each.name)
            if each.name == "user" and each.type.pointee == "void":
                passed.append("None")
            elif each.name == "capacity":
                passed.append("CAPACITY")
            elif [later.name for later in parameters[n + 1 :]] == [
                "capacity"
            ] and each.type.pointee == "double":
                passed.append("FILLED")
                result = "NDArray[Any]"
            elif target and each.type.pointee in self.headers.structs and not target.const:
                passed.append("FILLED")
                result = self.record(target.name) + " | None" * (function.result.name == "bool")
            elif each.type.pointee.endswith("_desc"):
                described = self.members(each.type.pointee)
                descriptor = self.keywords(each.type.pointee, n == len(parameters) - 1)
                names = [python_name(member.name) for member in described]
                body = ["    desc = {", *(f"        {name!r}: {name}," for name in names), "    }"]
                passed.append("desc")
            else:
                is_second_text = (
                    n > 0 and each.type.pointee == parameters[n - 1].type.pointee == "char"
                )
                default = " = 0" if own == "ghosts" else " | None = None" if is_second_text else ""
                declared.append(f"{own}: {self.given(each.type)}{default}")
                passed.append(own)
        result = result or self.returned(function.result).removesuffix(" | None")
        collective = "Collective" in function.doc
        is_fact = passed == ["self"] and result != "None" and not collective
        kind = "FACT" if is_fact else "COLLECTIVE" if collective else "LOCAL"
        invocation = f"call(_c.{function.name}, {kind}, {', '.join(passed)})"
        lines = [
            *["@property"] * is_fact,
            f"def {name}(",
            *(f"    {each}," for each in declared + descriptor),
            f") -> {result}:",
            *docstring(function.doc, described, "    "),
            *body,
            f"    {invocation}"
            if result == "None"
            else f"    return cast({result!r}, {invocation})",
        ]
        if handle:
            self.methods[handle] += [f"    {line}" for line in lines]
        else:
            self.functions[name] = lines


IMPORTS = """\
from __future__ import annotations
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import TYPE_CHECKING, Any, Literal, TypedDict, cast
from numpy.typing import ArrayLike, DTypeLike, NDArray
from . import _c
from ._calls import CAPACITY, COLLECTIVE, FACT, FILLED, LOCAL, call
from ._values import Handle, Record, Use
if TYPE_CHECKING:
    from ._kernels import Kernel
    from ._tasks import Argument\
"""


def text_of(headers: Headers) -> str:
    writer = Writer(headers)
    left_out = []
    for function in headers.functions:
        try:
            if not UNBOUND.fullmatch(function.name):
                writer.add(function)
        except Unbindable:
            left_out.append(function.name)
    writer.options("slv_task_desc")
    writer.literal("slv_device_choice")

    lines = ['"""The typed API. Generated from the headers."""', IMPORTS]
    lines += [f"    from .{module} import {class_name(name)}" for name, module in EXTENDED.items()]
    constants = {name: value for name, value in headers.constants.items() if name.startswith("NO_")}
    lines += [f"{name} = {value!r}" for name, value in constants.items()]
    lines += [
        line for each in (*writer.types.values(), *writer.functions.values()) for line in each
    ]
    exported = [*constants, *writer.types, *writer.functions]
    for handle, methods in writer.methods.items():
        if handle not in UNBOUND_HANDLES:
            name = class_name(handle) + "Calls" * (handle in EXTENDED)
            lines.append(f"class {name}(Handle, of=_c.{handle}):")
            lines += [*docstring(headers.docs[handle], [], "    "), *(methods or ["    pass"])]
            exported += [name] * (handle not in EXTENDED)
    lines += [f"LEFT_OUT: list[str] = {left_out!r}", f"__all__ = {sorted(exported)!r}"]
    return "\n".join(lines) + "\n"
