//! The source hydrator.
