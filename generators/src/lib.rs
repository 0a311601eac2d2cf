//! The generators that feed an ApplicationSet's template.
