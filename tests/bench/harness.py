"""Times commands side by side, and prints each figure with its target."""

import os
import statistics
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Callable

SOURCES = Path(__file__).resolve().parent
shortfalls: list[str] = []


@dataclass
class Cost:
    seconds: float
    megabytes: float


def shell(command: str, check: bool = True) -> str:
    return subprocess.run(command, shell=True, check=check, text=True, stdin=subprocess.DEVNULL,
                          stdout=subprocess.PIPE, stderr=subprocess.DEVNULL).stdout


def run_once(command: str) -> float:
    """Commands without a pipe run without a shell, whose start would drown the quickest."""
    words = ["sh", "-c", command] if "|" in command else command.split()
    quiet = [(os.POSIX_SPAWN_OPEN, fd, os.devnull, os.O_RDWR, 0) for fd in range(3)]
    start = time.perf_counter()
    status = os.waitpid(os.posix_spawnp(words[0], words, os.environ, file_actions=quiet), 0)[1]
    if status:
        raise RuntimeError(f"failed with status {os.waitstatus_to_exitcode(status)}: {command}")
    return time.perf_counter() - start


def seconds(*commands: str, runs: int = 15, budget: float = 8, before: Callable[[], None] = lambda: None) -> list[float]:
    """Medians of interleaved runs, after a warm-up. A slow command gets as few as one."""
    def timed(command: str) -> float:
        before()
        return run_once(command)

    first = [timed(command) for command in commands]
    times: list[list[float]] = [[] for _ in commands]
    for turn in range(runs):
        for command, warm_up, own in zip(commands, first, times):
            if (turn + 1) * warm_up <= budget:
                own.append(timed(command))
    return [statistics.median(own or [warm_up]) for warm_up, own in zip(first, times)]


def cost(command: str) -> Cost:
    """One run, with its peak memory as GNU time sees it."""
    elapsed = run_once(f"time -f %M -o peak {command}")
    return Cost(elapsed, int(Path("peak").read_text().split()[-1]) / 1000)


def show(work: str, figures: str, target: str, is_met: bool) -> None:
    print(f"{'ok   ' if is_met else 'SHORT'}  {work}: {figures} (target: {target})", flush=True)
    if not is_met:
        shortfalls.append(work)


def show_ratio(work: str, own: float, peer_name: str, peer: float, wanted: float) -> None:
    show(work, f"{own * 1000:.1f} ms, {peer_name} {peer * 1000:.{1 if peer < 0.1 else 0}f} ms, {peer / own:.1f}x", f"{wanted}x", peer / own >= wanted)


def race(work: str, own: str, peer: str, wanted: float, runs: int = 15) -> None:
    own_time, peer_time = seconds(own, peer, runs=runs)
    show_ratio(work, own_time, peer.split()[0], peer_time, wanted)


def skip(work: str, reason: str) -> None:
    print(f"skip   {work}: {reason}", flush=True)


def made(name: str, command: str) -> str:
    """An input that is made once and then kept."""
    if not Path(name).exists():
        shell(command)
    return name
