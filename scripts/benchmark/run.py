"""A fresh cluster and repository for one workload, and the measuring of its phases."""

from __future__ import annotations

import json
import math
import tempfile
import time
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

from testbed.client import Client
from testbed.cluster import Cluster
from testbed.manifests import default_project, manifest
from testbed.process import Process
from testbed.repository import Repository

from .engines import Engine, Setting

# Work that trails a phase, such as its events, counts for all but the wall time.
TRAILING_SECONDS = 2
PATIENCE_SECONDS = 1800
# While a CRD is younger than this, the API server delays each creation of its kind by 2 s.
NEW_CRD_SECONDS = 5


class Figures(NamedTuple):
    wall: float
    cpu: float
    memory: float
    reads: float
    writes: float
    server_cpu: float


class Run:
    def __init__(self, engine: Engine, crds: str, scale: float, stack: ExitStack) -> None:
        self.engine, self.scale = engine, scale
        self.home = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="appset-bench-")))
        self.hub = Cluster(self.home / "hub")
        stack.callback(self.hub.stop)
        self.hub.start(crds)
        self.client = Client(self.hub)
        self.repository = Repository(self.home / "repository", stack)
        self.processes: list[Process] = []
        stack.callback(self.stop)
        self.figures: dict[str, Figures] = {}

        argo = {"labels": {"app.kubernetes.io/part-of": "argocd"}}
        self.apply(
            manifest("v1", "Namespace", "argocd"),
            manifest("v1", "Namespace", "shops"),
            manifest("v1", "ServiceAccount", "engine"),
            manifest("v1", "ConfigMap", "argocd-cm", metadata=argo),
            manifest("v1", "Secret", "argocd-secret", metadata=argo, stringData={"server.secretkey": "bench"}),
            default_project(),
        )
        rights = ["--clusterrole=cluster-admin", "--serviceaccount=argocd:engine"]
        self.hub.kubectl("create", "clusterrolebinding", "engine", *rights)
        self.token = self.hub.kubectl("create", "token", "engine", "--duration=24h").strip()
        (self.home / "kubeconfig").write_text(self.hub.kubeconfig.read_text().replace(self.hub.token, self.token))
        time.sleep(NEW_CRD_SECONDS)

    def scaled(self, count: int) -> range:
        return range(max(2, round(count * self.scale)))

    def apply(self, *items: dict[str, Any]) -> None:
        self.hub.kubectl("apply", "--server-side", "--filename=-", stdin="".join(map(json.dumps, items)))

    def start(self, poll_seconds: int = 3600, sets_only: bool = False) -> None:
        """Starts the engine with empty caches."""
        home = Path(tempfile.mkdtemp(dir=self.home))
        self.processes = self.engine(Setting(home, self.home / "kubeconfig", poll_seconds, sets_only))

    def stop(self) -> None:
        while self.processes:
            self.processes.pop().kill()

    def phase(self, name: str, act: Callable[[], object], done: Callable[[], bool], timed: bool = True) -> None:
        """Measures from `act` until `done`. A phase whose length the poll interval sets is not `timed`."""
        before, started, peak = self.totals(), time.monotonic(), 0.0

        def sampled() -> bool:
            nonlocal peak
            peak = max(peak, sum(process.memory_mib() for process in self.processes))
            return done()

        act()
        watched = self.processes[-1] if self.processes else self.hub.running["kube-apiserver"]
        watched.wait_until(f"{name!r} is over", sampled, PATIENCE_SECONDS)
        wall = time.monotonic() - started if timed else math.nan
        time.sleep(TRAILING_SECONDS)
        spent = Figures(*(after - earlier for after, earlier in zip(self.totals(), before)))
        self.figures[name] = spent._replace(wall=wall, memory=peak)

    def totals(self) -> Figures:
        with (self.hub.home / "audit.log").open() as log:
            verbs = [line.partition('"verb":"')[2].partition('"')[0] for line in log]
        reads = verbs.count("get") + verbs.count("list")
        cpu = sum(process.cpu_seconds() for process in self.processes)
        server = self.hub.running["kube-apiserver"].cpu_seconds()
        return Figures(0, cpu, 0, reads, len(verbs) - reads - verbs.count("watch"), server)
