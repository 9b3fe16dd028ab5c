"""Inputs far larger than usual: the cost must grow no faster than they do."""

import json
import os
import random
import re
import subprocess
import sys
import time
from pathlib import Path
from typing import Callable

import inputs
from harness import SOURCES, cost, made, race, seconds, shell, show, show_ratio

sys.path.append(str(SOURCES.parent / "cli"))
from fixtures import Recording  # noqa: E402

VIEWS = {
    "flat report": ("tprof report", "perf report --stdio --no-children -g none"),
    "call tree": ("tprof report --children -g --no-inline", "perf report --stdio --no-inline"),
    "script": ("tprof script --no-inline", "perf script --no-inline"),
    "page": ("tprof report --format html", None),
}


def growth(work: str, small: str, large: str) -> None:
    """The second command has four times the work of the first, and gets less from the CPU's caches."""
    times, memory = seconds(small, large, runs=5), [cost(command).megabytes for command in (small, large)]
    slower, larger = times[1] / times[0], memory[1] / memory[0]
    show(work, f"{times[1] * 1000:.0f} ms and {memory[1]:.0f} MB, {slower:.1f}x and {larger:.1f}x those of a quarter", "5x", slower <= 5 and larger <= 5)


def read(subject: str, quarter: str, whole: str, raced: tuple[str, ...] = tuple(VIEWS)) -> None:
    for view, (own, peer) in VIEWS.items():
        growth(f"{view} of {subject}", f"{own} -i {quarter}", f"{own} -i {whole}")
        if peer and view in raced:
            race(f"{view} of {subject}", f"{own} -i {whole}", f"{peer} -i {whole}", 2, runs=3)


def crowd_program() -> str:
    return "./" + made("crowd", f"gcc -O2 -g -D_GNU_SOURCE -pthread -o crowd {SOURCES}/../workloads/crowd.c")


def crowd(kind: str, count: int, microseconds: int) -> None:
    """What a recorder costs is the time that it adds to the command. perf copies stacks too, as tprof does."""
    program = crowd_program()
    subject, jobs = f"{count:,} {kind}", [f"{program} {kind} {each} {microseconds}" for each in (count // 4, count)]
    quarter, whole = (f"tprof record -o {kind}{number}.data -- {job}" for number, job in enumerate(jobs))
    memory = [cost(command).megabytes for command in (quarter, whole)]
    plain, own, peer = seconds(jobs[1], whole, f"{inputs.PERF_RECORD} --call-graph dwarf -F 999 -o peer.data -- {jobs[1]}", runs=3, budget=60)
    show_ratio(f"time added by recording {subject} for {plain:.1f} s", max(own - plain, 0.001), "perf", peer - plain, 2)
    show(f"memory for recording {subject}", f"{memory[1]:.0f} MB, {memory[1] / memory[0]:.1f}x that of a quarter", "4x", memory[1] <= 4 * memory[0])
    read(subject, f"{kind}0.data", f"{kind}1.data")


def many_processes() -> None:
    crowd("processes", 20_000, 1100)


def threads() -> None:
    crowd("threads", 5000, 2100)
    with subprocess.Popen(["./crowd", "threads", "5000", "0"], stdin=subprocess.PIPE) as idle:
        while len(list(Path(f"/proc/{idle.pid}/task").iterdir())) <= 5000:
            time.sleep(0.1)
        race("attaching to 5,000 threads", f"tprof record -o own.data -p {idle.pid} true", f"{inputs.PERF_RECORD} -o peer.data -p {idle.pid} true", 2, runs=5)


def losses() -> None:
    """Root gives up the rights that would get it a better priority and larger buffers."""
    ordinary = "setpriv --bounding-set -sys_nice,-ipc_lock" if os.geteuid() == 0 else ""
    for count, microseconds in ((600, 8000), (5000, 2100), (5000, 8000)):
        lost = []
        for recorder in ("tprof record", f"{inputs.PERF_RECORD} --call-graph dwarf -F 999"):
            shell(f"{ordinary} {recorder} -o crowded.data -- {crowd_program()} threads {count} {microseconds} </dev/null")
            event = json.loads(shell("tprof report -q -i crowded.data --format json"))["events"][0]
            lost.append(100 * event["lost"] / (event["lost"] + event["samples"]))
        show(f"samples lost among {count:,} threads, each busy for {microseconds / 1000} ms", f"{lost[0]:.1f}%, perf {lost[1]:.1f}%", "none", lost[0] < 0.05)


def libraries() -> None:
    made("libraries", f"gcc -O2 -g -shared -fPIC -o plugin.so {SOURCES}/../workloads/plugin.c && python3 {SOURCES}/../cli/copy_library.py plugin.so 2000")
    crowd("libraries", 2000, 2100)
    race("listing a cache of 2,000 binaries", "tprof buildid list", "perf buildid-cache -l", 2)


def from_many_cpus(count: int) -> str:
    """Each CPU runs a thread of python3, and its buffer is emptied eight times."""
    binary, target = str(Path("/usr/bin/python3").resolve()), Path(f"{count}-cpus.data")
    if target.exists():
        return target.name
    chance, recording, pieces = random.Random(1), Recording(), []
    functions = [int(start, 16) + 8 for start in re.findall(r"^(\w+) T ", shell(f"nm -D {binary}"), re.M)]
    stacks = [chance.choices(functions[:200], k=chance.randrange(4, 20)) for _ in range(2000)]
    recording.event()
    recording.mmap(1, 0x400000, binary, build_id=shell(f"tprof buildid list {binary}").split()[0])
    for cpu in range(count):
        recording.comm(1, b"python3", tid=cpu + 1)
    for turn in range(8):
        for cpu in range(count):
            for tick in range(500):
                recording.sample((turn * 500 + tick + 1) * 10**6 + chance.randrange(10**6), chance.choice(stacks), cpu=cpu, tid=cpu + 1)
            pieces.append(recording.data)
            recording.data = b""
        recording.record(68)
    recording.data = b"".join(pieces) + recording.data
    target.write_bytes(recording.as_file())
    return target.name


def cpus() -> None:
    read("a million samples from 256 CPUs", from_many_cpus(64), from_many_cpus(256))


def gigabytes_of(kind: str, source: Callable[[], str], raced: tuple[str, ...]) -> None:
    times = round(5e9 / 4 / Path(source()).stat().st_size + 0.5)
    files = [inputs.repeated(source(), each) for each in (times, 4 * times)]
    os.sync()  # or writing them out would slow the first runs
    read(f"{Path(files[1]).stat().st_size / 1e9:.1f} GB of {kind}", *files, raced)
    for file in files:
        Path(file).unlink()


def gigabytes() -> None:
    """perf would take many minutes over the other views."""
    gigabytes_of("callchains", inputs.large, ("flat report",))
    gigabytes_of("raw stacks", inputs.raw_stacks, ("flat report", "script"))


BENCHMARKS = [many_processes, threads, losses, libraries, cpus, gigabytes]
