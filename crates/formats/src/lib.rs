//! YAML, globs, versions, durations and quantities as Kubernetes and Go read them.
