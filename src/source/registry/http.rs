//! HTTP for chart repositories and registries.

use std::error::Error as _;

use bytes::Bytes;
use data_encoding::BASE64;
use reqwest::header::{ACCEPT, AUTHORIZATION};
use reqwest::{Certificate, Client, Identity, NoProxy, Proxy, Response, StatusCode};
use url::Url;

use crate::source::Options;
use crate::source::credentials::Remote;
use crate::source::error::{Error, Result};

/// A client with one remote's certificates and proxy. It drops `Authorization` when redirected to another host.
pub struct Http {
    pub client: Client,
    /// The repository, for errors.
    name: String,
    limit: u64,
}

impl Http {
    pub fn new(remote: &Remote, options: &Options) -> Result<Self> {
        let unusable = |what: &'static str| move |_| Error::remote(&remote.url, format_args!("{what} cannot be used"));
        let mut builder = (Client::builder().user_agent(concat!("appset/", env!("CARGO_PKG_VERSION"))))
            .connect_timeout(options.repo_timeout)
            .read_timeout(options.repo_timeout)
            .timeout(options.exec_timeout)
            .tls_danger_accept_invalid_certs(remote.connection.insecure);
        if let Some(pem) = &remote.authorities {
            builder = builder.tls_certs_merge(
                Certificate::from_pem_bundle(pem.as_bytes()).map_err(unusable("its entry in argocd-tls-certs-cm"))?,
            );
        }
        if let Some((certificate, key)) = &remote.login.client_certificate {
            builder = builder.identity(
                Identity::from_pem(format!("{certificate}{key}").as_bytes())
                    .map_err(unusable("the Secret's client certificate"))?,
            );
        }
        if !remote.connection.proxy.is_empty() {
            let proxy = Proxy::all(&remote.connection.proxy).map_err(unusable("the Secret's proxy"))?;
            builder = builder.proxy(proxy.no_proxy(NoProxy::from_string(&remote.connection.no_proxy)));
        }
        let client = builder.build().map_err(unusable("its certificates or the system's"))?;
        Ok(Self { client, name: remote.url.to_string(), limit: options.max_download_size })
    }

    pub async fn get(&self, url: &Url, authorization: Option<&str>, accept: &str) -> Result<Response> {
        let mut request = self.client.get(url.clone()).header(ACCEPT, accept);
        if let Some(authorization) = authorization {
            request = request.header(AUTHORIZATION, authorization);
        }
        request.send().await.map_err(|error| self.broken(error))
    }

    /// The body of a successful response. `what` names it in errors.
    pub async fn body(&self, mut response: Response, what: &str) -> Result<Bytes> {
        match response.status() {
            status @ (StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN) => {
                return Err(self.error(format_args!("{what}: {status}; check the repository Secret and its project")));
            }
            status if !status.is_success() => return Err(self.error(format_args!("{what}: {status}"))),
            _ => {}
        }
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(|error| self.broken(error))? {
            if (body.len() + chunk.len()) as u64 > self.limit {
                return Err(Error::too_large(format_args!("{what} of {}", self.name), self.limit));
            }
            body.extend_from_slice(&chunk);
        }
        Ok(body.into_boxed_slice().into())
    }

    pub fn error(&self, cause: impl std::fmt::Display) -> Error {
        Error::remote(&self.name, cause)
    }

    /// The innermost cause says the most, and holds no address with a signature in its query.
    fn broken(&self, error: reqwest::Error) -> Error {
        let error = error.without_url();
        match std::iter::successors(error.source(), |cause| (*cause).source()).last() {
            _ if error.is_timeout() => Error::Silent(self.name.clone()),
            Some(cause) => self.error(cause),
            None => self.error(error),
        }
    }
}

/// The value of an `Authorization` header.
pub fn basic(username: &str, password: &str) -> String {
    format!("Basic {}", BASE64.encode(format!("{username}:{password}").as_bytes()))
}
