"""usage: main.py PROGRAM FOLDER [NAME...]: runs every benchmark, or the named modules and functions."""

import importlib
import os
import sys
from pathlib import Path

from harness import shortfalls

MODULES = ["recording", "reading", "health", "symbols", "counting", "views", "remote", "commands", "scale", "faults"]


def main(program: str, folder: str, *names: str) -> int:
    home = Path(folder).resolve()
    home.mkdir(parents=True, exist_ok=True)
    os.environ.update(HOME=str(home), PATH=f"{Path(program).resolve().parent}:{os.environ['PATH']}")
    os.environ.pop("DEBUGINFOD_URLS", None)
    os.chdir(home)
    for module in MODULES:
        for benchmark in importlib.import_module(module).BENCHMARKS:
            if not names or module in names or benchmark.__name__ in names:
                benchmark()
    print(f"{len(shortfalls)} short of target")
    return 1 if shortfalls else 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
