//! HTTP for the generators that ask a service: connections, validators and rate limits that outlive a pass.

mod api;
mod exchange;
pub mod github_app;
mod pages;

use std::time::{Duration, Instant};

use moka::sync::Cache;
use reqwest::{Certificate, Client, StatusCode, redirect};

pub(crate) use api::Api;

use crate::Options;

/// How often a service is asked, unless the generator says otherwise.
pub(crate) const POLL: Duration = Duration::from_secs(30 * 60);

const MAX_REDIRECTS: usize = 5;
const CACHED_REPLY_BYTES: u64 = 16 << 20;

/// Why a service gave no usable answer. No message holds a credential, or any of the service's own text.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The address, the token or the certificates cannot be used.
    #[error("{0}")]
    Setup(String),
    /// No answer arrived.
    #[error("{url}: {cause}")]
    Transport {
        /// What was asked.
        url: String,
        /// The innermost cause.
        cause: String,
    },
    /// The answer was a refusal.
    #[error("{url} answered {status}")]
    Status {
        /// What was asked.
        url: String,
        /// What it said.
        status: StatusCode,
    },
    /// The answer was not what the service's API describes.
    #[error("{url}: unexpected reply: {cause}")]
    Reply {
        /// What was asked.
        url: String,
        /// What is wrong with it.
        cause: String,
    },
    /// The token has used up its requests.
    #[error("{host} is rate limited; it is asked again when the limit resets")]
    RateLimited {
        /// Which service.
        host: String,
        /// When it may be asked again.
        until: Instant,
    },
}

impl Error {
    pub(crate) fn is_not_found(&self) -> bool {
        matches!(self, Self::Status { status: StatusCode::NOT_FOUND, .. })
    }
}

/// Turns a 404 into `None`.
pub(crate) fn optional<T>(result: Result<T, Error>) -> Result<Option<T>, Error> {
    result.map(Some).or_else(|error| if error.is_not_found() { Ok(None) } else { Err(error) })
}

/// Which servers a generator trusts, besides those that the system and `--scm-root-ca-path` vouch for.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash)]
pub(crate) struct Trust {
    pub insecure: bool,
    pub certificates: String,
}

/// State shared by every pass of every set.
pub struct Services {
    root_certificates: Vec<Certificate>,
    clients: Cache<Trust, Client>,
    /// By credential and URL, so that one set's answer never serves another that could not have had it.
    replies: Cache<(api::Identity, String), exchange::Reply>,
    rate_limits: Cache<api::Identity, Instant>,
    pub(crate) app_tokens: github_app::Tokens,
}

impl Services {
    /// Reads the certificates that `options` names. Nothing connects until a generator asks.
    pub fn new(options: &Options) -> Result<Self, Error> {
        let mut root_certificates = Vec::new();
        if let Some(path) = options.scm_root_ca_path.as_ref().filter(|path| !path.as_os_str().is_empty()) {
            let pem = std::fs::read(path).map_err(|error| Error::Setup(format!("--scm-root-ca-path: {error}")))?;
            root_certificates = certificates(&pem, "--scm-root-ca-path")?;
        }
        let weigh = |(_, url): &(api::Identity, String), reply: &exchange::Reply| {
            u32::try_from(url.len() + reply.body.len()).unwrap_or(u32::MAX)
        };
        Ok(Self {
            root_certificates,
            clients: Cache::new(64),
            replies: Cache::builder().weigher(weigh).max_capacity(CACHED_REPLY_BYTES).build(),
            rate_limits: Cache::new(1024),
            app_tokens: github_app::Tokens::default(),
        })
    }

    pub(crate) fn client(&self, trust: Trust) -> Result<Client, Error> {
        if let Some(client) = self.clients.get(&trust) {
            return Ok(client);
        }
        let mut builder = Client::builder()
            .redirect(same_origin_only())
            .tls_danger_accept_invalid_certs(trust.insecure)
            .tls_certs_merge(self.root_certificates.clone());
        if !trust.certificates.is_empty() {
            builder = builder.tls_certs_merge(certificates(trust.certificates.as_bytes(), "caRef")?);
        }
        let client = builder.build().map_err(|error| Error::Setup(format!("TLS: {}", root_cause(&error))))?;
        self.clients.insert(trust, client.clone());
        Ok(client)
    }
}

/// A renamed repository redirects within its host. Any other redirect is left as the answer, which is then an error.
fn same_origin_only() -> redirect::Policy {
    redirect::Policy::custom(|attempt| {
        let stays = attempt.previous().iter().all(|earlier| earlier.origin() == attempt.url().origin());
        if stays && attempt.previous().len() <= MAX_REDIRECTS { attempt.follow() } else { attempt.stop() }
    })
}

fn certificates(pem: &[u8], source: &str) -> Result<Vec<Certificate>, Error> {
    let found = Certificate::from_pem_bundle(pem).ok().filter(|found| !found.is_empty());
    found.ok_or_else(|| Error::Setup(format!("{source} holds no PEM certificate")))
}

/// reqwest's own message only repeats the URL.
fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    std::iter::successors(Some(error), |error| error.source()).last().unwrap_or(error).to_string()
}
