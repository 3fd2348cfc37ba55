"""Reads the public names of both APIs, from Doxygen's XML."""

import subprocess
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

SETTINGS = """
INPUT = "{headers}"
OUTPUT_DIRECTORY = "{output}"
RECURSIVE = YES
EXTRACT_ALL = YES
EXCLUDE_SYMBOLS = rollback::detail std
MACRO_EXPANSION = YES
EXPAND_ONLY_PREDEF = YES
PREDEFINED = ROLLBACK_CALL=
GENERATE_XML = YES
XML_PROGRAMLISTING = NO
GENERATE_HTML = NO
GENERATE_LATEX = NO
QUIET = YES
WARNINGS = NO
WARN_IF_DOC_ERROR = NO
"""


@dataclass
class Feature:
    """Something public in C++, such as the method "play" of the owner "Room"."""

    kind: str  # type, enum, function, field, constant or value
    owner: str
    name: str
    place: str  # file:line
    overloads: int = 1
    value: int = 0

    @property
    def key(self) -> str:
        return f"{self.owner}::{self.name}" if self.owner else self.name


@dataclass
class Api:
    features: dict[str, Feature] = field(default_factory=dict)
    # The header of each C name. A field is "struct::field".
    c_names: dict[str, str] = field(default_factory=dict)
    c_functions: set[str] = field(default_factory=set)
    c_constants: dict[str, int] = field(default_factory=dict)

    def add(self, feature: Feature) -> None:
        if feature.key in self.features:
            self.features[feature.key].overloads += 1
        else:
            self.features[feature.key] = feature


def text_of(element: Element, tag: str) -> str:
    child = element.find(tag)
    return "" if child is None else "".join(child.itertext()).strip()


def place_of(element: Element) -> tuple[str, str]:
    location = element.find("location")
    if location is None:
        return "", ""
    return "include/" + location.attrib["file"].rpartition("include/")[2], location.get("line", "")


def values_of(enum: Element) -> list[tuple[str, int]]:
    values: list[tuple[str, int]] = []
    for item in enum.findall("enumvalue"):
        given = text_of(item, "initializer").lstrip("= \n")
        following = values[-1][1] + 1 if values else 0
        values.append((text_of(item, "name"), int(given, 0) if given else following))
    return values


def read_c_member(api: Api, struct: str, member: Element) -> None:
    name, header = text_of(member, "name"), place_of(member)[0]
    api.c_names[f"{struct}::{name}" if struct else name] = header
    if member.get("kind") == "function":
        api.c_functions.add(name)
    for constant, value in values_of(member):
        api.c_names[constant] = header
        api.c_constants[constant] = value


def read_cpp_member(api: Api, owner: str, in_class: bool, member: Element) -> None:
    name, kind, place = text_of(member, "name"), member.get("kind"), ":".join(place_of(member))
    after = text_of(member, "argsstring").rpartition(")")[2]
    # An override counts once, in its base.
    is_repeat = any(word in after for word in ("override", "=delete", "=default"))
    if kind == "enum":
        enum = Feature("enum", owner, name, place)
        api.add(enum)
        for item, value in values_of(member):
            api.add(Feature("value", enum.key, item, place, value=value))
    elif kind == "variable":
        is_field = in_class and member.get("static") != "yes"
        api.add(Feature("field" if is_field else "constant", owner, name, place))
    elif kind == "function" and not name.startswith(("~", "operator")) and not is_repeat:
        is_constructor = name == owner.rpartition("::")[2]
        api.add(Feature("function", owner, "create" if is_constructor else name, place))


def read_compound(api: Api, compound: Element) -> None:
    full_name = text_of(compound, "compoundname")
    is_class = compound.get("kind") in ("class", "struct", "union")
    is_cpp = full_name.partition("::")[0] == "rollback"
    if compound.get("prot", "public") != "public":
        return
    owner = full_name.removeprefix("rollback").removeprefix("::")
    if is_class and is_cpp:
        outer, _, name = owner.rpartition("::")
        api.add(Feature("type", outer, name, ":".join(place_of(compound))))
    for member in compound.iter("memberdef"):
        if member.get("prot") != "public":
            continue
        if is_cpp:
            read_cpp_member(api, owner, is_class, member)
        elif place_of(member)[0].endswith(".h"):
            read_c_member(api, full_name if is_class else "", member)


def read_api(headers: Path) -> Api:
    api = Api()
    with tempfile.TemporaryDirectory() as output:
        settings = SETTINGS.format(headers=headers, output=output)
        subprocess.run(["doxygen", "-"], input=settings, text=True, check=True)
        for file in sorted(Path(output, "xml").glob("*.xml")):
            for compound in ElementTree.parse(file).iter("compounddef"):
                read_compound(api, compound)
    return api
