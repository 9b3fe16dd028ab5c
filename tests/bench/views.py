"""Pictures, pages and exports."""

import shutil
from pathlib import Path

import inputs
from harness import SOURCES, race, seconds, shell, show, skip


def exports() -> None:
    report = f"tprof report -i {inputs.large()} --no-inline"
    formats = ["pprof", "firefox", "speedscope", "html", "svg"]
    flat, *times = seconds(report, *(f"{report} --format {name}" for name in formats))
    for name, time in zip(formats, times):
        show(f"{name}, 340,000 samples", f"{time * 1000:.0f} ms, {time / flat:.1f} flat reports", "3", time <= 3 * flat)
    if shutil.which("samply"):
        race("firefox", f"{report} --format firefox -o own.json", f"samply import -s -n -o samply.json {inputs.large()}", 5)
    else:
        skip("firefox", "samply is not on PATH")


def flame_graph() -> None:
    draw = "/usr/share/perl5/Devel/NYTProf/flamegraph.pl"
    collapse = r"""awk '/^[^\t]/ { comm = $1 } /^\t/ { sub(/\+0x.*/, "", $2); stack = ";" $2 stack } /^$/ { n[comm stack]++; stack = "" }
        END { for (each in n) print each, n[each] }'"""
    race("svg", f"tprof report -i {inputs.large()} --no-inline --format svg", f"perf script -i {inputs.large()} --no-inline | {collapse} | perl {draw}", 30)


def page() -> None:
    shell(f"tprof report -i {inputs.large()} -i {inputs.large('large2.data')} -i {inputs.large('large3.data')} --format html -o page.html")
    opened = float(shell(f"node {SOURCES}/../web/pages.mjs timing page.html"))
    show("opening a page of a million samples", f"{opened:.0f} ms, {Path('page.html').stat().st_size / 1e6:.1f} MB", "1000 ms", opened < 1000)


BENCHMARKS = [exports, flame_graph, page]
