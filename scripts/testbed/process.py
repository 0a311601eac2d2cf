"""Background programs that never outlive this one."""

from __future__ import annotations

import ctypes
import os
import random
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

PR_SET_PDEATHSIG = 1
LIBC = ctypes.CDLL(None)
HANDED_OUT: set[int] = set()


def exit_on_signals() -> None:
    """Turns the signals that ask for a stop into an exit that still runs `with` and `finally` blocks."""
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda received, _: sys.exit(128 + received))


def free_port() -> int:
    """A port below the ephemeral range, where no outgoing connection takes it before its server starts."""
    while True:
        port = random.randrange(10_000, 20_000)
        if port not in HANDED_OUT and not is_listening(port):
            HANDED_OUT.add(port)
            return port


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Process:
    """A program that runs in the folder of its log. Start it from the main thread, whose end kills it."""

    def __init__(self, command: list[str], log: Path, **env: str) -> None:
        self.log = log
        with log.open("ab") as output:
            self.child = subprocess.Popen(
                command,
                cwd=log.parent,
                env={**os.environ, **env},
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                start_new_session=True,
                preexec_fn=lambda: LIBC.prctl(PR_SET_PDEATHSIG, signal.SIGKILL),
            )

    def wait_until(self, what: str, done: Callable[[], bool], seconds: float = 240) -> None:
        """Waits for something that this program brings about, and shows the end of its log if it does not."""
        started = time.monotonic()
        while not done():
            if self.child.poll() is not None or time.monotonic() > started + seconds:
                tail = self.log.read_text(errors="replace")[-3000:]
                raise SystemExit(f"Gave up waiting until {what}. The end of {self.log.name}:\n{tail}")
            time.sleep(min(0.01 + (time.monotonic() - started) / 100, 0.2))

    def memory_mib(self) -> float:
        """Resident memory without the program's own mapped code."""
        status = Path(f"/proc/{self.child.pid}/status").read_text().splitlines()
        return next(int(line.split()[1]) for line in status if line.startswith("RssAnon:")) / 2**10

    def cpu_seconds(self) -> float:
        """User and system time, with that of children that have ended."""
        fields = Path(f"/proc/{self.child.pid}/stat").read_text().rpartition(")")[2].split()
        return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")

    def kill(self) -> None:
        self.child.kill()
        self.child.wait()
