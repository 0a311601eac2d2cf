//! One list and watch, feeding a table and saying when that can be trusted.

use std::collections::HashSet;
use std::pin::pin;
use std::sync::Arc;
use std::time::Duration;

use appset_sync::ResourceKey;
use futures::StreamExt;
use parking_lot::Mutex;
use tokio::sync::watch;
use tokio::time::{Instant, sleep, timeout};

use super::Shared;
use super::interest::Interest;
use super::object::Glimpse;
use super::table::{Changed, Source, Table};
use crate::api::{Api, ApiError, Endpoint, Event, RawObject};
use crate::cluster::Error;
use crate::cluster::connection::patiently;

/// Readers wait out a failure this long, so that a blip does not reach any status.
const GRACE: Duration = Duration::from_secs(4);
const FIRST_RETRY: Duration = Duration::from_millis(100);
const LONGEST_RETRY: Duration = Duration::from_secs(20);
/// A list that succeeds says little if the watch after it is refused, so a recovery counts only after this long.
const PROBATION: Duration = Duration::from_millis(500);

/// The instances that need a kind.
pub(super) type Users = Arc<Mutex<HashSet<Arc<str>>>>;

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Status {
    /// Listing or reconnecting: the table cannot be trusted, but soon may be.
    Pending,
    Current,
    Failing(Error),
    /// The kind is no longer served at this version, and the feed has ended.
    Gone(Error),
}

/// The objects of one kind in one namespace, or in all if `namespace` is empty.
pub(super) struct Feed {
    pub endpoint: Endpoint,
    pub namespace: String,
    pub table: Mutex<Table>,
    pub status: watch::Sender<Status>,
    users: Users,
    shared: Arc<Shared>,
}

/// A run of failures.
struct Outage {
    since: Instant,
    retry: Duration,
}

impl Outage {
    fn starting_now() -> Self {
        Self { since: Instant::now(), retry: FIRST_RETRY }
    }
}

impl Feed {
    pub fn new(endpoint: Endpoint, namespace: String, users: Users, shared: Arc<Shared>) -> Self {
        Self {
            endpoint,
            namespace,
            table: Mutex::default(),
            status: watch::Sender::new(Status::Pending),
            users,
            shared,
        }
    }

    /// Waits until the table can be trusted, or it is known why not.
    pub async fn settled(&self) -> Result<(), Error> {
        match self.status.subscribe().wait_for(|status| *status != Status::Pending).await.as_deref() {
            Ok(Status::Failing(error) | Status::Gone(error)) => Err(error.clone()),
            _ => Ok(()),
        }
    }

    pub async fn run(self: Arc<Self>) {
        let connection = &self.shared.connection;
        let (action, mut outage) = (format!("watch {}", self.endpoint.kind), Outage::starting_now());
        loop {
            let error = match connection.session().await {
                Ok(session) => connection.failed(&session, &action, self.follow(&session.api, &mut outage).await),
                Err(error) => error,
            };
            let restored = connection.restored.notified();
            if error.code() == Some(404) {
                return self.end(error);
            }
            tracing::debug!(%error, "watch interrupted");
            if outage.since.elapsed() > GRACE
                && self.status.send_replace(Status::Failing(error.clone())) == Status::Pending
            {
                tracing::warn!(%error, "watch is failing");
                self.shared.wake_all(&self.users);
            }
            tokio::select! {
                () = sleep(outage.retry) => outage.retry = (outage.retry * 2).min(LONGEST_RETRY),
                () = restored => outage.retry = FIRST_RETRY,
            }
        }
    }

    /// Takes in an object, and wakes those whom it concerns but for its author.
    pub fn put(&self, object: &Glimpse, source: Source, author: Option<&str>) {
        let changed = self.table.lock().put(object, source);
        self.announce(changed, author);
    }

    pub fn announce(&self, changes: impl IntoIterator<Item = Changed>, author: Option<&str>) {
        for changed in changes {
            let (namespace, name) = changed.name.split_once('/').unwrap_or_default();
            let key = ResourceKey::new(&self.endpoint.group, &self.endpoint.kind, namespace, name);
            self.shared.note_change(&key);
            let mut interest = self.shared.interest.lock();
            let mut concerned = interest.take(&key);
            if changed.orphans_differ {
                concerned.extend(interest.take(&Interest::orphans(namespace)));
            }
            concerned.extend(changed.owners.into_iter().flatten());
            concerned.dedup();
            concerned.retain(|instance| Some(&**instance) != author);
            concerned.into_iter().for_each(|instance| self.shared.wake(instance));
        }
    }

    /// Lists, then watches until that fails.
    async fn follow(&self, api: &Api, outage: &mut Outage) -> ApiError {
        let mut events = pin!(api.watch(&self.endpoint, &self.namespace, "").peekable());
        let mut listing = false;
        loop {
            let event =
                if listing { patiently(async { Ok(events.next().await) }).await } else { Ok(events.next().await) };
            match event {
                Ok(Some(Event::Listing)) => {
                    listing = true;
                    self.distrust(outage);
                    self.table.lock().begin_list();
                }
                Ok(Some(Event::Page(objects))) => self.take_page(&objects),
                Ok(Some(Event::Listed { version })) => {
                    listing = false;
                    let gone = self.table.lock().end_list(version);
                    self.announce(gone, None);
                    let on_probation = outage.retry > FIRST_RETRY;
                    if !on_probation
                        || !matches!(timeout(PROBATION, events.as_mut().peek()).await, Ok(Some(Event::Broken(_))))
                    {
                        self.trust();
                        outage.retry = FIRST_RETRY;
                    }
                }
                Ok(Some(Event::Changed(object))) => self.put(&self.glimpse(&object), Source::Watch, None),
                Ok(Some(Event::Deleted(object))) => {
                    let changed = self.table.lock().remove(&self.glimpse(&object));
                    self.announce(changed, None);
                }
                Ok(Some(Event::Resumed) | None) => {}
                Ok(Some(Event::Broken(error))) | Err(error) => {
                    self.distrust(outage);
                    return error;
                }
            }
        }
    }

    fn take_page(&self, objects: &[RawObject]) {
        for object in objects.iter().map(|object| self.glimpse(object)) {
            let mut table = self.table.lock();
            // A first list announces nothing, since those who care are waiting for it.
            let changed = table.put(&object, Source::List).filter(|_| table.was_listed());
            drop(table);
            self.announce(changed, None);
        }
    }

    fn trust(&self) {
        if let Status::Failing(_) = self.status.send_replace(Status::Current) {
            tracing::info!(kind = self.endpoint.kind, "watch has recovered");
            self.shared.wake_all(&self.users);
        }
    }

    fn distrust(&self, outage: &mut Outage) {
        if *self.status.borrow() == Status::Current {
            *outage = Outage::starting_now();
            self.status.send_replace(Status::Pending);
        }
    }

    fn end(&self, error: Error) {
        self.shared.discovery.forget(&self.endpoint.group);
        let was_listed = self.table.lock().was_listed();
        // Those who wait for a first list look for the kind again by themselves.
        if self.status.send_replace(Status::Gone(error)) != Status::Pending || was_listed {
            self.shared.wake_all(&self.users);
        }
    }

    fn glimpse<'a>(&self, object: &'a RawObject) -> Glimpse<'a> {
        Glimpse::new(object, &self.shared.tracking)
    }
}
