//! Probes, metrics and webhooks.
