"""Objects that the scripts share."""

from __future__ import annotations

from typing import Any

ARGO = "argoproj.io/v1alpha1"


def manifest(api_version: str, kind: str, name: str, **fields: Any) -> dict[str, Any]:
    return {"apiVersion": api_version, "kind": kind, **fields, "metadata": {"name": name, **fields.get("metadata", {})}}


def default_project() -> dict[str, Any]:
    """It permits everything."""
    anything = {
        "sourceRepos": ["*"],
        "destinations": [{"server": "*", "namespace": "*"}],
        "clusterResourceWhitelist": [{"group": "*", "kind": "*"}],
    }
    return manifest(ARGO, "AppProject", "default", spec=anything)
