//! How commands print.
