//! Kubernetes events, sent in the background so that no controller waits for one.

use std::sync::atomic::{AtomicU64, Ordering};

use futures::StreamExt;
use serde_json::json;
use tokio::sync::mpsc;

use crate::api::{self, Api, Endpoint, ObjectName, RawObject, WriteOptions};

/// Room for an event about every Application of the largest fleets. Beyond it events are only logged.
const BACKLOG: usize = 50_000;
const CONCURRENT_WRITES: usize = 4;
const MESSAGE_BYTES: usize = 1024;

/// Publishes events, and logs each.
pub struct Events {
    backlog: mpsc::Sender<Notice>,
}

struct Notice {
    about: ObjectName,
    kind: String,
    uid: String,
    severity: &'static str,
    reason: &'static str,
    message: String,
    time: String,
}

impl Events {
    pub(super) fn start(api: Api) -> Self {
        let (backlog, mut notices) = mpsc::channel(BACKLOG);
        tokio::spawn(async move {
            let serial = AtomicU64::new(fastrand::u64(..));
            let notices = futures::stream::poll_fn(|waker| notices.poll_recv(waker));
            let publish = |notice| publish(&api, notice, serial.fetch_add(1, Ordering::Relaxed));
            notices.for_each_concurrent(CONCURRENT_WRITES, publish).await;
        });
        Self { backlog }
    }

    /// Tells of an expected change to an Application, set or project.
    pub fn normal(&self, about: &RawObject, reason: &'static str, message: impl Into<String>) {
        let notice = Notice::new(about, "Normal", reason, message.into());
        tracing::info!(kind = notice.kind, name = %about.name, reason, "{}", notice.message);
        let _ = self.backlog.try_send(notice);
    }

    /// Tells of something that needs a person.
    pub fn warning(&self, about: &RawObject, reason: &'static str, message: impl Into<String>) {
        let notice = Notice::new(about, "Warning", reason, message.into());
        tracing::warn!(kind = notice.kind, name = %about.name, reason, "{}", notice.message);
        let _ = self.backlog.try_send(notice);
    }
}

impl Notice {
    fn new(about: &RawObject, severity: &'static str, reason: &'static str, mut message: String) -> Self {
        #[derive(Default, serde::Deserialize)]
        struct Typed {
            kind: String,
        }
        message.truncate(message.floor_char_boundary(MESSAGE_BYTES));
        let kind = about.decode::<Typed>().unwrap_or_default().kind;
        Self { about: about.name.clone(), kind, uid: about.uid.clone(), severity, reason, message, time: api::now() }
    }
}

async fn publish(api: &Api, notice: Notice, serial: u64) {
    let ObjectName { namespace, name } = &notice.about;
    // An event's name has the same limit as the name that it extends.
    let stem = name[..name.floor_char_boundary(230)].trim_end_matches(['-', '.']);
    let event = json!({
        "metadata": {"name": format!("{stem}.{serial:016x}")},
        "involvedObject": {
            "apiVersion": "argoproj.io/v1alpha1", "kind": notice.kind, "namespace": namespace, "name": name, "uid": notice.uid,
        },
        "type": notice.severity, "reason": notice.reason, "message": notice.message,
        "source": {"component": "appset"}, "firstTimestamp": notice.time, "lastTimestamp": notice.time, "count": 1,
    });
    let endpoint = Endpoint::new("", "v1", "events", "Event");
    if let Err(error) = api.create(&endpoint, namespace, &event, WriteOptions::default()).await {
        tracing::warn!(name = %notice.about, %error, "cannot publish an event");
    }
}
