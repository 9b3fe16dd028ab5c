"""The programs and recordings that the benchmarks share."""

import struct
from pathlib import Path

from harness import SOURCES, made

PYTHON = f"/usr/bin/python3 {SOURCES}/programs/mixed.py"
NODE = f"node {SOURCES}/programs/mixed.js"
COMPILE = f"g++ -O2 -S -o /dev/null {SOURCES}/programs/containers.cc"
PERF_RECORD = "perf record -q --no-bpf-event"


def known() -> str:
    return "./" + made("known", f"gcc -O2 -g -D_GNU_SOURCE -pthread -o known {SOURCES}/../workloads/known.c")


def load() -> str:
    return "./" + made("load", f"gcc -O2 -D_GNU_SOURCE -pthread -o load {SOURCES}/../workloads/load.c")


def xz() -> str:
    return "xz -kf " + made("blob", "head -c 3000000 $(g++ -print-prog-name=cc1plus) >blob")


def large(name: str = "large.data") -> str:
    """About 340,000 samples with frame-pointer stacks."""
    return made(name, f"{PERF_RECORD} -g -F 25000 -o {name} -- sh -c '{PYTHON} 6.8; {NODE} 6.3'")


def tiny(name: str = "tiny.data") -> str:
    """About 200 samples."""
    return made(name, f"{PERF_RECORD} -g -o {name} -- {known()} split 50")


def repeated(source: str, times: int) -> str:
    """The same run, `times` as long: its samples come again and again, each time later."""
    target, sample, task_exit, round_end, time_word = Path(f"{times}-{source}"), 9, 4, 68, 3
    if target.exists():
        return target.name
    whole = Path(source).read_bytes()
    start, size = struct.unpack_from("QQ", whole, 40)
    head, tail, offset = bytearray(whole[:start]), bytearray(whole[start + size:]), start
    first, again, time_places = bytearray(), bytearray(), []
    while offset < start + size:
        kind, _, length = struct.unpack_from("IHH", whole, offset)
        time_places += [len(again) // 8 + time_word] * (kind == sample)
        first += whole[offset:offset + length] * (kind != task_exit)
        again += whole[offset:offset + length] * (kind in (sample, round_end))
        offset += length
    growth, words = len(first) + (times - 1) * len(again) - size, memoryview(again).cast("Q")
    struct.pack_into("Q", head, 48, size + growth)
    for section in range(int.from_bytes(whole[72:104], "little").bit_count()):
        struct.pack_into("Q", tail, 16 * section, struct.unpack_from("Q", tail, 16 * section)[0] + growth)
    span = words[time_places[-1]] - words[time_places[0]] + 10**9
    with target.open("wb") as out:
        out.write(head + first)
        for _ in range(times - 1):
            for place in time_places:
                words[place] += span
            out.write(again)
        out.write(tail)
    return target.name


def raw_stacks() -> str:
    """About 20,000 samples with copied stacks."""
    return made("raw.data", f"{PERF_RECORD} --call-graph dwarf -m 16M -F 4000 -o raw.data -- {PYTHON} 5")


def many_processes() -> str:
    return made("processes.data", f"{PERF_RECORD} -g -o processes.data -- sh -c 'for i in $(seq 6000); do /bin/true; done'")
