"""Requests and watches without kubectl, which is too slow for tens of thousands of objects."""

from __future__ import annotations

import http.client
import json
import ssl
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from typing import Any

from .cluster import Cluster

CONNECTIONS = 8


class Client:
    """Acts as the cluster's administrator."""

    def __init__(self, cluster: Cluster) -> None:
        self.port = cluster.port
        self.trust = ssl.create_default_context(cafile=cluster.home / "apiserver.crt")
        self.headers = {"Authorization": f"Bearer {cluster.token}", "Content-Type": "application/json"}

    def connect(self) -> closing[http.client.HTTPSConnection]:
        return closing(http.client.HTTPSConnection("127.0.0.1", self.port, context=self.trust))

    def send(self, method: str, requests: Iterable[tuple[str, dict[str, Any]]]) -> None:
        """Sends each body to its path, several at a time. A PATCH is a merge patch."""
        headers = {**self.headers, **({"Content-Type": "application/merge-patch+json"} if method == "PATCH" else {})}

        def send_share(share: list[tuple[str, dict[str, Any]]]) -> None:
            with self.connect() as connection:
                for path, body in share:
                    connection.request(method, path, json.dumps(body), headers)
                    answer = connection.getresponse()
                    text = answer.read().decode()
                    if answer.status >= http.HTTPStatus.MULTIPLE_CHOICES:
                        raise SystemExit(f"{method} {path} failed: {text}")

        everything = list(requests)
        with ThreadPoolExecutor(CONNECTIONS) as pool:
            list(pool.map(send_share, (everything[start::CONNECTIONS] for start in range(CONNECTIONS))))

    def follow(self, collection: str, state: Callable[[dict[str, Any]], object]) -> dict[str, object]:
        """The state of each object by name, kept current until the server stops. Deletions are not followed."""
        states: dict[str, object] = {}

        def watch(version: str) -> str:
            with self.connect() as connection:
                connection.request("GET", f"{collection}?watch=true&resourceVersion={version}", headers=self.headers)
                for event in map(json.loads, connection.getresponse()):
                    if event["type"] == "ERROR":
                        return "0"
                    metadata = event["object"]["metadata"]
                    states[metadata["name"]], version = state(event["object"]), metadata["resourceVersion"]
            return version

        def keep_watching() -> None:
            # The server ends a watch whose reader falls behind.
            version = "0"
            with suppress(OSError, http.client.HTTPException, json.JSONDecodeError):
                while True:
                    version = watch(version)

        threading.Thread(target=keep_watching, daemon=True).start()
        return states
