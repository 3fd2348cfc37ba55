"""Plants one gap of each kind in a copy of the headers, and expects check.py to name each."""

import shutil
import sys
import tempfile
from pathlib import Path

from check import check

# A header, text in it, what replaces that text, and what the check must then say.
GAPS = [
    (
        "room.hpp",
        "  void poll()",
        "  void dance();\n  void poll()",
        "Add rollback_room_dance, to include/rollback/c/room.h",
    ),
    (
        "config.hpp",
        "struct Config {",
        "struct Config {\n  int luck = 0;",
        "Add the field luck at the end of rollback_config, in include/rollback/c/session.h",
    ),
    (
        "types.hpp",
        "struct Checksum {",
        "struct Kite { int tail; };\nstruct Checksum {",
        "Add the struct or handle rollback_kite,",
    ),
    (
        "types.hpp",
        "struct Checksum {",
        "int count_sheep();\nstruct Checksum {",
        "Add rollback_count_sheep,",
    ),
    (
        "types.hpp",
        "struct Checksum {",
        "enum class Mood { calm };\nstruct Checksum {",
        "Add constants ROLLBACK_MOOD_",
    ),
    (
        "stats.hpp",
        "enum class Majority {",
        "enum class Majority { tied = 9, first = -1,",
        "Add ROLLBACK_MAJORITY_TIED = 9,",
    ),
    ("c/effects.h", "EFFECT_CANCEL = 1", "EFFECT_CANCEL = 7", "Add ROLLBACK_EFFECT_CANCEL = 1,"),
    (
        "p2p_session.hpp",
        "  void leave()",
        "  void leave(int);\n  void leave()",
        "each of its 2 overloads",
    ),
    (
        "c/room.h",
        "rollback_room_set_locked(",
        "rollback_room_bolt(",
        "no test calls rollback_room_bolt",
    ),
    ("address.hpp", "std::size_t hash()", "std::size_t port()", "Address::hash is not missing"),
    ("udp_socket.hpp", " resolve(", " local_address(", "C++ has no UdpSocket::resolve"),
]

# None of these is public.
HIDDEN = [
    ("room.hpp", "class RoomCore;", "class RoomCore;\nvoid unseen();"),
    ("udp_socket.hpp", "private:", "private:\n  void unseen();\n  struct Unseen { int unseen; };"),
]


def main(root: Path) -> int:
    with tempfile.TemporaryDirectory() as folder:
        headers = Path(folder, "include/rollback")
        shutil.copytree(root / "include/rollback", headers)
        for name, old, new in [gap[:3] for gap in GAPS] + HIDDEN:
            text = (headers / name).read_text()
            if old not in text:
                raise ValueError(f"{name} no longer has {old!r}; choose another place")
            (headers / name).write_text(text.replace(old, new, 1))
        report = "\n".join(check(root, headers))
    missed = [gap[3] for gap in GAPS if gap[3] not in report]
    if missed or "unseen" in report.lower():
        print(f"{report}\n\nThe check names something private, or does not say: {missed}")
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
