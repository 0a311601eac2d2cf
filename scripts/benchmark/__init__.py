"""The benchmark behind scripts/bench: workloads run on engines, and a run measures each phase."""
