"""`tprof stat` and `tprof diff`."""

import json
import subprocess
from pathlib import Path

import inputs
from harness import race, shell, show


def load(millions: int) -> str:
    return f"{inputs.load()} cpu {millions}"


def compare(first: str, second: str, prefix: str = "") -> dict:
    shell(f"{prefix} tprof stat --format json -o compared.json --compare '{first}' '{second}'")
    return json.loads(Path("compared.json").read_text())["commands"][1]


def stat_start() -> None:
    race("stat true", "tprof stat true", "perf stat true", 3, runs=200)


def diff() -> None:
    files = f"{inputs.large()} {inputs.large('large2.data')}"
    race("diff of two recordings of 340,000 samples", f"tprof diff {files}", f"perf diff {files}", 8)


def false_differences() -> None:
    wrong = sum(any(metric.get("versus_first", {}).get("real") for metric in compare(load(5), load(5))["metrics"]) for _ in range(100))
    show("a command against itself, by any metric", f"{wrong} of 100 differ", "5", wrong <= 5)


def noisy_neighbour() -> None:
    """The neighbour shares the command's CPU for 0.4 s in every 1.2."""
    found = 0
    with subprocess.Popen(f"while :; do timeout 0.4 taskset -c 0 {load(10**6)}; sleep 0.8; done", shell=True) as neighbour:
        for _ in range(5):
            metrics = compare(load(100), load(105), "taskset -c 0")["metrics"]
            found += next(metric["versus_first"]["real"] for metric in metrics if metric["name"] == "seconds-elapsed")
        neighbour.kill()
    show("a 5% slowdown beside a noisy neighbour", f"found in {found} of 5", "all", found == 5)


BENCHMARKS = [stat_start, diff, false_differences, noisy_neighbour]
