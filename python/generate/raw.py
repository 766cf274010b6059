"""Writes _c.py, which has the headers' types and functions for ctypes."""

from collections import Counter

from headers import NUMBERS, Function, Headers, Member, Type

# As slv_side_name and the messages have them.
SIDES = ["x-", "x+", "y-", "y+", "z-", "z+", "all"]


def words_of(enum: str, names: list[str]) -> list[str]:
    """SLV_REDUCE_SUM is "sum", since all of its enum but one begin with SLV_REDUCE_."""
    if enum == "slv_side":
        return SIDES
    words = [name.removeprefix("SLV_").lower() for name in names]
    prefix, count = Counter(
        word.partition("_")[0] + "_" * ("_" in word) for word in words
    ).most_common(1)[0]
    shared = count >= max(2, len(words) - 1)
    return [word.removeprefix(prefix) if shared else word for word in words]


def count_of(member: Member, members: list[Member]) -> str:
    """The member that says how many a pointer has: region_count for regions."""
    names = (f"{member.name[:-1]}_count", f"{member.name[:-2]}_count", f"{member.name}_count")
    is_list = member.type.target and not member.type.length
    return next((each.name for each in members if is_list and each.name in names), "")


def ctype(it: Type, headers: Headers) -> str:
    if not it.target:
        return (
            "None"
            if it.name == "void"
            else f"C.{NUMBERS[it.name]}"
            if it.name in NUMBERS
            else it.name
        )
    if it.length:
        return f"{ctype(it.target, headers)} * {it.length}"
    if it.pointee == "char":
        return "C.c_char_p"
    if it.pointee in headers.callbacks:
        return it.pointee
    known = ("", *NUMBERS, *headers.enums, *headers.structs, *headers.handles)
    return f"C.POINTER({ctype(it.target, headers)})" if it.pointee in known else "C.c_void_p"


def signature(function: Function, headers: Headers) -> str:
    types = [ctype(each.type, headers) for each in function.parameters]
    types = [
        f"C.POINTER({text})" if each.type.length else text
        for text, each in zip(types, function.parameters, strict=True)
    ]
    return ", ".join([ctype(function.result, headers), *types])


def text_of(headers: Headers) -> str:
    lines = [
        '"""The C API for ctypes. Generated from the headers."""',
        "import ctypes as C",
        "from ._library import Enum, Opaque, Struct, declare",
    ]
    for name, names in headers.enums.items():
        lines.append(f"class {name}(Enum): words = {tuple(words_of(name, names))!r}")
    lines += [f"class {name}(Opaque): pass" for name in headers.handles]
    for name, members in headers.structs.items():
        counts = {each.name: count for each in members if (count := count_of(each, members))}
        lines.append(f"class {name}(Struct): counts = {counts!r}")
    for name, function in headers.callbacks.items():
        lines.append(f"{name} = C.CFUNCTYPE({signature(function, headers)})")
    for name, members in headers.structs.items():
        fields = "".join(f"\n    ({each.name!r}, {ctype(each.type, headers)})," for each in members)
        lines.append(f"{name}._fields_ = [{fields}\n]")
    for function in headers.functions:
        lines.append(
            f"{function.name} = declare({function.name!r}, {signature(function, headers)})"
        )
    ready = ", ".join(f"{name!r}: {kind}" for name, kind in headers.ready_callbacks.items())
    lines.append(f"READY_CALLBACKS = {{{ready}}}")
    return "\n".join(lines) + "\n"
