"""Inlined frames and source lines."""

import random
import re
import shutil
import sys
from pathlib import Path

import inputs
from harness import made, race, shell, show, skip

TESTS = Path(__file__).resolve().parent.parent


def inlines() -> None:
    file = inputs.raw_stacks()
    race("call tree with inlined frames, 20,000 samples", f"tprof report -i {file} --children -g", f"perf report -i {file} --stdio", 30)
    race("source lines, 20,000 samples", f"tprof report -i {file} --sort srcline",
         f"perf report -i {file} --stdio --no-children -g none --sort srcline", 30)


def write_samples(binary: str, addresses: list[int]) -> None:
    sys.path.append(str(TESTS / "cli"))
    from fixtures import Recording
    recording = Recording()
    recording.event()
    recording.mmap(1, 0x10000000, str(Path(binary).resolve()), size=0x10000000,
                   build_id=shell(f"tprof buildid list {binary}").split()[0])
    for time, address in enumerate(addresses, 1):
        recording.sample(time, [0x10000000 + address])
    Path("huge.data").write_bytes(recording.as_file())


def huge_dwarf() -> None:
    """The library is one unit of C++ templates, linked 120 times under different names."""
    work = "5,000 addresses in over 200 MB of DWARF"
    if not shutil.which("llvm-symbolizer"):
        return skip(work, "llvm-symbolizer is not on PATH")
    binary = made("huge.so", f"""g++ -O2 -g -fPIC -c -o unit.o {TESTS}/bench/programs/templates.cc &&
        for n in $(seq 120); do objcopy --prefix-symbols=u$n unit.o copy$n.o; done && ld -shared --build-id -o huge.so copy*.o && rm copy*.o""")
    functions = re.findall(r"^(\w+) (\w+) [tTW] ", shell(f"nm -S {binary}"), re.M)
    chance = random.Random(1)
    addresses = [int(start, 16) + chance.randrange(int(size, 16)) for start, size in chance.sample(functions, 5000)]
    write_samples(binary, addresses)
    Path("addresses").write_text("".join(f"{address:#x}\n" for address in addresses))
    own, peer = "tprof script -i huge.data -F ip,sym,srcline", f"llvm-symbolizer -e {binary} -s <addresses | cat"
    race(f"{work} ({Path(binary).stat().st_size // 10**6} MB file)", own, peer, 2)
    ours, theirs = ([re.findall(r"([^/\s:]+:[1-9]\d*)(?::\d+| \(inlined\))?$", stack, re.M) for stack in re.split(r"\n\n+", shell(command).strip())]
                    for command in (own, peer))
    same = sum(one == other for one, other in zip(ours, theirs))
    show("the same lines as llvm-symbolizer", f"{same} of {len(theirs)}", "all", same == len(theirs))


BENCHMARKS = [inlines, huge_dwarf]
