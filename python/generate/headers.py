"""Reads the public headers into plain descriptions of their types and functions."""

import re
import subprocess
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from pycparser import c_ast, c_generator, c_parser  # type: ignore[import-untyped]

NUMBERS = {
    "bool": "c_bool",
    "char": "c_char",
    "signed char": "c_byte",
    "unsigned char": "c_ubyte",
    "short": "c_short",
    "unsigned short": "c_ushort",
    "int": "c_int",
    "long": "c_long",
    "long long": "c_longlong",
    "unsigned": "c_uint",
    "unsigned long long": "c_ulonglong",
    "int32_t": "c_int32",
    "uint32_t": "c_uint32",
    "int64_t": "c_int64",
    "uint64_t": "c_uint64",
    "size_t": "c_size_t",
    "float": "c_float",
    "double": "c_double",
}

# The parser never sees the system's headers, so it is told only that these are types.
PRELUDE = "".join(
    f"typedef int {name};" for name in (*NUMBERS, "FILE") if name.endswith(("_t", "E"))
)

# The only structs under detail/ that Python looks into.
INSIGHTS = ("slv_kernel", "slv_arg")


@dataclass(frozen=True)
class Type:
    """A named type, or else a pointer to `target`, or with a length an array of it."""

    name: str = ""
    target: "Type | None" = None
    length: int = 0
    const: bool = False

    @property
    def pointee(self) -> str:
        return self.target.name if self.target and not self.length else ""


@dataclass
class Member:
    """Of a struct, or a parameter."""

    name: str
    type: Type
    doc: str = ""


@dataclass
class Function:
    name: str
    result: Type
    parameters: list[Member]
    doc: str


@dataclass
class Headers:
    enums: dict[str, list[str]] = field(default_factory=dict)
    structs: dict[str, list[Member]] = field(default_factory=dict)
    handles: list[str] = field(default_factory=list)
    callbacks: dict[str, Function] = field(default_factory=dict)
    ready_callbacks: dict[str, str] = field(default_factory=dict)  # the type of each
    functions: list[Function] = field(default_factory=list)
    constants: dict[str, float] = field(default_factory=dict)
    docs: dict[str, str] = field(default_factory=dict)


@cache
def lines_of(file: str) -> list[str]:
    return Path(file).read_text().splitlines(keepends=True)


def doc_of(node: Any) -> str:
    """The comment after a declaration, or else the one before it."""
    lines = lines_of(node.coord.file)
    before, rest = "".join(lines[: node.coord.line - 1]), "".join(lines[node.coord.line - 1 :])
    found = re.match(r"[^\n]*/\*\*<(.*?)\*/", rest, re.S) or re.match(
        r".*/\*\*(?!<)((?:(?!\*/).)*)\*/\n\Z", before, re.S
    )
    return " ".join(re.sub(r"\n *\*", " ", found[1]).split()) if found else ""


def value_of(node: Any, known: dict[str, int]) -> int:
    text = c_generator.CGenerator().visit(node)
    return int(eval(text.replace("/", "//"), {"__builtins__": {}}, known))


def type_of(node: Any, known: dict[str, int]) -> Type:
    if isinstance(node, c_ast.PtrDecl):
        return Type(target=type_of(node.type, known), const="const" in node.quals)
    if isinstance(node, c_ast.ArrayDecl):
        return Type(target=type_of(node.type, known), length=value_of(node.dim, known))
    if isinstance(node, c_ast.FuncDecl):
        return Type("void")
    inner = node.type
    name = " ".join(inner.names) if isinstance(inner, c_ast.IdentifierType) else inner.name
    return Type("bool" if name == "_Bool" else name, const="const" in node.quals)


def members_of(node: Any, known: dict[str, int]) -> list[Member]:
    members = []
    for each in node.decls:
        if isinstance(each.type, c_ast.Union):
            if not all(isinstance(choice.type, c_ast.PtrDecl) for choice in each.type.decls):
                raise SystemExit(f"{each.coord}: Python can bind only unions of pointers")
            members.append(Member(each.type.decls[0].name, Type(target=Type("void"))))
        else:
            members.append(Member(each.name, type_of(each.type, known), doc_of(each)))
    return members


def function_of(node: Any, known: dict[str, int]) -> Function:
    listed = node.type.args.params
    parameters = [
        Member(each.name, type_of(each.type, known))
        for each in listed
        if not isinstance(each, c_ast.EllipsisParam) and each.name
    ]
    return Function(node.name, type_of(node.type.type, known), parameters, doc_of(node))


def preprocess(compiler: str, include: Path, *flags: str) -> str:
    headers = [*sorted(include.glob("selvedge/*.h")), include / "selvedge/detail/sweep.h"]
    return subprocess.run(
        [compiler, "-E", "-std=c11", f"-I{include}", "-D__attribute__(x)=", *flags, "-"],
        input="".join(f'#include "{each}"\n' for each in headers if each.name != "kernel.h"),
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    ).stdout


def own_declarations(text: str, include: Path) -> str:
    """Leaves out the system's headers, and the bodies of inline functions."""
    kept, own, in_body = [], False, False
    for line in text.splitlines():
        if marker := re.match(r'# \d+ "(.*)"', line):
            own = Path(marker[1]).is_relative_to(include)
            line = marker[0]
        in_body = in_body and line != "}"
        if own:
            kept.append(line if marker or not in_body else "")
        in_body = in_body or (own and line == "{")
    return PRELUDE + "\n" + "\n".join(kept)


def read_constants(macros: str) -> dict[str, float]:
    macros = macros.replace(" DBL_MIN\n", " 2.2250738585072014e-308\n")
    found = re.findall(r"^#define SLV_(\w*[^_\s]) \(?(-?\d[\d.e-]*)\)?$", macros, re.M)
    return {name: int(text) if text.lstrip("-").isdigit() else float(text) for name, text in found}


def read(compiler: str, include: Path) -> Headers:
    found = Headers(constants=read_constants(preprocess(compiler, include, "-dM")))
    known: dict[str, int] = {}
    text = own_declarations(preprocess(compiler, include), include)
    for node in c_parser.CParser().parse(text).ext:
        if not isinstance(node, c_ast.Typedef | c_ast.Decl):
            continue
        inner = node.type.type if isinstance(node.type, c_ast.TypeDecl) else node.type
        public = Path(node.coord.file).parent.name != "detail"
        if isinstance(inner, c_ast.Enum) and inner.values:
            if any(each.value for each in inner.values.enumerators) and public:
                raise SystemExit(f"{node.coord}: Python can bind only enums that count from 0")
            found.enums[node.name] = [each.name for each in inner.values.enumerators]
            known.update({name: n for n, name in enumerate(found.enums[node.name])})
        elif isinstance(inner, c_ast.Struct) and (public or inner.name in INSIGHTS):
            found.docs[inner.name] = doc_of(node)
            if inner.decls:
                found.structs[inner.name] = members_of(inner, known)
            elif inner.name not in INSIGHTS and inner.name not in found.handles:
                found.handles.append(inner.name)
        elif isinstance(inner, c_ast.FuncDecl) and isinstance(node, c_ast.Typedef) and public:
            found.callbacks[node.name] = function_of(node, known)
        elif isinstance(inner, c_ast.FuncDecl) and public and "static" not in node.storage:
            found.functions.append(function_of(node, known))
        elif isinstance(inner, c_ast.IdentifierType) and inner.names[0] in found.callbacks:
            found.ready_callbacks[node.name] = inner.names[0]
    return found
