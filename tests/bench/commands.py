"""Every command and format, on a tiny and a large recording, with warm and cold caches."""

import os
import re
import shutil
from pathlib import Path

import inputs
from harness import seconds, shell, show, show_ratio

SAMPLY = "samply import -s -n -o samply.json {0}"
FLAT = "perf report -i {0} --stdio --no-children -g none"
SCRIPT = "perf script -i {0} --no-inline"

# The peer of a format that perf lacks is the first step of making it with perf.
READERS = {
    "report -i {0}": FLAT,
    "report -i {0} --format json": FLAT,
    "report -i {0} --format csv": FLAT + " -t ,",
    "report -i {0} --children -g": "perf report -i {0} --stdio",
    "report -i {0} --header-only": "perf report -i {0} --header-only",
    **{f"report -i {{0}} --no-inline --format {name}": SCRIPT for name in ("folded", "svg", "html", "pprof", "speedscope")},
    "report -i {0} --no-inline --format firefox": SAMPLY,
    "script -i {0} --no-inline": SCRIPT,
    "script -i {0} --no-inline --format json": "perf data convert -f -i {0} --to-json /dev/null",
    "annotate -i {0} --stdio {2}": "perf annotate -i {0} --stdio {2}",
    "diff {0} {1}": "perf diff {0} {1}",
    "buildid list -i {0}": "perf buildid-list -i {0}",
}

OTHERS = {
    "record -o own.data true": "perf record --no-bpf-event -o peer.data true",
    "stat true": "perf stat true",
    "stat -r 100 true": "perf stat -r 100 true",
    "buildid add /usr/bin/python3": "perf buildid-cache -u /usr/bin/python3",
    "buildid list": "perf buildid-cache -l",
    "config": "perf config",
    "help": "perf help",
    "health --on-starved mark true": None,
    "monitor list": None,
    "doctor": None,
}


def compare(work: str, own: str, peer: str | None, **how: object) -> None:
    if peer and shutil.which(peer.split()[0]):
        own_time, peer_time = seconds(f"tprof {own}", peer, runs=9, budget=3, **how)
        show_ratio(work, own_time, peer.split()[0], peer_time, 2)
    else:
        own_time = seconds(f"tprof {own}", **how)[0]
        show(work, f"{own_time * 1000:.1f} ms", "no peer; 100 ms", own_time < 0.1)


def files_read(*recordings: str) -> list[Path]:
    listed = [row for each in recordings for row in re.findall(r"^(\w+) (/.*)", shell(f"tprof buildid list -i {each}"), re.M)]
    debug_files = [f"/usr/lib/debug/.build-id/{build_id[:2]}/{build_id[2:]}.debug" for build_id, _ in listed]
    return [Path(name) for name in (*recordings, *debug_files, *(path for _, path in listed))]


def cool(files: list[Path]) -> None:
    """Forgets what tprof has unpacked, and drops the inputs and the cache from the kernel's memory."""
    for unpacked in Path(".debug").rglob("dwarf"):
        unpacked.unlink()
    for file in *files, *Path(".debug").rglob("*"):
        if file.is_file():
            with file.open("rb") as opened:
                os.posix_fadvise(opened.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def readers(size: str, first: str, second: str, function: str) -> None:
    files = files_read(first, second)
    os.sync()
    for cache, how in ("warm", {}), ("cold", {"before": lambda: cool(files)}):
        for own, peer in READERS.items():
            work = own.replace(" -i {0}", "").format("OLD", "NEW", "FUNCTION")
            compare(f"{work}, {size}, {cache}", own.format(first, second, function), peer.format(first, second, function), **how)


def tiny_recording() -> None:
    readers("tiny", inputs.tiny(), inputs.tiny("tiny2.data"), "leaf")


def large_recording() -> None:
    readers("large", inputs.large(), inputs.large("large2.data"), "_PyEval_EvalFrameDefault")


def others() -> None:
    for own, peer in OTHERS.items():
        compare(own, own, peer)


BENCHMARKS = [tiny_recording, large_recording, others]
