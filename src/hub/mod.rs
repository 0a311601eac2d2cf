//! The cluster that the controller runs in.
