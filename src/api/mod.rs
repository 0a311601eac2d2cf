//! Requests to a Kubernetes API server, on JSON rather than typed objects.
