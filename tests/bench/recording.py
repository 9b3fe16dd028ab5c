"""`tprof record`."""

import json
import os
import statistics
import subprocess
import time

import inputs
from harness import race, run_once, shell, show


def event_of(recording: str) -> dict[str, int]:
    return json.loads(shell(f"tprof report -i {recording} --format json -s comm"))["events"][0]


def whole_stacks() -> None:
    for name, command in ("python3", f"{inputs.PYTHON} 1"), ("g++ -O2", inputs.COMPILE), ("xz", inputs.xz()):
        shares = []
        for _ in range(6):
            shell(f"tprof record -o own.data -- {command}")
            lines = shell("tprof report -i own.data --format folded --weight samples").splitlines()
            counts = [(int(line.rsplit(" ", 1)[1]), "[truncated]" in line) for line in lines]
            shares.append(100 * sum(count for count, is_cut in counts if not is_cut) / sum(count for count, _ in counts))
        show(f"whole stacks in {name}", f"{min(shares):.2f}% in the worst of 6 runs", "99%", min(shares) >= 99)


def size() -> None:
    for name, command in ("python3", f"{inputs.PYTHON} 2"), ("g++ -O2", inputs.COMPILE):
        shell(f"tprof record -o own.data -- {command}")
        shell(f"{inputs.PERF_RECORD} --call-graph dwarf -F 999 -o peer.data -- {command}")
        own, peer = (os.path.getsize(file) / event_of(file)["samples"] for file in ("own.data", "peer.data"))
        show(f"size with whole stacks, {name}", f"{own:.0f} bytes a sample, perf {peer:.0f}, {peer / own:.0f}x", "15x", peer / own >= 15)


def start_up() -> None:
    race("record true", "tprof record -o own.data true", "perf record --no-bpf-event -o peer.data true", 8)


def slowdown() -> None:
    """Every CPU is busy. The program times itself, so the recorder's start and end do not count."""
    job = "sh -c '" + f"{inputs.PYTHON} --rounds 12 & " * (os.cpu_count() or 1) + "wait'"
    wrappers = ["", "tprof record -o own.data --", "tprof record --call-graph none -o bare.data --", f"{inputs.PERF_RECORD} --call-graph dwarf -o peer.data --"]
    times: list[list[float]] = [[] for _ in wrappers]
    lost = 0
    for _ in range(25):
        for wrapper, own in zip(wrappers, times):
            own.append(max(map(float, shell(f"{wrapper} {job}").split())))
        lost += event_of("own.data")["lost"]
    own, bare, peer = (100 * (statistics.median(slow / plain for slow, plain in zip(column, times[0])) - 1) for column in times[1:])
    show("slowdown with every CPU busy", f"{own:.1f}% and {lost} lost samples, {bare:.1f}% without stacks, perf {peer:.1f}%", "3%, none lost", own <= 3 and not lost)


def wait_at_end() -> None:
    waits = []
    for length in 0.3, 0.3, 10:
        command = ["tprof", "record", "-F", "5000", "-o", "own.data", "sh", "-c", f"{inputs.PYTHON} {length}; date +%s.%N"]
        ended = subprocess.run(command, check=True, text=True, capture_output=True).stdout
        waits.append(1000 * (time.time() - float(ended)))
    show("wait after the workload", f"{waits[1]:.0f} ms after 1,500 samples, {waits[2]:.0f} ms after 50,000", "no growth", waits[2] < 2 * waits[1] + 10)


def warm_up() -> None:
    run_once("tprof record -o own.data ls -R /usr/include")


BENCHMARKS = [warm_up, whole_stacks, size, start_up, slowdown, wait_at_end]
