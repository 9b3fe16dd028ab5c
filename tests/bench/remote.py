"""--target, through an sshd on loopback."""

import os
import socket
import subprocess
import time
from pathlib import Path

from harness import made, seconds, show, skip


def round_trips() -> None:
    work = "a second remote `record true`"
    if not Path("/usr/sbin/sshd").exists() or not Path("/run/sshd").exists() and os.geteuid() == 0:
        return skip(work, "it needs sshd, and as root /run/sshd")
    key = Path(made("key", "ssh-keygen -q -t ed25519 -N '' -f key")).resolve()
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    settings = ["ListenAddress=127.0.0.1", f"AuthorizedKeysFile={key}.pub", "StrictModes=no", "PidFile=none", "UsePAM=yes",
                f"SetEnv=XDG_CACHE_HOME={key.parent}"]
    ssh = f"ssh -F /dev/null -i {key} -o UserKnownHostsFile=/dev/null -o StrictHostKeyChecking=no"
    os.environ["TPROF_SSH_COMMAND"] = ssh
    with subprocess.Popen(["/usr/sbin/sshd", "-D", "-f", "/dev/null", "-h", key, "-p", str(port), *(f"-o{each}" for each in settings)]) as server:
        try:
            time.sleep(0.5)
            own, bare = seconds(f"tprof record --target ssh://127.0.0.1:{port} true", f"{ssh} -p {port} 127.0.0.1 true", runs=7)
        finally:
            server.terminate()
    show(work, f"{own * 1000:.0f} ms, {own / bare:.1f} times `ssh true`", "3", own <= 3 * bare)


BENCHMARKS = [round_trips]
