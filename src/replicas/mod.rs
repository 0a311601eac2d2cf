//! Leadership and shares of the clusters.
