"""Ordinary work for the interpreter: mixed.py SECONDS, or mixed.py --rounds N, which prints its time."""

import json
import re
import sys
import time
import zlib


def fibonacci(n: int) -> int:
    return n if n < 2 else fibonacci(n - 1) + fibonacci(n - 2)


def one_round() -> None:
    fibonacci(25)
    rows = [{"id": i, "name": str(i) * 5} for i in range(20000)]
    text = json.dumps(rows)
    sorted(json.loads(text), key=lambda row: row["name"])
    re.findall(r"\d+", text)
    zlib.compress(text.encode())


start = time.perf_counter()
if sys.argv[1] == "--rounds":
    for _ in range(int(sys.argv[2])):
        one_round()
    sys.stdout.write(f"{time.perf_counter() - start}\n")
else:
    while time.perf_counter() - start < float(sys.argv[1]):
        one_round()
