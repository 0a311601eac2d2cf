//! How a command reaches the cluster.
