//! What the controllers and the commands share.
