//! Lists and watches.
//!
//! kube's `watcher` tells neither the version of a list nor that a broken watch works again. An index
//! needs the first to reconcile a list with its own writes, and the second to know when to trust itself.

use std::time::Duration;

use bytes::{Bytes, BytesMut};
use http::Method;
use http_body_util::BodyExt;
use kube::client::Body;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::endpoint::escaped;
use super::{Api, ApiError, Endpoint, ObjectName, RawObject};

/// Pages are sized to about this, since 500 objects may be 100 kB or, as Helm's release Secrets, 100 MB.
const PAGE_BYTES: usize = 1 << 20;
const FIRST_PAGE: usize = 50;
const WATCH_SECONDS: std::ops::Range<u64> = 300..600;
/// The server sends a bookmark each minute, so a longer silence may be a dead connection.
const LONGEST_SILENCE: Duration = Duration::from_secs(90);
const OPEN_DEADLINE: Duration = Duration::from_secs(30);
const FIRST_PAUSE: Duration = Duration::from_millis(200);
const LONGEST_PAUSE: Duration = Duration::from_secs(10);

/// What a watch reports. Its objects are [`RawObject::slim`].
#[derive(Debug)]
pub enum Event {
    /// A list starts, at first and whenever the watch has fallen too far behind.
    Listing,
    /// Part of the list.
    Page(Vec<RawObject>),
    /// The list is whole: an object that was in no page did not exist at this version.
    Listed {
        /// The list's `resourceVersion`.
        version: u64,
    },
    /// An object was made or changed.
    Changed(RawObject),
    /// An object is gone.
    Deleted(RawObject),
    /// Changes may go unseen until the next `Resumed` or `Listed`. The watch retries by itself.
    Broken(ApiError),
    /// The watch carries on from where it broke.
    Resumed,
}

#[derive(Deserialize)]
struct List<'a> {
    metadata: Position,
    #[serde(borrow)]
    items: Option<Vec<&'a RawValue>>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Position {
    resource_version: String,
    r#continue: String,
    /// How many objects the next page should hold.
    #[serde(skip)]
    page_size: Option<usize>,
}

#[derive(Deserialize)]
struct Line<'a> {
    r#type: &'a str,
    #[serde(borrow)]
    object: &'a RawValue,
}

enum Step {
    Start,
    List(Position),
    Listed,
    Open,
    Read { body: Body, unread: BytesMut },
}

/// A list and then every change, for as long as it is asked for the next event.
pub struct Watch {
    api: Api,
    endpoint: Endpoint,
    query: String,
    version: String,
    step: Step,
    broken: bool,
    pause: Duration,
}

impl Api {
    /// Reads every object that matches a label selector, which may be empty.
    pub async fn list(&self, endpoint: &Endpoint, namespace: &str, selector: &str) -> Result<Vec<RawObject>, ApiError> {
        let query = query(endpoint, namespace, selector);
        let (mut objects, mut position) = (Vec::new(), Position::default());
        loop {
            objects.extend(self.page(endpoint, &query, &mut position).await?);
            if position.r#continue.is_empty() {
                return Ok(objects);
            }
        }
    }

    /// Follows one object.
    pub fn follow_one(&self, endpoint: &Endpoint, object: &ObjectName) -> Watch {
        let mut watch = self.follow(endpoint, &object.namespace, "");
        watch.query = format!("{}&fieldSelector=metadata.name%3D{}", watch.query, escaped(&object.name));
        watch
    }

    /// Lists, then follows every change.
    pub fn follow(&self, endpoint: &Endpoint, namespace: &str, selector: &str) -> Watch {
        Watch {
            api: self.clone(),
            endpoint: endpoint.clone(),
            query: query(endpoint, namespace, selector),
            version: String::new(),
            step: Step::Start,
            broken: false,
            pause: Duration::ZERO,
        }
    }

    async fn page(
        &self,
        endpoint: &Endpoint,
        query: &str,
        position: &mut Position,
    ) -> Result<Vec<RawObject>, ApiError> {
        let (limit, token) = (position.page_size.unwrap_or(FIRST_PAGE), &position.r#continue);
        let path = format!("{query}&limit={limit}&continue={}", escaped(token));
        let body = self.get_path(&path).await?;
        let list: List<'_> = serde_json::from_slice(&body)?;
        let items = list.items.unwrap_or_default();
        let page_size = Some((PAGE_BYTES * items.len() / body.len()).clamp(10, 1000));
        *position = Position { page_size, ..list.metadata };
        Ok(items.iter().map(|item| RawObject::slim(item.get(), endpoint)).collect::<Result<_, _>>()?)
    }
}

fn query(endpoint: &Endpoint, namespace: &str, selector: &str) -> String {
    format!("{}?labelSelector={}", endpoint.collection(namespace), escaped(selector))
}

impl Watch {
    /// Carries on with another client, such as one with a fresh token, from the same position.
    pub fn use_api(&mut self, api: Api) {
        self.api = api;
    }

    /// Waits for the next event.
    pub async fn next(&mut self) -> Event {
        loop {
            match self.advance().await {
                Ok(Some(event)) => return event,
                Ok(None) => {}
                Err(error) => {
                    let watching = matches!(self.step, Step::Open | Step::Read { .. });
                    let expired = error.code() == Some(410);
                    // Only an outage or an expired token leaves the position worth keeping. A 504 says that the server is behind it.
                    let resumable = error.code() == Some(401) || (error.is_transient() && error.code() != Some(504));
                    self.step = if watching && resumable { Step::Open } else { Step::Start };
                    self.pause = (self.pause * 2).clamp(FIRST_PAUSE, LONGEST_PAUSE);
                    if !expired {
                        self.broken = true;
                        return Event::Broken(error);
                    }
                }
            }
        }
    }

    async fn advance(&mut self) -> Result<Option<Event>, ApiError> {
        match &mut self.step {
            Step::Start => {
                back_off(self.pause).await;
                self.step = Step::List(Position::default());
                Ok(Some(Event::Listing))
            }
            Step::List(position) => {
                let objects = self.api.page(&self.endpoint, &self.query, position).await?;
                if position.r#continue.is_empty() {
                    self.version = std::mem::take(&mut position.resource_version);
                    self.step = Step::Listed;
                }
                Ok(Some(Event::Page(objects)))
            }
            Step::Listed => {
                (self.step, self.broken) = (Step::Open, false);
                Ok(Some(Event::Listed { version: self.version.parse().unwrap_or(0) }))
            }
            Step::Open => self.open().await,
            Step::Read { body, unread } => {
                if let Some(end) = unread.iter().position(|&byte| byte == b'\n') {
                    let line = unread.split_to(end + 1);
                    if unread.is_empty() {
                        *unread = BytesMut::new();
                    }
                    return self.event(&line);
                }
                let line = read_through_newline(&self.api, body, unread);
                if !tokio::time::timeout(LONGEST_SILENCE, line).await.unwrap_or(Ok(false))? {
                    // The pause keeps a proxy that ends every watch at once from causing a busy loop.
                    (self.step, self.pause) = (Step::Open, FIRST_PAUSE);
                }
                Ok(None)
            }
        }
    }

    async fn open(&mut self) -> Result<Option<Event>, ApiError> {
        if self.broken || self.pause == FIRST_PAUSE {
            back_off(self.pause).await;
        }
        let seconds = fastrand::u64(WATCH_SECONDS);
        let (query, version) = (&self.query, escaped(&self.version));
        let path =
            format!("{query}&watch=true&allowWatchBookmarks=true&timeoutSeconds={seconds}&resourceVersion={version}");
        let response = self.api.within(OPEN_DEADLINE, self.api.open(Method::GET, &path, &[], Bytes::new())).await?;
        self.step = Step::Read { body: response.into_body(), unread: BytesMut::new() };
        Ok(std::mem::take(&mut self.broken).then_some(Event::Resumed))
    }

    fn event(&mut self, line: &[u8]) -> Result<Option<Event>, ApiError> {
        let line: Line<'_> = serde_json::from_slice(line)?;
        let json = line.object.get();
        if line.r#type == "ERROR" {
            let status: kube::core::Status = serde_json::from_str(json)?;
            return Err(ApiError::refused(status.code, json.as_bytes()));
        }
        let object = RawObject::slim(json, &self.endpoint)?;
        self.pause = Duration::ZERO;
        if object.version > 0 {
            self.version = object.version.to_string();
        }
        Ok(match line.r#type {
            "BOOKMARK" => None,
            "DELETED" => Some(Event::Deleted(object)),
            _ => Some(Event::Changed(object)),
        })
    }
}

async fn back_off(pause: Duration) {
    if !pause.is_zero() {
        tokio::time::sleep(pause.mul_f64(0.5 + fastrand::f64() / 2.0)).await;
    }
}

/// Reads until `unread` holds a whole line. False at the end of the body.
async fn read_through_newline(api: &Api, body: &mut Body, unread: &mut BytesMut) -> Result<bool, ApiError> {
    while let Some(frame) = body.frame().await {
        if let Ok(data) = frame.map_err(|error| api.unreachable(&error))?.into_data() {
            unread.extend_from_slice(&data);
            if data.contains(&b'\n') {
                return Ok(true);
            }
        }
    }
    Ok(false)
}
