//! The clusters that Applications deploy to.
