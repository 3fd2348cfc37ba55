"""Writes a tiny SNES game to standard output. It stirs both pads into memory and the backdrop."""

import sys

CODE = """
    78 18 fb           # sei, clc, xce
    a9 01 8d 00 42     # Have the console read the pads on every frame.
    a9 0f 8d 00 21     # Turn the screen on.
    ad 12 42 10 fb     # loop: wait for the vertical blank,
    ad 12 42 30 fb     # and for its end.
    a5 00 2a           # Take the sum so far, and rotate it.
    6d 18 42 6d 19 42  # Add the first pad,
    6d 1a 42 6d 1b 42  # and the second.
    85 00              # Keep the sum,
    a6 01 9d 00 02     # and add it to a list of the last 256.
    e6 01
    9c 21 21           # Make it the backdrop's colour.
    8d 22 21 8d 22 21
    80 d3              # bra loop
"""

code = bytes.fromhex("".join(line.partition("#")[0] for line in CODE.splitlines()))
rom = bytearray(code.ljust(0x8000, b"\0"))
rom[0x7FC0:0x7FD8] = b"ROLLBACK PADS".ljust(21) + bytes([0x20, 0, 5])  # LoROM, 32 KiB.
rom[0x7FD9] = 1  # NTSC.
rom[0x7FFC:0x7FFE] = b"\x00\x80"  # Where it starts.
total = (sum(rom) + 2 * 0xFF) & 0xFFFF
rom[0x7FDC:0x7FE0] = (total ^ 0xFFFF).to_bytes(2, "little") + total.to_bytes(2, "little")
sys.stdout.buffer.write(rom)
