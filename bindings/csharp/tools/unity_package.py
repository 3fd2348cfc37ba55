"""Lays the library out as a package for Unity's package manager."""

import argparse
import json
import shutil
import uuid
from pathlib import Path

BINDING = Path(__file__).resolve().parents[1]
ROOT = BINDING.parents[1]
NAME = "org.rollback.sdk"

# For each .NET runtime id: what Unity calls the editor's system, and the player's.
PLATFORMS = {"linux-x64": ("Linux", "Linux64"), "win-x64": ("Windows", "Win64")}

PLUGIN_SETTINGS = """\
PluginImporter:
  serializedVersion: 2
  isOverridable: 0
  platformData:
  - first:
      Any:
    second:
      enabled: 0
      settings: {{}}
  - first:
      Editor: Editor
    second:
      enabled: 1
      settings:
        CPU: x86_64
        OS: {0}
  - first:
      Standalone: {1}
    second:
      enabled: 1
      settings:
        CPU: x86_64
"""


def write_json(path: Path, value: dict[str, object]) -> None:
    path.write_text(json.dumps(value, indent=2) + "\n", encoding="utf-8")


def write_meta(package: Path, asset: Path) -> None:
    """Unity ignores an asset of a read-only package unless it has a .meta file.

    The id follows from the path, so that scenes keep their references through an update.
    """
    place = asset.relative_to(package)
    guid = uuid.uuid5(uuid.NAMESPACE_URL, f"{NAME}/{place.as_posix()}").hex
    text = f"fileFormatVersion: 2\nguid: {guid}\n"
    if asset.is_dir():
        text += "folderAsset: yes\n"
    elif place.parts[0] == "Plugins":
        text += PLUGIN_SETTINGS.format(*PLATFORMS[asset.parent.name])
    asset.with_name(asset.name + ".meta").write_text(text, encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("version")
    parser.add_argument("runtimes", type=Path, help="holds RID/native/LIBRARY for each platform")
    parser.add_argument("notices", type=Path, help="the licences of what is in those libraries")
    parser.add_argument("output", type=Path, help=f"gets the folder {NAME}")
    options = parser.parse_args()

    package = options.output / NAME
    runtime = package / "Runtime"
    shutil.rmtree(package, ignore_errors=True)
    shutil.copytree(BINDING / "Rollback", runtime, ignore=shutil.ignore_patterns("Rollback.*"))
    shutil.copytree(BINDING / "unity", runtime / "Unity")
    shutil.copy(ROOT / "LICENSE", package / "LICENSE.md")
    shutil.copy(options.notices, package / "Third Party Notices.md")
    shutil.copy(ROOT / "docs/csharp.md", package / "README.md")
    for platform in PLATFORMS:
        if (libraries := options.runtimes / platform / "native").is_dir():
            shutil.copytree(libraries, package / "Plugins" / platform)
    (runtime / "csc.rsp").write_text("-nullable:enable\n", encoding="utf-8")
    write_json(runtime / "Rollback.asmdef", {"name": "Rollback", "allowUnsafeCode": True})
    manifest: dict[str, object] = {
        "name": NAME,
        "version": options.version,
        "displayName": "Rollback",
        "description": "Rollback netcode for semi-trusted peers.",
        "unity": "2021.3",
        "license": "MIT",
    }
    write_json(package / "package.json", manifest)
    for asset in list(package.rglob("*")):
        write_meta(package, asset)


if __name__ == "__main__":
    main()
