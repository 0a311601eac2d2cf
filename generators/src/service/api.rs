//! One JSON API, as one credential sees it.

use std::time::{Duration, Instant};

use bytes::Bytes;
use reqwest::header::{ACCEPT, AUTHORIZATION, ETAG, HeaderMap, HeaderValue, IF_NONE_MATCH, USER_AGENT};
use reqwest::{Client, RequestBuilder, StatusCode};
use ring::digest::{SHA256, digest};
use serde::de::DeserializeOwned;
use serde_json::Value;
use url::Url;

use super::{Error, Services, Trust, root_cause};

const TIMEOUT: Duration = Duration::from_secs(30);
const MAX_REPLY_BYTES: usize = 32 << 20;
const MAX_RATE_LIMIT_SECONDS: i64 = 3600;

/// A digest of a host and a credential.
pub(super) type Identity = Vec<u8>;

#[derive(Clone)]
pub(super) struct Reply {
    pub headers: HeaderMap,
    pub body: Bytes,
}

/// A base URL and the token for it. Every request goes to a path below that URL.
pub(crate) struct Api<'a> {
    services: &'a Services,
    client: Client,
    base: Url,
    authorization: Option<HeaderValue>,
    timeout: Duration,
}

impl<'a> Api<'a> {
    pub(crate) fn new(services: &'a Services, base: &str, trust: Trust) -> Result<Self, Error> {
        Ok(Self {
            services,
            base: parse(base)?,
            client: services.client(trust)?,
            authorization: None,
            timeout: TIMEOUT,
        })
    }

    /// An empty token leaves the requests anonymous.
    pub(crate) fn authorized(mut self, scheme: &str, token: &str) -> Result<Self, Error> {
        if !token.trim().is_empty() {
            self.authorization = Some(authorization(scheme, token)?);
        }
        Ok(self)
    }

    pub(crate) fn with_timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    pub(crate) async fn get<T: DeserializeOwned>(&self, path: &[&str], query: &[(&str, &str)]) -> Result<T, Error> {
        let url = self.url(path, query)?;
        self.fetch(&url).await?.decode(&url)
    }

    pub(crate) async fn post<T: DeserializeOwned>(&self, path: &[&str], body: &Value) -> Result<T, Error> {
        let url = self.url(path, &[])?;
        self.send(self.client.post(url.clone()).json(body), &url).await?.decode(&url)
    }

    pub(super) fn url(&self, path: &[&str], query: &[(&str, &str)]) -> Result<Url, Error> {
        let mut url = below(&self.base, path)?;
        if !query.is_empty() {
            url.query_pairs_mut().extend_pairs(query);
        }
        Ok(url)
    }

    /// A conditional GET. GitHub does not count a 304 against the rate limit.
    pub(super) async fn fetch(&self, url: &Url) -> Result<Reply, Error> {
        let key = (self.identity(), url.to_string());
        let known = self.services.replies.get(&key);
        let mut request = self.client.get(url.clone());
        if let Some(etag) = known.as_ref().and_then(|reply| reply.headers.get(ETAG)) {
            request = request.header(IF_NONE_MATCH, etag);
        }
        match (self.send(request, url).await, known) {
            (Err(Error::Status { status: StatusCode::NOT_MODIFIED, .. }), Some(known)) => Ok(known),
            (Ok(reply), _) if reply.headers.contains_key(ETAG) => {
                self.services.replies.insert(key, reply.clone());
                Ok(reply)
            }
            (result, _) => result,
        }
    }

    /// Makes the next GET of `url` unconditional.
    pub(super) fn forget(&self, url: &Url) {
        self.services.replies.invalidate(&(self.identity(), url.to_string()));
    }

    async fn send(&self, mut request: RequestBuilder, url: &Url) -> Result<Reply, Error> {
        if let Some(until) = self.services.rate_limits.get(&self.identity()).filter(|until| *until > Instant::now()) {
            return Err(Error::RateLimited { host: self.base.host_str().unwrap_or_default().into(), until });
        }
        if let Some(authorization) = &self.authorization {
            request = request.header(AUTHORIZATION, authorization);
        }
        let result = exchange(request.timeout(self.timeout), url).await;
        if let Err(Error::RateLimited { until, .. }) = &result {
            self.services.rate_limits.insert(self.identity(), *until);
        }
        result
    }

    fn identity(&self) -> Identity {
        let credential = self.authorization.as_ref().map(HeaderValue::as_bytes).unwrap_or_default();
        let origin = self.base.origin().ascii_serialization();
        digest(&SHA256, &[origin.as_bytes(), b" ", credential].concat()).as_ref().to_vec()
    }
}

impl Reply {
    pub(super) fn decode<T: DeserializeOwned>(&self, url: &Url) -> Result<T, Error> {
        serde_json::from_slice(&self.body).map_err(|error| {
            // serde quotes a value of the wrong type, and a service may echo the token.
            let message = error.to_string();
            let cause = if error.is_data() && !message.starts_with("missing field") {
                "a value has the wrong type".into()
            } else {
                message.split(" at line ").next().unwrap_or_default().to_owned()
            };
            Error::Reply { url: shown(url), cause }
        })
    }
}

/// Sends a request and reads a successful answer, up to the size limit.
pub(super) async fn exchange(request: RequestBuilder, url: &Url) -> Result<Reply, Error> {
    let failed = |error: reqwest::Error| Error::Transport { url: shown(url), cause: root_cause(&error) };
    let request = request.header(USER_AGENT, "appset").header(ACCEPT, "application/json");
    let mut response = request.send().await.map_err(failed)?;
    let status = response.status();
    if let Some(wait) = rate_limit(status, response.headers(), jiff::Timestamp::now().as_second()) {
        return Err(Error::RateLimited {
            host: url.host_str().unwrap_or_default().into(),
            until: Instant::now() + wait,
        });
    }
    if !status.is_success() {
        return Err(Error::Status { url: shown(url), status });
    }
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(failed)? {
        if body.len() + chunk.len() > MAX_REPLY_BYTES {
            return Err(Error::Reply { url: shown(url), cause: format!("larger than {MAX_REPLY_BYTES} bytes") });
        }
        body.extend_from_slice(&chunk);
    }
    Ok(Reply { headers: std::mem::take(response.headers_mut()), body: body.into() })
}

/// How long a refusal asks us to stay away. GitHub says so with 403 or 429, and GitLab with 429.
fn rate_limit(status: StatusCode, headers: &HeaderMap, now: i64) -> Option<Duration> {
    if !matches!(status, StatusCode::FORBIDDEN | StatusCode::TOO_MANY_REQUESTS) {
        return None;
    }
    let reset = |prefix: &str| {
        number(headers, &format!("{prefix}-remaining")).filter(|remaining| *remaining == 0)?;
        Some(number(headers, &format!("{prefix}-reset"))?.saturating_sub(now))
    };
    let seconds = number(headers, "retry-after")
        .or_else(|| reset("x-ratelimit"))
        .or_else(|| reset("ratelimit"))
        .or((status == StatusCode::TOO_MANY_REQUESTS).then_some(60))?;
    Some(Duration::from_secs(seconds.clamp(1, MAX_RATE_LIMIT_SECONDS).unsigned_abs()))
}

pub(super) fn number(headers: &HeaderMap, name: &str) -> Option<i64> {
    headers.get(name)?.to_str().ok()?.parse().ok()
}

pub(super) fn parse(base: &str) -> Result<Url, Error> {
    let url = Url::parse(base).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    url.ok_or_else(|| Error::Setup("the service's address is not an http or https URL".into()))
}

/// Each of `path` becomes exactly one segment, whatever it holds.
pub(super) fn below(base: &Url, path: &[&str]) -> Result<Url, Error> {
    if let Some(segment) = path.iter().find(|segment| matches!(**segment, "" | "." | "..")) {
        return Err(Error::Setup(format!("{segment:?} is not a valid name in {}", path.join("/"))));
    }
    let mut url = base.clone();
    if let Ok(mut segments) = url.path_segments_mut() {
        segments.pop_if_empty().extend(path);
    }
    Ok(url)
}

/// A Secret made with `echo` ends in a newline.
pub(super) fn authorization(scheme: &str, token: &str) -> Result<HeaderValue, Error> {
    let value = HeaderValue::try_from(format!("{scheme} {}", token.trim()));
    let mut value = value.map_err(|_| Error::Setup("the token holds a control character".into()))?;
    value.set_sensitive(true);
    Ok(value)
}

/// The URL without user, password or query.
pub(super) fn shown(url: &Url) -> String {
    format!("{}{}", url.origin().ascii_serialization(), url.path())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_refusal_is_a_rate_limit_only_when_its_headers_say_so() {
        let wait = |status: u16, headers: &[(&'static str, &'static str)]| {
            let headers = headers.iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap())).collect();
            rate_limit(StatusCode::from_u16(status).unwrap(), &headers, 1000).map(|wait| wait.as_secs())
        };
        assert_eq!(wait(403, &[("x-ratelimit-remaining", "0"), ("x-ratelimit-reset", "1090")]), Some(90));
        assert_eq!(wait(403, &[("x-ratelimit-remaining", "12"), ("x-ratelimit-reset", "1090")]), None);
        assert_eq!(wait(200, &[("x-ratelimit-remaining", "0"), ("x-ratelimit-reset", "1090")]), None);
        assert_eq!(wait(429, &[("ratelimit-remaining", "0"), ("ratelimit-reset", "900")]), Some(1));
        assert_eq!(wait(403, &[("retry-after", "999999")]), Some(3600));
        assert_eq!(wait(429, &[]), Some(60));
    }

    #[test]
    fn a_name_stays_one_segment_of_the_path() {
        let base = parse("https://git.example.com/api/v4/").unwrap();
        let url = below(&base, &["projects", "a/../b?c#d"]).unwrap();
        assert_eq!(url.as_str(), "https://git.example.com/api/v4/projects/a%2F..%2Fb%3Fc%23d");
        assert!(below(&base, &["repos", ".."]).is_err());
    }
}
