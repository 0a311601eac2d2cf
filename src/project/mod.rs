//! What an AppProject permits.
