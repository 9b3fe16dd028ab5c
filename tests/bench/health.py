"""`tprof health`: its verdicts, its estimates and its cost."""

import json
import statistics
import sys
import time

import inputs
from harness import SOURCES, cost, made, race, run_once, seconds, shell, show, skip

sys.path.append(str(SOURCES.parent / "cli"))
import scenarios  # noqa: E402


def verdicts() -> None:
    inputs.load()
    kinds = scenarios.usable_evidence()
    for name, scenario in scenarios.SCENARIOS.items():
        try:
            results = [scenarios.judge(scenario, kind) for kind in kinds]
        except scenarios.Unavailable as reason:
            skip(name, str(reason))
            continue
        wanted = scenario.cause or "healthy"
        is_met = all(scenarios.finding(result) == wanted for result in results)
        figures = [f"{kind} {scenarios.finding(result)}" for kind, result in zip(kinds, results)]
        if scenario.cause:
            quiet = statistics.median(scenarios.judge(scenarios.Scenario(scenario.job), "procfs")["wall_seconds"] for _ in range(3))
            errors = [100 * (result["lost_seconds"] / (result["wall_seconds"] - quiet) - 1) for result in results]
            figures = [f"{figure} {error:+.0f}%" for figure, error in zip(figures, errors)]
            is_met &= all(abs(error) <= 20 for error in errors)
        show(name, ", ".join(figures), wanted + (", within 20%" if scenario.cause else ""), is_met)


def false_alarms() -> None:
    inputs.load()
    kinds, alarms = scenarios.usable_evidence(), 0
    jobs = ["true", "sleep 0.01", "ls -R /usr/include", f"./load cpu {scenarios.work(0.02)} 8", "./load pingpong 20000",
            f"./load cpu {scenarios.work(0.15)}", f"{inputs.PYTHON} 0.1"] * 28
    jobs += [inputs.COMPILE, inputs.xz(), f"{inputs.NODE} 3", f"./load cpu {scenarios.work(1)} 8"]
    for turn, job in enumerate(jobs):
        shell(f"tprof health --evidence {kinds[turn % len(kinds)]} --json verdict.json -- {job}", check=False)
        alarms += json.load(open("verdict.json"))["verdict"] != "healthy"
    show(f"false alarms in {len(jobs)} quiet runs", str(alarms), "none", not alarms)


def settle() -> None:
    """The kernel takes a while to release the tracepoints of the run before, and holds up the next."""
    time.sleep(0.3)


def overhead() -> None:
    inputs.load()
    jobs = [("ordinary work", f"./load cpu {scenarios.work(1)} {len(scenarios.CPUS)}", 2), ("a compiler", inputs.COMPILE, 2),
            ("sched pipe on one CPU", f"taskset -c {scenarios.FIRST} perf bench sched pipe -l 400000", 10)]
    for name, job, limit in jobs:
        kinds = scenarios.usable_evidence()
        plain, *watched = seconds(job, *(f"tprof health --on-starved mark --evidence {kind} -- {job}" for kind in kinds), runs=15, budget=15, before=settle)
        slowdowns = [100 * (each / plain - 1) for each in watched]
        show(f"slowdown of {name}", ", ".join(f"{kind} {percent:.1f}%" for kind, percent in zip(kinds, slowdowns)), f"{limit}%", max(slowdowns) <= limit)


def judging() -> None:
    if "tracepoints" not in scenarios.usable_evidence():
        return skip("judging a trace", "it needs root")
    made("sched.data", f"unshare -m perf sched record --no-bpf-event -m 64M -o sched.data -- taskset -c {scenarios.FIRST} perf bench sched pipe -l 220000")
    events = sum(event["samples"] for event in json.loads(shell("tprof report -i sched.data --format json -s comm"))["events"])
    race(f"judging a trace of {events:,} events", "tprof health --on-starved mark -i sched.data", "perf sched latency -i sched.data", 3)


def memory() -> None:
    with open("churn.sh", "w") as script:
        script.write('end=$(($(date +%s) + $1)); while [ "$(date +%s)" -lt $end ]; do ls | cat; done')
    run_once("tprof health --on-starved mark true")
    short, long = (cost(f"tprof health --on-starved mark sh churn.sh {length}").megabytes for length in (3, 20))
    show("memory over a long run", f"{short:.1f} MB after 3 s, {long:.1f} MB after 20 s", "flat", long < short + 1)


BENCHMARKS = [verdicts, false_alarms, overhead, judging, memory]
