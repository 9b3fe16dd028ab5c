"""Writes a small recording with known contents to standard output: fixtures.py NAME [ARGUMENTS...]

This shares no code with tprof's own writer, so it checks the reader independently.
"""

import os
import struct
import subprocess
import sys
import zipfile
from typing import Callable, Iterable, Sequence

IP, TID, TIME, READ, CALLCHAIN, ID, CPU, PERIOD = 1, 2, 4, 0x10, 0x20, 0x40, 0x80, 0x100
RAW, REGS_USER, STACK_USER, IDENTIFIER = 0x400, 0x1000, 0x2000, 0x10000
USUAL = IDENTIFIER | IP | TID | TIME | CPU | PERIOD | CALLCHAIN
SAMPLE_ID_ALL, EXCLUDE_GUEST = 18, 20
KERNEL, USER, DEFERRED = 2**64 - 128, 2**64 - 512, 2**64 - 640
TEXT = 0xFFFFFFFF81000000


class Recording:
    def __init__(self, order: str = "<", attr_size: int = 128, sample_id_all: bool = True) -> None:
        self.order, self.attr_size, self.sample_id_all = order, attr_size, sample_id_all
        self.events: list[tuple[bytes, int, int]] = []
        self.features: dict[int, bytes] = {}
        self.data = b""

    def pack(self, layout: str, *values: object) -> bytes:
        return struct.pack(self.order + layout, *values)

    def string(self, text: str) -> bytes:
        return self.pack("I", len(text) + 1) + text.encode() + b"\0"

    def event(self, config: int = 0, fields: int = USUAL, kind: int = 1, read_format: int = 0) -> int:
        bits = [EXCLUDE_GUEST] + [SAMPLE_ID_ALL] * self.sample_id_all
        flags = sum(1 << (bit if self.order == "<" else 63 - bit) for bit in bits)
        attr = self.pack("IIQQQQQ", kind, self.attr_size, config, 7, fields, read_format, flags)
        self.events.append((attr.ljust(self.attr_size, b"\0"), 100 + len(self.events), fields))
        return len(self.events) - 1

    def name_events(self, *names: str) -> None:
        self.features[12] = self.pack("II", len(names), self.attr_size) + b"".join(
            attr + self.pack("I", 1) + self.string(name) + self.pack("Q", event_id)
            for (attr, event_id, _), name in zip(self.events, names)
        )

    def record(self, kind: int, body: bytes = b"", misc: int = 0) -> None:
        self.data += self.pack("IHH", kind, misc, 8 + len(body)) + body

    def fields(self, event: int, values: Iterable[tuple[int, bytes]]) -> bytes:
        return b"".join(value for bit, value in values if self.events[event][2] & bit)

    def sideband(self, kind: int, body: bytes, time: int, misc: int = 2, pid: int = 0) -> None:
        body += b"\0" * (-len(body) % 8)
        event_id = self.pack("Q", self.events[0][1])
        trailer = [(TID, self.pack("II", pid, pid)), (TIME, self.pack("Q", time)), (ID, event_id),
                   (CPU, bytes(8)), (IDENTIFIER, event_id)]
        self.record(kind, body + self.fields(0, trailer) * self.sample_id_all, misc)

    def comm(self, pid: int, name: bytes, time: int = 0, tid: int = 0, is_exec: bool = False) -> None:
        self.sideband(3, self.pack("II", pid, tid or pid) + name + b"\0", time, is_exec << 13)

    def task(self, kind: int, pid: int, parent: int, time: int) -> None:
        self.sideband(kind, self.pack("IIIIQ", pid, parent, pid, parent, time), time)

    def mmap(self, pid: int, start: int, path: str, time: int = 0, offset: int = 0, build_id: str = "",
             size: int = 0x1000000) -> None:
        head = self.pack("iiQQQ", pid, pid, start, size, offset)
        mode = 1 if pid == -1 else 2
        if build_id:
            head += struct.pack("B3x20s", len(build_id) // 2, bytes.fromhex(build_id)) + self.pack("II", 5, 2)
            mode |= 1 << 14
        self.sideband(10 if build_id else 1, head + os.fsencode(path) + b"\0", time, mode)

    def sample(self, time: int, stack: Sequence[int], pid: int = 1, period: int = 1, event: int = 0,
               cpu: int = 0, tid: int = 0, counts: bytes = b"", tail: bytes = b"") -> None:
        in_kernel = stack[0] >= TEXT
        chain = [KERNEL if in_kernel else USER, *stack]
        event_id = self.pack("Q", self.events[event][1])
        body = self.fields(event, [
            (IDENTIFIER, event_id), (IP, self.pack("Q", stack[0])), (TID, self.pack("II", pid, tid or pid)),
            (TIME, self.pack("Q", time)), (ID, event_id), (CPU, self.pack("II", cpu, 0)),
            (PERIOD, self.pack("Q", period)), (READ, counts),
            (CALLCHAIN, self.pack(f"{len(chain) + 1}Q", len(chain), *chain)),
        ])
        self.record(9, body + tail, 1 if in_kernel else 2)

    def as_pipe(self) -> bytes:
        data, self.data = self.data, b""
        for attr, event_id, _ in self.events:
            self.record(64, attr + self.pack("Q", event_id))
        for feature, body in self.features.items():
            self.record(80, self.pack("Q", feature) + body)
        return self.pack("QQ", 0x32454C4946524550, 16) + self.data + data

    def as_file(self, header_size: int = 104, magic: bytes = b"", word: str = "Q") -> bytes:
        ids = b"".join(self.pack("Q", event_id) for _, event_id, _ in self.events)
        entries = b"".join(attr + self.pack("QQ", header_size + 8 * index, 8)
                           for index, (attr, _, _) in enumerate(self.events))
        start = header_size + len(ids) + len(entries)
        offset, table = start + len(self.data) + 16 * len(self.features), b""
        for _, body in sorted(self.features.items()):
            table += self.pack("QQ", offset, len(body))
            offset += len(body)
        width, bitmap = 8 * struct.calcsize(word), sum(1 << bit for bit in self.features)
        header = (magic or self.pack("Q", 0x32454C4946524550)) + self.pack(
            "8Q", header_size, self.attr_size + 16, header_size + len(ids), len(entries), start, len(self.data), 0, 0)
        header += b"".join(self.pack(word, bitmap >> shift & 2**width - 1) for shift in range(0, 256, width))
        bodies = b"".join(body for _, body in sorted(self.features.items()))
        return header[:header_size] + ids + entries + self.data + table + bodies


def basic(recording: Recording, fields: int = USUAL) -> Recording:
    """app;a+0x20;b+0x10 has period 5 in two samples, and app;a+0x30 has 4 in one."""
    recording.event(fields=fields)
    recording.features[3] = recording.string("elsewhere")
    recording.comm(1, b"app")
    recording.mmap(1, 0x1000000, "/absent/a")
    recording.mmap(1, 0x2000000, "/absent/b")
    recording.sample(10, [0x2000010, 0x1000021], period=2)
    recording.sample(30, [0x2000010, 0x1000021], period=3)
    recording.sample(20, [0x1000030], period=4, cpu=1)
    return recording


def layout(order: str, container: str, attr_size: str) -> bytes:
    recording = basic(Recording({"little": "<", "big": ">"}[order], int(attr_size)))
    recording.features[8] = b""
    return {
        "file": recording.as_file,
        "file32": lambda: recording.as_file(word="I"),
        "pipe": recording.as_pipe,
    }[container]()


def ancient(order: str) -> bytes:
    recording = basic(Recording({"little": "<", "big": ">"}[order], 64, False), USUAL & ~IDENTIFIER)
    recording.features = {}
    return recording.as_file(72, b"PERFFILE")


def compressed(kind: str) -> bytes:
    recording = basic(Recording())
    stream = subprocess.run(["zstd", "-c"], input=recording.data, capture_output=True, check=True).stdout
    recording.data = b""
    for start in range(0, len(stream), 13):
        piece = stream[start:start + 13]
        padded = recording.pack("Q", len(piece)) + piece + b"\xff" * (-len(piece) % 8)
        recording.record(int(kind), padded if kind == "83" else piece)
    return recording.as_file()


def oddities() -> bytes:
    recording = basic(Recording())
    recording.record(47, b"odd")
    recording.record(40000, bytes(21))
    recording.record(71, recording.pack("Q", 3000) + bytes(32))
    recording.data += b"\xff" * 3000
    recording.task(4, 1, 1, 40)
    recording.sample(50, [0x1000040], period=9)
    return recording.as_pipe() + b"[ perf record: Woken up 1 times to write data ]\n"


def mixed() -> bytes:
    recording = basic(Recording())
    bare = recording.event(2, IDENTIFIER | IP | TID)
    stackless = recording.event(3, USUAL | REGS_USER | STACK_USER)
    recording.sample(0, [0x1000030], event=bare)
    recording.sample(40, [0x1000030], event=stackless, period=6, tail=bytes(16))
    return recording.as_file()


def group() -> bytes:
    recording = Recording()
    for config in (0, 2):
        recording.event(config, USUAL | READ, read_format=4 | 8)
    for time, totals in enumerate([(10, 1), (25, 1), (45, 8)], 1):
        recording.sample(time, [0x10], counts=recording.pack("5Q", 2, totals[0], 100, totals[1], 101))
    return recording.as_file()


def deferred() -> bytes:
    recording = basic(Recording())
    for time in (40, 41):
        recording.sample(time, [TEXT + 0x10, DEFERRED, 77], period=10)
    for time in range(42, 46):
        recording.sample(time, [0x1000030], period=0)
        recording.record(68)
    recording.sideband(22, recording.pack("4Q", 77, 2, 0x2000050, 0x1000061), 50)
    recording.sample(60, [TEXT + 0x10, DEFERRED, 78], period=1)
    return recording.as_file()


def processes() -> bytes:
    """A fork and an exec that lie in the file after the samples which they explain."""
    recording = basic(Recording())
    recording.sample(50, [0x1000030], pid=2, period=100)
    recording.sample(80, [0x1000030], pid=2, period=200)
    recording.sample(90, [0x2000030], pid=2, period=300)
    recording.record(68)
    recording.task(7, 2, 1, 40)
    recording.comm(2, b"child", 60, is_exec=True)
    recording.mmap(2, 0x1000000, "/absent/c", 70)
    return recording.as_file()


def hybrid() -> bytes:
    recording = basic(Recording())
    recording.sample(40, [0x1000030], event=recording.event(0, kind=0), period=11)
    recording.sample(50, [0x1000030], event=recording.event(1, kind=0), period=50)
    recording.name_events("cpu_core/cycles/", "cpu_atom/cycles/", "instructions")
    return recording.as_file()


def located(path: str, offset: str, build_id: str = "") -> bytes:
    """One sample in a file and one in the kernel, from another machine."""
    recording = Recording()
    recording.event()
    recording.features[3] = recording.string("elsewhere")
    recording.comm(1, b"app")
    recording.mmap(-1, TEXT, "[kernel.kallsyms]_text", offset=TEXT)
    recording.mmap(1, 0x1000000, path, build_id=build_id)
    recording.sample(1, [0x1000000 + int(offset, 16)])
    recording.sample(2, [TEXT + 0x1234])
    return recording.as_file()


def hostile() -> bytes:
    recording = Recording()
    recording.event()
    recording.comm(1, b'=a;"b",\x1b[2J\n\xff')
    recording.mmap(1, 0x1000000, "/absent/</script><b>'&\x1b]0;x\x07")
    recording.sample(1, [0x1000010])
    return recording.as_file()


def virtual_machine() -> bytes:
    """A thread that runs for 4 s, 3 of them inside a guest."""
    recording = Recording()
    fields = {"sched_switch": ["char prev_comm[16]", "int prev_pid", "int prev_state", "char next_comm[16]", "int next_pid"],
              "kvm_entry": [], "kvm_exit": []}
    tracing = b"\x17\x08Dtracing0.6\0\0\x08" + struct.pack("<I12sQ13sQII", 4096, b"header_page", 0, b"header_event", 0, 0, 3)
    for number, (name, declarations) in enumerate(fields.items()):
        text, offset = f"name: {name}\nID: {number}\nformat:\n\tfield:unsigned short common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n", 8
        for declaration in declarations:
            size = 16 if "[" in declaration else 4
            text += f"\tfield:{declaration};\toffset:{offset};\tsize:{size};\tsigned:1;\n"
            offset += size
        text += '\nprint fmt: "none"\n'
        tracing += name.split("_")[0].encode() + b"\0" + struct.pack("<IQ", 1, len(text)) + text.encode()
        recording.event(number, USUAL | RAW, kind=2)
    recording.features[1] = tracing + bytes(16)
    steps = [(1, 0, 0, 7), (1.5, 1, 7, 0), (4.5, 2, 7, 0), (5, 0, 7, 0)]
    for seconds, event, tid, following in steps:
        raw = struct.pack("<IH6x16sii16si", 52, event, b"vcpu" * bool(tid), tid, 1, b"vcpu" * bool(following), following)
        recording.sample(int(seconds * 1e9), [TEXT], pid=tid, event=event, tail=raw)
    return recording.as_file()


def no_samples() -> bytes:
    recording = Recording()
    recording.event()
    recording.comm(1, b"app")
    return recording.as_file()


def damaged(kind: str) -> bytes:
    recording = basic(Recording())
    recording.data += {
        "size": recording.pack("IHH", 9, 0, 0),
        "chain": recording.pack("IHH7Q", 9, 2, 64, 100, 0, 0, 99, 0, 1, 2**60),
        "zstd": recording.pack("IHH", 81, 0, 24) + b"\xaa" * 16,
    }[kind]
    return recording.as_file()


def apk(path: str, library: str, address: str) -> bytes:
    """Writes the package too. Its library is stored at a page boundary, as Android requires."""
    with zipfile.ZipFile(path, "w") as package:
        package.writestr("AndroidManifest.xml", "x" * 99)
        member = zipfile.ZipInfo(f"lib/x86_64/{library}")
        padding = 4096 - package.start_dir - 30 - len(member.filename) - 4
        member.extra = struct.pack("<HH", 0xD935, padding) + bytes(padding)
        with open(library, "rb") as file:
            package.writestr(member, file.read())
    recording = Recording()
    recording.event()
    recording.mmap(1, 0x1001000, path, offset=2 * 4096, size=4096)
    recording.sample(10, [0x1000001 + int(address, 16)])
    return recording.as_file()


def costs(*counts: str) -> bytes:
    """So many samples of period 1000 in each of the binaries a, b and so on."""
    recording = Recording()
    recording.event()
    recording.comm(1, b"app")
    for place, count in enumerate(counts, 1):
        recording.mmap(1, place << 24, f"/absent/{chr(96 + place)}")
        for _ in range(int(count)):
            recording.sample(place, [place << 24], period=1000)
    return recording.as_file()


FIXTURES: dict[str, Callable[..., bytes]] = {
    "basic": lambda: basic(Recording()).as_file(),
    **{make.__name__: make for make in (layout, ancient, compressed, oddities, mixed, group, deferred, processes,
                                        hybrid, located, hostile, virtual_machine, no_samples, damaged, apk, costs)},
}

if __name__ == "__main__":
    sys.stdout.buffer.write(FIXTURES[sys.argv[1]](*sys.argv[2:]))
