//! Which credentials a project may use for which repository.

mod secret;

use std::collections::BTreeMap;
use std::sync::Arc;

use appset_sync::object;
use serde_json::Value;

pub(super) use self::secret::{Connection, GitHubApp, Login};
use self::secret::{Secret, Use};
use super::digest::Digest;
use super::error::{Error, Result};
use super::url::{Normalized, RepoUrl, Scheme};
use crate::api::RawObject;

const KNOWN_HOSTS: &str = "argocd-ssh-known-hosts-cm";
const CERTIFICATES: &str = "argocd-tls-certs-cm";
const SIGNING_KEYS: &str = "argocd-gpg-keys-cm";

/// All repository Secrets, and whom the controller trusts.
#[derive(Default)]
pub(super) struct Keyring {
    /// By name, so that a tie between two always goes the same way.
    secrets: Vec<Secret>,
    known_hosts: Option<Arc<str>>,
    certificates: BTreeMap<String, Arc<str>>,
    signing_keys: String,
    pub digest: Digest,
}

impl Keyring {
    /// Whether `parse` has a use for this Secret or ConfigMap, judged without parsing it.
    pub fn may_use(object: &RawObject) -> bool {
        let json = object.json();
        [KNOWN_HOSTS, CERTIFICATES, SIGNING_KEYS].contains(&object.name.name.as_str())
            || json.contains(secret::TYPE_LABEL) && json.contains("\"repo")
    }

    pub fn parse(objects: &[Value]) -> Self {
        let mut secrets: Vec<_> = objects.iter().filter_map(Secret::parse).collect();
        secrets.sort_by(|a, b| a.name.cmp(&b.name));
        let entries = |name: &str| {
            let found = objects.iter().find(|found| found["kind"] == "ConfigMap" && object::name(found) == name);
            found
                .and_then(|found| found["data"].as_object())
                .into_iter()
                .flatten()
                .map(|(key, text)| (key, object::text(text)))
        };
        let known_hosts = entries(KNOWN_HOSTS).find(|(key, _)| *key == "ssh_known_hosts").map(|(_, text)| text.into());
        let certificates = entries(CERTIFICATES).map(|(host, pem)| (host.to_lowercase(), pem.into())).collect();
        let signing_keys = entries(SIGNING_KEYS).map(|(_, key)| key).collect::<Vec<_>>().join("\n");
        let digest = Digest::of(&(&secrets, &known_hosts, &certificates, &signing_keys));
        Self { secrets, known_hosts, certificates, signing_keys, digest }
    }
}

/// A repository with all that is needed to reach it. Two that differ in anything share no cache.
#[derive(Clone, Hash)]
pub(super) struct Remote {
    pub url: RepoUrl,
    pub login: Arc<Login>,
    pub connection: Arc<Connection>,
    /// The certificates that vouch for its host, in place of the system's.
    pub authorities: Option<Arc<str>>,
    pub known_hosts: Option<Arc<str>>,
}

type Permits = dyn Fn(&str) -> bool + Send + Sync;

/// The credentials of one project, as they were at one moment.
#[derive(Clone)]
pub struct Access {
    keyring: Arc<Keyring>,
    project: String,
    purpose: Use,
    permitted: Option<(Digest, Arc<Permits>)>,
}

impl Access {
    pub(super) fn new(keyring: Arc<Keyring>, project: &str) -> Self {
        Self { keyring, project: project.into(), purpose: Use::Read, permitted: None }
    }

    /// Uses the `repository-write` and `repo-write-creds` Secrets, and only those.
    pub fn writing(self) -> Self {
        Self { purpose: Use::Write, ..self }
    }

    /// Lends credentials to a chart's dependency or a submodule only if `permits` accepts its address.
    /// `rules` are what `permits` goes by: when they change, earlier renders are checked again.
    pub fn permitting(
        self,
        rules: &impl std::hash::Hash,
        permits: impl Fn(&str) -> bool + Send + Sync + 'static,
    ) -> Self {
        Self { permitted: Some((Digest::of(rules), Arc::new(permits))), ..self }
    }

    pub(super) fn project(&self) -> &str {
        &self.project
    }

    /// The armoured public keys that may vouch for commits.
    pub(super) fn signing_keys(&self) -> &str {
        &self.keyring.signing_keys
    }

    /// Equal for two that give the same answers.
    pub(super) fn digest(&self) -> Digest {
        Digest::of(&(self.keyring.digest, &self.project, self.purpose, self.permitted.as_ref().map(|(rules, _)| rules)))
    }

    /// For an address in the Application itself, which the project has already admitted.
    pub(super) fn remote(&self, url: RepoUrl) -> Result<Remote> {
        let wanted = Normalized::of(url.as_str());
        let own = |secret: &Secret| !secret.project.is_empty();
        // `max_by_key` takes the last of equals, and the first by name should win.
        let exact = self.usable().rev().filter(|secret| !secret.is_prefix && secret.address == wanted);
        let exact = exact.max_by_key(|secret| own(secret)).map(Secret::settings).transpose()?;
        let (login, connection) = match exact {
            Some((login, connection)) if !login.is_empty() => (login, connection),
            _ => {
                let prefixes =
                    self.usable().rev().filter(|secret| secret.is_prefix && wanted.starts_with(&secret.address));
                let longest = prefixes.max_by_key(|secret| (secret.address.path_length(), own(secret)));
                let (login, inherited) = longest.map(Secret::settings).transpose()?.unwrap_or_default();
                (login, exact.map_or(inherited.clone(), |(_, connection)| Arc::new(connection.or(&inherited))))
            }
        };
        Ok(self.with(url, login, connection))
    }

    /// For an address found inside a repository, which nobody has checked.
    pub(super) fn indirect_remote(&self, url: RepoUrl) -> Result<Remote> {
        if self.permits(&url) { self.remote(url) } else { Ok(self.with(url, Arc::default(), Arc::default())) }
    }

    /// For a chart's dependency. As in Argo CD, one in a registry with no login of its own takes that of a
    /// `repository` Secret above or below it, such as the one for `ghcr.io`.
    pub(super) fn dependency_remote(&self, url: RepoUrl) -> Result<Remote> {
        let own = self.indirect_remote(url)?;
        if own.url.scheme != Scheme::Oci || !own.login.is_empty() || !self.permits(&own.url) {
            return Ok(own);
        }
        let wanted = Normalized::of(own.url.as_str());
        let is_related = |secret: &&Secret| {
            !secret.is_prefix && (wanted.starts_with(&secret.address) || secret.address.starts_with(&wanted))
        };
        let mut logins = self.usable().filter(is_related).filter_map(|secret| secret.settings().ok());
        Ok(match logins.find(|(login, _)| !login.is_empty()) {
            Some((login, lent)) => Remote { login, connection: Arc::new(own.connection.or(&lent)), ..own },
            None => own,
        })
    }

    pub(super) fn permits(&self, url: &RepoUrl) -> bool {
        let spellings = [url.as_str(), url.as_str().trim_start_matches("oci://")];
        self.permitted.as_ref().is_none_or(|(_, permits)| spellings.into_iter().any(&**permits))
    }

    /// The address of the repository whose Secret has this `name`, by which a chart may refer to it.
    pub(super) fn named(&self, name: &str) -> Result<RepoUrl> {
        let secret = self.usable().find(|secret| !secret.is_prefix && secret.alias == name);
        RepoUrl::parse(
            &secret
                .ok_or_else(|| Error::field("repository", format_args!("no repository Secret has the name {name}")))?
                .url,
        )
    }

    fn usable(&self) -> impl DoubleEndedIterator<Item = &Secret> {
        let is_usable = |secret: &&Secret| {
            secret.purpose == self.purpose && (secret.project.is_empty() || secret.project == self.project)
        };
        self.keyring.secrets.iter().filter(is_usable)
    }

    fn with(&self, url: RepoUrl, login: Arc<Login>, connection: Arc<Connection>) -> Remote {
        let login = match url.login.clone() {
            Some((username, password)) if !password.is_empty() || login.is_empty() => {
                Arc::new(Login { username, password, ..Login::default() })
            }
            _ => login,
        };
        let authorities = self.keyring.certificates.get(&url.host().to_lowercase()).cloned();
        let known_hosts = self.keyring.known_hosts.clone().filter(|_| url.scheme == Scheme::Ssh);
        Remote { url, login, connection, authorities, known_hosts }
    }
}

#[cfg(test)]
pub(super) mod tests {
    use serde_json::json;

    use super::*;

    fn secret(name: &str, kind: &str, data: Value) -> Value {
        json!({"kind": "Secret", "metadata": {"name": name, "labels": {"argocd.argoproj.io/secret-type": kind}}, "stringData": data})
    }

    pub fn access(project: &str) -> Access {
        let objects = [
            secret("host", "repo-creds", json!({"url": "https://host", "password": "host"})),
            secret(
                "team",
                "repo-creds",
                json!({"url": "https://host/team", "password": "team", "proxy": "http://proxy"}),
            ),
            secret("own", "repo-creds", json!({"url": "https://host/blue", "password": "blues", "project": "blue"})),
            secret("alone", "repository", json!({"url": "https://alone/app", "password": "alone"})),
            secret("app", "repository", json!({"url": "https://host/team/app.git", "password": "app\n"})),
            secret(
                "blue",
                "repository",
                json!({"url": "https://host/team/app", "password": "blue", "project": "blue"}),
            ),
            secret("bare", "repository", json!({"url": "https://host/team/bare", "enableLfs": "true"})),
            secret("push", "repository-write", json!({"url": "https://host/team/app", "password": "push"})),
            secret("charts", "repository", json!({"url": "registry/team", "password": "charts", "project": "blue"})),
            secret("broken", "repository", json!({"url": "https://host/broken", "insecure": "perhaps"})),
        ];
        Access::new(Arc::new(Keyring::parse(&objects)), project)
    }

    fn remote(access: &Access, path: &str) -> Result<Remote> {
        access.remote(RepoUrl::parse(&format!("https://host/{path}"))?)
    }

    #[test]
    fn the_project_s_own_secret_wins_then_an_exact_one_then_the_longest_prefix() {
        let cases = [
            ("blue", "team/app", "blue"),
            ("red", "team/app", "app"),
            ("", "team/app", "app"),
            ("red", "team/other", "team"),
            ("red", "other", "host"),
            ("blue", "blue/app", "blues"),
            ("red", "blue/app", "host"),
        ];
        for (project, path, password) in cases {
            assert_eq!(remote(&access(project), path).unwrap().login.password, password, "{project} {path}");
        }
    }

    #[test]
    fn a_secret_without_a_login_keeps_its_settings_and_inherits_the_rest() {
        let Remote { login, connection, .. } = remote(&access("red"), "team/bare").unwrap();
        assert_eq!(
            (login.password.as_str(), connection.proxy.as_str(), connection.lfs),
            ("team", "http://proxy", true)
        );
    }

    #[test]
    fn a_dependency_in_a_registry_takes_the_login_of_a_secret_above_or_below_it() {
        let password = |access: Access, url| {
            access.dependency_remote(RepoUrl::parse(url).unwrap()).unwrap().login.password.clone()
        };
        for (url, lent) in [
            ("oci://registry/team/charts", "charts"),
            ("oci://registry", "charts"),
            ("oci://registry/other", ""),
            ("https://alone/app/charts", ""),
        ] {
            assert_eq!(password(access("blue"), url), lent, "{url}");
        }
        for stranger in [access("red"), access("blue").permitting(&(), |_| false)] {
            assert_eq!(password(stranger, "oci://registry/team/charts"), "");
        }
    }

    #[test]
    fn writing_uses_no_reading_secret() {
        let access = access("red").writing();
        assert_eq!(remote(&access, "team/app").unwrap().login.password, "push");
        assert!(remote(&access, "other").unwrap().login.is_empty());
    }

    #[test]
    fn a_malformed_secret_fails_only_its_own_repository() {
        let error = remote(&access("red"), "broken").err().unwrap();
        assert_eq!(error.to_string(), "repository Secret broken: insecure must be true or false");
    }

    #[test]
    fn an_address_that_the_project_does_not_permit_is_lent_nothing() {
        let access = access("red").permitting(&(), |url| url.ends_with("/app"));
        let login = |url| access.indirect_remote(RepoUrl::parse(url).unwrap()).unwrap().login;
        assert_eq!(login("https://host/team/app").password, "app");
        assert!(login("https://host/team/other").is_empty());
    }
}
