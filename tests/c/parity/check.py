"""Fails if a public C++ feature has no C counterpart, or a C function has no test.

Usage: check.py ROOT
"""

import re
import sys
from fnmatch import fnmatchcase
from pathlib import Path

from api import Api, Feature, read_api

RENAMED = "tests/c/parity/renamed.txt"
LEFT_OUT = "tests/c/parity/left_out.txt"


def read_table(file: Path) -> dict[str, str]:
    """Each line is "NAME... = TEXT"."""
    table: dict[str, str] = {}
    for line in file.read_text().splitlines():
        if line and not line.startswith("#"):
            names, _, text = line.partition(" = ")
            if not text.strip():
                raise ValueError(f'{file}: this line lacks " = " and what follows: {line}')
            table |= dict.fromkeys(names.split(), text.strip())
    return table


def snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name.rpartition("::")[2]).lower()


class Comparison:
    def __init__(self, api: Api, renamed: dict[str, str], left_out: dict[str, str]) -> None:
        self.api, self.renamed, self.left_out = api, renamed, left_out

    def prefixes(self, owner: str) -> list[str]:
        """The C structs, or beginnings of names, that stand for a C++ type."""
        if owner in self.renamed:
            return self.renamed[owner].split()
        if owner not in self.api.features:  # A namespace.
            return ["rollback"]
        prefix = f"rollback_{snake_case(owner)}"
        return [prefix.upper() if self.api.features[owner].kind == "enum" else prefix]

    def candidates(self, feature: Feature) -> list[str]:
        """The C names that would do, the most usual first."""
        if feature.kind in ("value", "constant"):
            return [f"{prefix}_{feature.name}".upper() for prefix in self.prefixes(feature.owner)]
        name = re.sub("string$", "text", feature.name)
        calls = [f"_{name}", f"_get_{name}", f"_get_{name.removesuffix('s')}"]
        fields = [f"::{name}", f"::{name}_ns", f"::{name}_s", f"::get_{name}"]
        endings = calls + fields if feature.kind == "function" else fields + calls
        return [prefix + ending for ending in endings for prefix in self.prefixes(feature.owner)]

    def names_with(self, prefix: str) -> list[str]:
        starts = (f"{prefix}_", f"{prefix}::")
        found = [name for name in self.api.c_names if f"{name}_".startswith(starts)]
        return sorted(found, key=len)

    def header_for(self, feature: Feature) -> str:
        siblings = self.names_with(self.prefixes(feature.owner)[0]) if feature.owner else []
        return self.api.c_names[siblings[0]] if siblings else "a header in include/rollback/c"

    def what_to_add(self, feature: Feature) -> str | None:
        if feature.kind in ("type", "enum"):
            absent = [name for name in self.prefixes(feature.key) if not self.names_with(name)]
            if absent and feature.kind == "enum":
                return f"constants {absent[0]}_..., to a header in include/rollback/c"
            return (
                f"the struct or handle {absent[0]}, to a header in include/rollback/c"
                if absent
                else None
            )

        if feature.key in self.renamed:
            wanted = self.renamed[feature.key].split()
            absent = [name for name in wanted if name not in self.api.c_names]
        else:
            candidates = self.candidates(feature)
            wanted = [name for name in candidates if name in self.api.c_names][:1]
            absent = [] if wanted else candidates[:1]
        header = self.header_for(feature)
        if feature.kind == "value":
            value = -1 - feature.value if feature.owner == "ErrorCode" else feature.value
            name = (absent or wanted)[0]
            return (
                None
                if self.api.c_constants.get(name) == value
                else f"{name} = {value}, to {header}"
            )
        if absent and "::" in absent[0]:
            struct, _, name = absent[0].partition("::")
            return f"the field {name} at the end of {struct}, in {header}, and copy it in src/c"
        if absent:
            body = ", src/c and a test in tests/c/c99" if feature.kind == "function" else ""
            return f"{absent[0]}, to {header}{body}"
        if len(wanted) < feature.overloads:
            return f"a function for each of its {feature.overloads} overloads, to {header}"
        return None

    def problems(self) -> list[str]:
        found = []
        needed = set()
        lacking: list[str] = []  # A type is reported without its members.
        for key, feature in sorted(self.api.features.items()):
            addition = self.what_to_add(feature)
            if addition is None or key.startswith(tuple(lacking)):
                continue
            lacking.append(f"{key}::")
            excuses = {name for name in self.left_out if fnmatchcase(key, name)}
            needed |= excuses
            if not excuses:
                found.append(
                    f"{feature.place}: {key} has no C counterpart.\n"
                    f"  Add {addition}.\n"
                    f'  If C has it under other names, add "{key} = NAME..." to {RENAMED}.\n'
                    f'  If C cannot use it, add "{key} = REASON" to {LEFT_OUT}.'
                )
        unknown = self.renamed.keys() - self.api.features.keys()
        found += [f"{RENAMED}: C++ has no {name}. Remove it." for name in sorted(unknown)]
        idle = self.left_out.keys() - needed
        return found + [f"{LEFT_OUT}: {name} is not missing. Remove it." for name in sorted(idle)]


def untested(api: Api, tests: Path) -> list[str]:
    code = "".join(
        file.read_text() for file in tests.rglob("*") if file.suffix in (".c", ".cpp", ".hpp")
    )
    named = set(re.findall(r"rollback_\w+", code))
    named |= {f"{struct}_init" for struct in re.findall(r"DEFAULTS\((\w+)", code)}
    return [
        f"{api.c_names[name]}: no test calls {name}. Add one to tests/c/c99."
        for name in sorted(api.c_functions - named)
    ]


def check(root: Path, headers: Path) -> list[str]:
    api = read_api(headers)
    comparison = Comparison(api, read_table(root / RENAMED), read_table(root / LEFT_OUT))
    return comparison.problems() + untested(api, root / "tests")


if __name__ == "__main__":
    problems = check(Path(sys.argv[1]), Path(sys.argv[1], "include/rollback"))
    sys.exit("\n".join(problems) if problems else 0)
