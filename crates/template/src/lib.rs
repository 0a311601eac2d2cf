//! The template dialects, over a JSON tree.
