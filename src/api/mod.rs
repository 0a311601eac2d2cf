//! Requests to a Kubernetes API server, on JSON rather than typed objects, so that no field is lost.

mod client;
mod endpoint;
mod error;
mod fence;
mod object;
mod watch;

pub use client::{Api, Patch, Propagation, Removal, WriteOptions};
pub use endpoint::Endpoint;
pub use error::{ApiError, causes};
pub use fence::{allow_writes_until, may_write};
pub use object::{ObjectName, RawObject};
pub use watch::{Event, Watch};

/// The present moment as Kubernetes writes it: RFC 3339, in whole seconds.
pub fn now() -> String {
    format!("{:.0}", jiff::Timestamp::now())
}

/// How long ago a time in a status was. One that is unreadable or in the future gives `None`.
pub fn age(time: &str) -> Option<std::time::Duration> {
    jiff::Timestamp::now().duration_since(time.parse().ok()?).try_into().ok()
}
