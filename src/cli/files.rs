//! The manifests and local repositories that a command is given.
