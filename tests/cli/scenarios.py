"""Real disturbances, each with an innocent look-alike: scenarios.py NAME prints what `tprof health` made of it.

It needs ./load, and disturbs only processes that it starts. Status 77 means that it cannot run here.
"""

import json
import os
import shlex
import subprocess
import sys
import time
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Callable, Optional

CPUS = sorted(os.sched_getaffinity(0))
FIRST, LAST = CPUS[0], CPUS[-1]
EVIDENCE = ["tracepoints", "switches", "procfs"]


class Unavailable(Exception):
    pass


@cache
def work(seconds: float) -> int:
    """How much of `load cpu` takes that long."""
    start = time.perf_counter()
    subprocess.run(["./load", "cpu", "50"], check=True)
    return max(1, round(50 * seconds / (time.perf_counter() - start)))


def neighbour(stack: ExitStack, cpu: int) -> None:
    if not os.path.exists("backup"):
        os.symlink("load", "backup")
    process = subprocess.Popen(["taskset", "-c", str(cpu), "./backup", "cpu", "1000000"])
    stack.callback(process.wait)
    stack.callback(process.kill)


def cgroup(stack: ExitStack, controller: str, first: dict[str, str], second: dict[str, str]) -> str:
    """Makes a group with settings for version 1 or 2, and returns the shell words that enter a child of it."""
    own = dict(line.split(":", 2)[1:] for line in Path("/proc/self/cgroup").read_text().splitlines())
    old = next((names for names in own if controller in names.split(",")), None)
    group = Path(f"/sys/fs/cgroup/{old}{own[old]}" if old else "/sys/fs/cgroup") / f"tprof-test-{os.getpid()}"
    try:
        for folder in group, group / "inner":
            folder.mkdir()
            stack.callback(folder.rmdir)
        for name, value in (first if old else second).items():
            (group / name).write_text(value)
    except OSError as error:
        raise Unavailable(f"cannot make a {controller} cgroup: {error.strerror}")
    # Version 1 applies disk limits to no descendants.
    return f"echo $$ >{group / ('' if old == 'blkio' else 'inner') / 'cgroup.procs'}; "


def quota(stack: ExitStack, cpus: float) -> str:
    return cgroup(stack, "cpu", {"cpu.cfs_quota_us": f"{cpus * 1e5:.0f}"}, {"cpu.max": f"{cpus * 1e5:.0f} 100000"})


def this_disk() -> str:
    number = os.stat(".").st_dev
    device = Path(f"/sys/dev/block/{os.major(number)}:{os.minor(number)}")
    if not device.exists():
        raise Unavailable("this folder is not on a disk")
    return (device.resolve().parent / "dev" if (device / "partition").exists() else device / "dev").read_text().strip()


def disk_limit(stack: ExitStack) -> str:
    disk = this_disk()
    return cgroup(stack, "blkio", {"blkio.throttle.write_bps_device": f"{disk} 4000000"}, {"io.max": f"{disk} wbps=4000000"})


def memory_limit(stack: ExitStack, megabytes: int) -> str:
    this_disk()
    if not os.path.exists("swept"):
        subprocess.run("dd if=/dev/urandom of=swept bs=1M count=64 conv=fsync status=none", shell=True, check=True)
    return cgroup(stack, "memory", {"memory.limit_in_bytes": f"{megabytes}M"}, {"memory.max": f"{megabytes}M"})


def stopper(stack: ExitStack, target: str) -> str:
    """Stops the target for a second, soon after the job has started."""
    Path("victim").unlink(missing_ok=True)
    script = "until [ -s victim ]; do sleep 0.02; done; sleep 0.1; kill -STOP $(cat victim); sleep 1; kill -CONT $(cat victim)"
    stack.callback(subprocess.Popen(["sh", "-c", script]).wait)
    return f"echo {target} >victim; "


def other_cpu() -> int:
    if FIRST == LAST:
        raise Unavailable("it needs two CPUs")
    return LAST


@dataclass
class Scenario:
    job: Callable[[], str]
    disturb: Callable[[ExitStack], Optional[str]] = lambda stack: None
    cause: Optional[str] = None


def pinned(script: str) -> str:
    return f"exec taskset -c {FIRST} sh -c {shlex.quote(script)}"


def alone() -> str:
    return pinned(f"exec ./load cpu {work(0.6)}")


def competing() -> str:
    return pinned(f"exec ./load cpu {work(0.4)} 2")


def short_children() -> str:
    return pinned(f"for i in $(seq 300); do ./load cpu {work(0.002)}; done")


def crowd() -> str:
    return f"seq {150 * len(CPUS)} | xargs -P {8 * len(CPUS)} -I% ./load cpu {work(0.004)}"


def sweeping() -> str:
    return "exec ./load sweep swept 60"


def same_cpu(stack: ExitStack) -> None:
    neighbour(stack, FIRST)


def every_cpu(stack: ExitStack) -> None:
    for cpu in CPUS * 6:
        neighbour(stack, cpu)


SCENARIOS = {
    "neighbour": Scenario(alone, same_cpu, "cpu-contention"),
    "neighbour-elsewhere": Scenario(alone, lambda stack: neighbour(stack, other_cpu())),
    "neighbour-of-threads": Scenario(competing, same_cpu, "cpu-contention"),
    "threads": Scenario(competing),
    "neighbour-of-children": Scenario(short_children, same_cpu, "cpu-contention"),
    "children": Scenario(short_children, lambda stack: neighbour(stack, other_cpu())),
    "neighbours-of-crowd": Scenario(crowd, every_cpu, "cpu-contention"),
    "crowd": Scenario(crowd),
    "neighbour-of-sleeper": Scenario(lambda: pinned("exec sleep 0.6"), same_cpu),
    "quota": Scenario(lambda: f"exec ./load cpu {work(0.5)}", lambda stack: quota(stack, 0.3), "cpu-quota"),
    "whole-cpu-quota": Scenario(lambda: f"exec ./load cpu {work(0.5)} 2", lambda stack: quota(stack, 1)),
    "throttled-disk": Scenario(lambda: "exec ./load direct written 80", disk_limit, "io"),
    "heavy-io": Scenario(lambda: "exec ./load direct written 1500", lambda stack: this_disk() and None),
    "memory-limit": Scenario(sweeping, lambda stack: memory_limit(stack, 32), "memory"),
    "ample-memory": Scenario(sweeping, lambda stack: memory_limit(stack, 512)),
    "stop": Scenario(alone, lambda stack: stopper(stack, "$$"), "paused"),
    "stop-with-tprof": Scenario(alone, lambda stack: stopper(stack, "$$ $PPID"), "paused"),
    "own-stopped-child": Scenario(lambda: "sleep 9 & kill -STOP $!; sleep 0.6; kill -KILL $!"),
}


def judge(scenario: Scenario, evidence: str, *flags: str) -> dict[str, Any]:
    job = scenario.job()
    with ExitStack() as stack:
        script = (scenario.disturb(stack) or "") + job
        subprocess.run(["tprof", "health", "--evidence", evidence, "--json", "verdict.json", *flags, "--", "sh", "-c", script],
                       stderr=subprocess.DEVNULL)
    return json.loads(Path("verdict.json").read_text())


def usable_evidence() -> list[str]:
    return [kind for kind in EVIDENCE
            if subprocess.run(["tprof", "health", "--evidence", kind, "true"], stderr=subprocess.DEVNULL).returncode == 0]


def finding(result: dict[str, Any]) -> str:
    return result["causes"][0]["kind"] if result["verdict"] == "starved" else result["verdict"]


if __name__ == "__main__":
    try:
        for kind in usable_evidence():
            outcome = judge(SCENARIOS[sys.argv[1]], kind)
            print(f"{kind}: {finding(outcome)} ({outcome['lost_seconds']} s of {outcome['wall_seconds']} s)")
    except Unavailable as reason:
        print(reason)
        sys.exit(77)
