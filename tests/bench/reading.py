"""`tprof report` and `tprof script`."""

import shutil

import inputs
from harness import cost, race, seconds, show, show_ratio, skip


def flat() -> None:
    file = inputs.large()
    race("flat report, 340,000 samples", f"tprof report -i {file}", f"perf report -i {file} --stdio --no-children -g none", 8)


def call_tree() -> None:
    command = f"tprof report -i {inputs.large()} --children -g"
    own, peer = sorted((cost(command) for _ in range(5)), key=lambda each: each.megabytes)[2], cost(f"perf report -i {inputs.large()} --stdio")
    show_ratio("call tree, 340,000 samples", seconds(command)[0], "perf", peer.seconds, 50)
    ratio = peer.megabytes / own.megabytes
    show("call tree's memory", f"{own.megabytes:.0f} MB, perf {peer.megabytes:.0f} MB, {ratio:.1f}x", "15x", ratio >= 15)


def raw_stacks() -> None:
    file, work = inputs.raw_stacks(), "folded raw stacks, 20,000 samples"
    own = f"tprof report -i {file} --format folded --no-inline"
    race(work, own, f"perf script -i {file} --no-inline", 20)
    if shutil.which("samply"):
        race(work, own, f"samply import -s -n --unstable-presymbolicate -o samply.json.gz {file}", 3)
    else:
        skip(work, "samply is not on PATH")


def script() -> None:
    race("script, 340,000 samples", f"tprof script -i {inputs.large()}", f"perf script -i {inputs.large()}", 10)


def processes() -> None:
    file = inputs.many_processes()
    race("call tree, 6,000 processes", f"tprof report -i {file} --children -g", f"perf report -i {file} --stdio", 8)


def growth() -> None:
    commands = [f"tprof report --children -i {file}" for file in (inputs.large(), inputs.repeated(inputs.large(), 10))]
    times, memory = seconds(*commands), [cost(command).megabytes for command in commands]
    slower, larger = times[1] / times[0], memory[1] / memory[0]
    show("ten times the samples", f"{slower:.1f}x the time, {larger:.2f}x the memory", "10x, 1.5x", slower <= 10 and larger <= 1.5)


BENCHMARKS = [flat, call_tree, raw_stacks, script, processes, growth]
