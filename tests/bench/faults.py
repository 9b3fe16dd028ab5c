"""The recorder under abuse, more often than the tests have time for."""

import json
import random
import shutil
import signal
import subprocess
import time
from pathlib import Path

import inputs
from harness import shell, show

QUIET = {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}


def read(recording: str, prefix: str = "tprof") -> dict:
    return json.loads(shell(f"{prefix} report -i {recording} --format json -s sym", check=False) or "{}")


def samples_in(report: dict, symbol: str) -> int:
    return sum(row["samples"] for event in report.get("events", []) for row in event["rows"] if row["symbol"] == symbol)


def kills() -> None:
    """A quarter of them fall in the first 10 ms, while the earlier recording is being put aside."""
    chance, failures, worst_gap = random.Random(1), 0, 0.0
    shell(f"tprof record -o earlier.data {inputs.known()} split 20")
    for turn in range(100):
        shutil.rmtree("killed", ignore_errors=True)
        Path("killed").mkdir()
        shutil.copy("earlier.data", "killed/perf.data")
        delay = chance.uniform(0, 0.8 if turn % 4 else 0.01)
        with subprocess.Popen(["tprof", "record", "-o", "killed/perf.data", inputs.known(), "split", "5000"], process_group=0, **QUIET) as recorder:
            time.sleep(delay)
            shell(f"kill -KILL -{recorder.pid}")
        files = [file for file in Path("killed").iterdir() if file.name.startswith("perf.data")]
        report = read(min(map(str, files), default="none"))
        failures += not any(file.read_bytes() == Path("earlier.data").read_bytes() for file in files) or "events" not in report
        worst_gap = max(worst_gap, delay - samples_in(report, "leaf") / 999)
    show("100 kills", f"{failures} unreadable or lost, at most the last {worst_gap * 1000:.0f} ms missing", "none, 1 s", not failures and worst_gap < 1)


def short_runs() -> None:
    wrappers = ["record -o own.data", "record -z --call-graph dwarf -o own.data", "stat", "health --evidence switches"]
    commands = [("true", 0), ("false", 1), ("absent-command", 127), ("sleep 0.001", 0), ("sh -c 'true & true'", 0)]
    wrong = 0
    for turn in range(1000):
        command, status = commands[turn % len(commands)]
        wrong += subprocess.run(f"timeout -s KILL 20 tprof {wrappers[turn % len(wrappers)]} -- {command}", shell=True, **QUIET).returncode != status
    show("1,000 very short commands", f"{wrong} hung or ended wrongly", "none", not wrong)


def shared_cache() -> None:
    prefix = "tprof --buildid-dir shared-cache"
    shutil.rmtree("shared-cache", ignore_errors=True)
    shutil.copy(inputs.known(), "fleeting")
    shell(f"for n in $(seq 16); do {prefix} record -o shared$n.data ./fleeting split 100 & done; wait; rm fleeting")
    named = sum(samples_in(read(f"shared{number}.data", prefix), "leaf") > 50 for number in range(1, 17))
    is_sound = subprocess.run(f"{prefix} buildid verify", shell=True, **QUIET).returncode == 0
    show("16 recorders on one cache", f"{named} with names, cache {'sound' if is_sound else 'damaged'}", "all, sound", named == 16 and is_sound)


def stopped_recorder() -> None:
    with subprocess.Popen(["tprof", "record", "-o", "own.data", inputs.known(), "threads", "2000"], **QUIET) as recorder:
        time.sleep(0.5)
        recorder.send_signal(signal.SIGSTOP)
        time.sleep(1)
        recorder.send_signal(signal.SIGCONT)
    event = read("own.data")["events"][0]
    share = 100 * (event["samples"] + event["lost"]) / (2 * 2 * 999)
    show("a recorder that is stopped for 1 s", f"{event['samples']} samples and {event['lost']} counted as lost, {share:.0f}% of those due", "95%", share >= 95)


BENCHMARKS = [kills, short_runs, shared_cache, stopped_recorder]
