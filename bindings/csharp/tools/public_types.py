"""Writes the public enums, settings and reports, with the headers' comments as their documentation.

Only plain values become properties. The other half of each partial type adds the rest.
"""

import re
import textwrap
from collections.abc import Iterator
from html import escape

from c_headers import Api, Enum, Struct, Value, pascal
from public_names import ENUMS, FLAGS, HIDDEN, OTHER_NAMES, OTHER_TYPES, REPORTS, SETTINGS, UNSIGNED
from raw_declarations import name_of, type_of

TYPE_NAMES = SETTINGS | REPORTS | OTHER_TYPES


def enum_prefix(text: str) -> str | None:
    """The longest prefix of a public enum with which `text` begins."""
    return max((prefix for prefix in ENUMS if text.startswith(prefix)), key=len, default=None)


def translate(found: re.Match[str]) -> str:
    name = found[0].strip("`").removesuffix("()")
    owner, _, member = name.partition("::")
    if name in OTHER_NAMES:
        return f"<c>{OTHER_NAMES[name]}</c>"
    if prefix := enum_prefix(name):
        if name.endswith("..."):
            return f'See <see cref="Rollback.{ENUMS[prefix]}"/>.'
        return f'<see cref="Rollback.{ENUMS[prefix]}.{pascal(name.removeprefix(prefix))}"/>'
    if owner in TYPE_NAMES:
        return f"<c>{TYPE_NAMES[owner]}{'.' + pascal(member) if member else ''}</c>"
    if name.startswith("rollback_"):
        return f"<c>{name}</c>"
    return f"<c>{pascal(name) if re.fullmatch('[a-z_]+', name) else name}</c>"


def summary(comment: str, indent: str = "") -> Iterator[str]:
    text = escape(comment, quote=False).replace(" Start it with zeros.", "")
    text = re.sub(r",? with their defaults in brackets| It never grows\.", "", text)
    text = re.sub(r"\.\.\.: (\w)", lambda found: f"... {found[1].upper()}", text)
    text = re.sub(r"(?<=\.\.\.) \[([^]]+)]\.", r" Default: \1.", text)
    text = re.sub(r" \[([^]]+)]", r" (default: \1)", text)
    names = r"`[^`]+`|ROLLBACK_[A-Z0-9_]+(\.\.\.)?|\brollback_\w+(::\w+|\(\))?|INT64_MAX"
    text = f"<summary>{re.sub(names, translate, text)}</summary>".replace("<see ", "<see\0")
    for line in textwrap.wrap(text, 108, break_long_words=False, break_on_hyphens=False):
        yield f"{indent}/// {line}".replace("\0", " ")


def enum_lines(enum: Enum) -> Iterator[str]:
    prefix = enum_prefix(enum.constants[-1].name)
    if prefix is None:
        return
    yield from summary("Why a call failed." if prefix == "ROLLBACK_ERROR_" else enum.comment)
    yield f"public enum {ENUMS[prefix]}"
    yield "{"
    for each in enum.constants:
        if each.name.startswith(prefix):
            yield from summary(each.comment, "    ")
            yield f"    {pascal(each.name.removeprefix(prefix))} = {each.value},"
    yield "}"
    yield ""


def conversion(api: Api, struct: Struct, field: Value) -> tuple[str, str, str] | None:
    """The property's type, the code that reads it from `{}`, and the code that gives C `value`."""
    path = f"{struct.name}.{field.name}"
    is_plain = not field.pointers and not field.length and field.base not in api.callbacks
    if not is_plain or path in HIDDEN or re.search("struct_size|padding", field.name):
        return None
    raw = type_of(api, field)
    named = re.search(r"(ROLLBACK_[A-Z_]+)\.\.\.", field.comment)
    if named and raw == "int":
        return ENUMS[named[1]], f"({ENUMS[named[1]]}){{}}", "(int)value"
    if path in FLAGS:
        return "bool", "{} != 0", "value ? 1 : 0"
    if field.name.endswith("_ns"):
        return "TimeSpan", "Values.Time({})", "Values.Nanoseconds(value)"
    if field.name.endswith("_s"):
        return "TimeSpan", "TimeSpan.FromSeconds({})", "checked((uint)value.TotalSeconds)"
    if raw == "uint" and path not in UNSIGNED:
        return "int", "(int){}", f"Values.Size(value, nameof({pascal(field.name)}))"
    if raw in TYPE_NAMES:
        return TYPE_NAMES[raw], f"new {TYPE_NAMES[raw]}({{}})", "value.Raw"
    return raw, "{}", "value"


def properties(api: Api, struct: Struct, *, settable: bool) -> Iterator[str]:
    previous = ""
    for field in struct.fields:
        comment = re.sub("^Likewise", f"As for `{previous}`", field.comment)
        previous = field.name
        if converted := conversion(api, struct, field):
            kind, read, write = converted
            if kind == "bool":
                comment = comment.replace("[0]", "[false]").replace("[1]", "[true]")
            place = f"Raw.{name_of(field)}"
            getter = f"=> {read.format(place)};"
            yield ""
            yield from summary(comment, "    ")
            body = f"{{ get {getter} set => {place} = {write}; }}" if settable else getter
            yield f"    public {kind} {pascal(field.name)} {body}"


def settings_lines(api: Api, struct: Struct) -> Iterator[str]:
    raw, name = struct.name, SETTINGS[struct.name]
    yield from summary(struct.comment)
    yield f"public sealed unsafe partial class {name}"
    yield "{"
    yield f"    internal {raw} Raw = {raw}.Empty;"
    if f"{raw}_init" in api.functions:
        yield ""
        yield "    /// <summary>Starts with the defaults.</summary>"
        yield f"    public {name}()"
        yield "    {"
        yield "        using var call = Call.Begin();"
        yield f"        fixed ({raw}* raw = &Raw)"
        yield f"            call.Check(Native.{raw}_init(raw, raw->struct_size));"
        yield "    }"
    yield from properties(api, struct, settable=True)
    yield "}"
    yield ""


def report_lines(api: Api, struct: Struct) -> Iterator[str]:
    raw, name = struct.name, REPORTS[struct.name]
    yield from summary(struct.comment)
    yield f"public readonly partial struct {name}"
    yield "{"
    yield f"    internal readonly {raw} Raw;"
    yield ""
    yield f"    internal {name}(in {raw} raw) => Raw = raw;"
    yield from properties(api, struct, settable=False)
    yield "}"
    yield ""


def enums(api: Api) -> Iterator[str]:
    for enum in api.enums:
        yield from enum_lines(enum)
    yield from summary("What the library accepts. Anything above is refused.")
    yield "public static class Limits"
    yield "{"
    for enum in api.enums:
        for each in enum.constants:
            if each.name.startswith("ROLLBACK_MAX_"):
                yield from summary(each.comment, "    ")
                name = pascal(each.name.removeprefix("ROLLBACK_"))
                yield f"    public const int {name} = {each.value};"
    yield "}"


def settings(api: Api) -> Iterator[str]:
    for name in SETTINGS:
        yield from settings_lines(api, api.structs[name])


def reports(api: Api) -> Iterator[str]:
    for name in REPORTS:
        yield from report_lines(api, api.structs[name])
