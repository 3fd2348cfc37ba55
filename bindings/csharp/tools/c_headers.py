"""Reads the C API with the system's preprocessor and pycparser."""

import os
import re
import subprocess
import tempfile
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from pycparser import CParser, c_ast  # type: ignore[import-untyped, import-not-found, unused-ignore]

INCLUDE = Path(__file__).resolve().parents[3] / "include"

# These stand in for the system's headers, whose extensions are not C99.
SCALARS = [f"{sign}int{bits}_t" for sign in ("", "u") for bits in (8, 16, 32, 64)] + ["size_t"]
MACROS = ["ROLLBACK_VERSION", "ROLLBACK_API_LEVEL"]


@dataclass(frozen=True)
class Value:
    """A field or a parameter."""

    name: str
    base: str
    pointers: int = 0
    length: int = 0  # Of an array.
    comment: str = ""


@dataclass(frozen=True)
class Function:
    name: str
    result: Value
    parameters: list[Value]


@dataclass(frozen=True)
class Struct:
    name: str
    fields: list[Value]  # None at all for a handle.
    comment: str


@dataclass(frozen=True)
class Constant:
    name: str
    value: int
    comment: str


@dataclass(frozen=True)
class Enum:
    constants: list[Constant]
    comment: str


@dataclass
class Api:
    macros: dict[str, int] = field(default_factory=dict)
    aliases: dict[str, Value] = field(default_factory=dict)
    enums: list[Enum] = field(default_factory=list)
    structs: dict[str, Struct] = field(default_factory=dict)
    callbacks: dict[str, Function] = field(default_factory=dict)
    functions: dict[str, Function] = field(default_factory=dict)

    def constants(self) -> dict[str, int]:
        listed = {each.name: each.value for enum in self.enums for each in enum.constants}
        return self.macros | listed


@cache
def lines_of(file: str) -> list[str]:
    return Path(file).read_text(encoding="utf-8").splitlines()


def comment_of(node: Any) -> str:  # noqa: ANN401 - pycparser's nodes have no types.
    """The `///` lines above a declaration, or else the `///<` text behind it."""
    lines, at = lines_of(node.coord.file), node.coord.line - 1
    parts: list[str] = []
    for line in reversed(lines[:at]):
        if not line.lstrip().startswith("/// "):
            break
        parts.insert(0, line.split("///", 1)[1])
    if not parts:
        at += lines[at].endswith("=")
        while "///<" in lines[at] and (not parts or lines[at].lstrip().startswith("///<")):
            parts.append(lines[at].split("///<", 1)[1])
            at += 1
    return " ".join(part.strip() for part in parts)


class Reader:
    def __init__(self) -> None:
        self.api = Api()

    def number(self, node: Any) -> int:  # noqa: ANN401
        if isinstance(node, c_ast.Constant):
            return int(node.value, 0)
        if isinstance(node, c_ast.ID):
            return self.api.constants()[node.name]
        if isinstance(node, c_ast.UnaryOp) and node.op == "-":
            return -self.number(node.expr)
        raise SystemExit(f"{node.coord}: this kind of constant is not supported")

    def value(self, name: str, node: Any, owner: str = "", comment: str = "") -> Value:  # noqa: ANN401
        """A function pointer that has no name of its own is named after its owner."""
        length = pointers = 0
        if isinstance(node, c_ast.ArrayDecl):
            length, node = self.number(node.dim), node.type
        while isinstance(node, c_ast.PtrDecl):
            pointers, node = pointers + 1, node.type
        if isinstance(node, c_ast.FuncDecl):
            callback = f"{owner}_{name}_fn" if owner else name
            self.api.callbacks[callback] = self.function(callback, node)
            return Value(name, callback, comment=comment)
        base = node.type.name if isinstance(node.type, c_ast.Struct) else " ".join(node.type.names)
        if alias := self.api.aliases.get(base):
            base, pointers = alias.base, pointers + alias.pointers
        return Value(name, base, pointers, length, comment)

    def function(self, name: str, node: Any) -> Function:  # noqa: ANN401
        named = [each for each in node.args.params if each.name]  # "(void)" has no name.
        parameters = [self.value(each.name, each.type, name) for each in named]
        return Function(name, self.value("", node.type), parameters)

    def declare(self, node: Any) -> None:  # noqa: ANN401
        if isinstance(node.type, c_ast.Enum):
            constants = [
                Constant(each.name, self.number(each.value), comment_of(each))
                for each in node.type.values.enumerators
            ]
            self.api.enums.append(Enum(constants, comment_of(node.type)))
        elif isinstance(node.type, c_ast.FuncDecl):
            self.api.functions[node.name] = self.function(node.name, node.type)
        elif isinstance(struct := node.type.type, c_ast.Struct):
            fields = [
                self.value(each.name, each.type, node.name, comment_of(each))
                for each in struct.decls or []
            ]
            self.api.structs[node.name] = Struct(node.name, fields, comment_of(struct))
        elif (alias := self.value(node.name, node.type)).base != node.name:
            self.api.aliases[node.name] = alias


def read_api() -> Api:
    with tempfile.TemporaryDirectory() as system:
        for name in ("stdint.h", "stddef.h"):
            Path(system, name).touch()
        source = "".join(f"typedef int {name};" for name in SCALARS)
        source += "\n#include <rollback/rollback.h>\n"
        source += "".join(f"int macro_{name} = {name};" for name in MACROS)
        command = [os.environ.get("CC", "cc"), "-E", "-U_WIN32", "-nostdinc", "-I", system]
        text = subprocess.check_output([*command, "-I", str(INCLUDE), "-"], input=source, text=True)
    nodes = CParser().parse(text).ext[len(SCALARS) :]
    reader = Reader()
    for node in nodes[: -len(MACROS)]:
        reader.declare(node)
    for name, node in zip(MACROS, nodes[-len(MACROS) :], strict=True):
        reader.api.macros[name] = reader.number(node.init)
    return reader.api


def pascal(name: str) -> str:
    return "".join(word.capitalize() for word in re.sub(r"_n?s$", "", name).split("_"))
