"""usage: copy_library.py LIBRARY COUNT: fills libraries/ with copies that each have a build-id of their own."""

import struct
import sys
from pathlib import Path


def main(library: str, count: str) -> None:
    image = bytearray(Path(library).read_bytes())
    build_id = image.index(struct.pack("III4s", 4, 20, 3, b"GNU")) + 16
    Path("libraries").mkdir(exist_ok=True)
    for number in range(int(count)):
        struct.pack_into("I", image, build_id, number)
        Path(f"libraries/{number}.so").write_bytes(image)


if __name__ == "__main__":
    main(*sys.argv[1:])
