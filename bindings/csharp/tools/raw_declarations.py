"""Writes the C API as it is, in C#, and a C program that prints what the compiler makes of it."""

from collections.abc import Iterator

from c_headers import Api, Function, Struct, Value

TYPES = {
    "char": "byte",
    "int8_t": "sbyte",
    "uint8_t": "byte",
    "int16_t": "short",
    "uint16_t": "ushort",
    "int32_t": "int",
    "uint32_t": "uint",
    "int64_t": "long",
    "uint64_t": "ulong",
    "size_t": "UIntPtr",
}
CDECL = "CallingConvention.Cdecl"
KEYWORDS = {"base", "checked", "event", "fixed", "in", "lock", "object", "out", "params", "string"}


def name_of(value: Value) -> str:
    return f"@{value.name}" if value.name in KEYWORDS else value.name


def type_of(api: Api, value: Value) -> str:
    base = "IntPtr" if value.base in api.callbacks else TYPES.get(value.base, value.base)
    return base + "*" * value.pointers


def signature(api: Api, function: Function) -> str:
    parameters = ", ".join(f"{type_of(api, each)} {name_of(each)}" for each in function.parameters)
    return f"{type_of(api, function.result)} {function.name}({parameters});"


def struct_lines(api: Api, struct: Struct) -> Iterator[str]:
    name = struct.name
    if not struct.fields:
        yield f"internal struct {name} {{ }}"
        return
    yield "[StructLayout(LayoutKind.Sequential)]"
    yield f"internal unsafe struct {name}"
    yield "{"
    for each in struct.fields:
        if each.length:
            yield f"    public fixed {type_of(api, each)} {name_of(each)}[{each.length}];"
            yield f"    public const int {each.name}_length = {each.length};"
        else:
            yield f"    public {type_of(api, each)} {name_of(each)};"
    if struct.fields[0].name == "struct_size":
        yield f"    public static {name} Empty => new() {{ struct_size = (uint)sizeof({name}) }};"
    yield "}"


def csharp_lines(api: Api) -> Iterator[str]:
    for struct in api.structs.values():
        yield from struct_lines(api, struct)
        yield ""
    for callback in api.callbacks.values():
        yield f"[UnmanagedFunctionPointer({CDECL})]"
        yield f"internal unsafe delegate {signature(api, callback)}"
        yield ""
    yield "internal static unsafe class Native"
    yield "{"
    yield '    public const string File = "rollback_c";'
    for name, number in api.constants().items():
        yield f"    public const int {name} = {number};"
    for function in api.functions.values():
        yield ""
        yield f"    [DllImport(File, CallingConvention = {CDECL}, ExactSpelling = true)]"
        yield f"    public static extern {signature(api, function)}"
    yield "}"


def layout_program(api: Api) -> str:
    """Each line that it prints is a name and a number. LayoutTests.cs makes the same lines."""
    facts = {name: name for name in api.constants()}
    for name, struct in api.structs.items():
        if struct.fields:
            facts[name] = f"sizeof({name})"
        for each in struct.fields:
            facts[f"{name}.{each.name}.offset"] = f"offsetof({name}, {each.name})"
            facts[f"{name}.{each.name}.size"] = f"sizeof((({name}*)0)->{each.name})"
    prints = "".join(f'  printf("{name} %d\\n", (int){fact});\n' for name, fact in facts.items())
    headers = "".join(f"#include <{name}.h>\n" for name in ("stddef", "stdio", "rollback/rollback"))
    return f"{headers}int main(void) {{\n{prints}}}\n"
