//! Stops this process's writes once its Lease may have passed to another replica.
//!
//! It is checked at the last moment before each request, because a paused process wakes with its work in mid-air.

use std::time::Instant;

use parking_lot::Mutex;

use super::ApiError;

static DEADLINE: Mutex<Option<Instant>> = Mutex::new(None);

/// Refuses every write after this moment, until it is moved. Without a call there is no fence.
pub fn allow_writes_until(deadline: Instant) {
    *DEADLINE.lock() = Some(deadline);
}

/// Fails once the fence has closed.
pub fn may_write() -> Result<(), ApiError> {
    match *DEADLINE.lock() {
        Some(deadline) if deadline <= Instant::now() => Err(ApiError::Unsendable("the Lease has lapsed".into())),
        _ => Ok(()),
    }
}
