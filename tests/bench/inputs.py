"""The programs and recordings that the benchmarks share."""

from harness import SOURCES, made

PYTHON = f"/usr/bin/python3 {SOURCES}/programs/mixed.py"
NODE = f"node {SOURCES}/programs/mixed.js"
COMPILE = f"g++ -O2 -S -o /dev/null {SOURCES}/programs/containers.cc"
PERF_RECORD = "perf record -q --no-bpf-event"


def known() -> str:
    return "./" + made("known", f"gcc -O2 -g -D_GNU_SOURCE -pthread -o known {SOURCES}/../workloads/known.c")


def xz() -> str:
    return "xz -kf " + made("blob", "head -c 3000000 $(g++ -print-prog-name=cc1plus) >blob")


def large(name: str = "large.data") -> str:
    """About 340,000 samples with frame-pointer stacks."""
    return made(name, f"{PERF_RECORD} -g -F 25000 -o {name} -- sh -c '{PYTHON} 6.8; {NODE} 6.3'")


def raw_stacks() -> str:
    """About 20,000 samples with copied stacks."""
    return made("raw.data", f"{PERF_RECORD} --call-graph dwarf -m 16M -F 4000 -o raw.data -- {PYTHON} 5")


def many_processes() -> str:
    return made("processes.data", f"{PERF_RECORD} -g -o processes.data -- sh -c 'for i in $(seq 6000); do /bin/true; done'")
