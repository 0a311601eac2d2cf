//! A plain HTTP front for an API server, which can be made to misbehave.

use std::sync::Arc;

use axum::body::{Body, to_bytes};
use axum::extract::{Request, State};
use axum::response::Response;
use data_encoding::BASE64;
use parking_lot::Mutex;
use tokio::runtime::Runtime;
use tokio::sync::watch;

use crate::harness::{Bed, Cluster, Value, argo_secret, json};

/// What to do with a request instead of passing it on.
pub enum Fault {
    /// Answers with a `Status` of this code.
    Refuse(u16),
    /// Accepts a watch and ends it with an error of this code, as the server does.
    EndWatch(u16),
    /// Holds the request until the next [`Front::set`], and then drops it.
    Silence,
}

type Rule = Box<dyn FnMut(&Request) -> Option<Fault> + Send>;

pub struct Front {
    pub url: String,
    shared: Arc<Shared>,
    _runtime: Runtime,
}

struct Shared {
    server: String,
    token: String,
    client: reqwest::Client,
    rule: Mutex<Rule>,
    changes: watch::Sender<()>,
}

impl Front {
    /// Passes requests on to the hub as the bed's controller, whatever credentials they come with.
    pub fn of(t: &Bed) -> Self {
        let Cluster { server, ca, .. } = &*t.hub;
        let roots = reqwest::Certificate::from_pem_bundle(&BASE64.decode(ca.as_bytes()).unwrap()).unwrap();
        let shared = Arc::new(Shared {
            server: server.clone(),
            token: t.hub.token(&t.id, "controller"),
            client: reqwest::Client::builder().no_proxy().tls_certs_only(roots).build().unwrap(),
            rule: Mutex::new(Box::new(|_| None)),
            changes: watch::Sender::default(),
        });
        let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap();
        let listener = runtime.block_on(tokio::net::TcpListener::bind("127.0.0.1:0")).unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        runtime
            .spawn(axum::serve(listener, axum::Router::new().fallback(pass).with_state(shared.clone())).into_future());
        Self { url, shared, _runtime: runtime }
    }

    /// Applies `rule` to each request from now on, and ends the watches that are open.
    pub fn set(&self, rule: impl FnMut(&Request) -> Option<Fault> + Send + 'static) {
        *self.shared.rule.lock() = Box::new(rule);
        self.shared.changes.send_replace(());
    }

    /// The Secret that registers it as the cluster `front`.
    pub fn secret(&self, config: &Value) -> Value {
        argo_secret("cluster", "front", json!({"name": "front", "server": self.url, "config": config.to_string()}))
    }

    /// A bed whose controller runs with `flags` and reaches its own cluster through a front.
    pub fn before_hub(flags: &[&str]) -> (Bed, Self) {
        let t = Bed::new();
        let front = Self::of(&t);
        front.stand_in_for_hub(&t);
        t.restart(flags);
        (t, front)
    }

    /// Makes the bed's next controller reach its own cluster through here.
    pub fn stand_in_for_hub(&self, t: &Bed) {
        let mut config: Value = serde_json::from_str(&t.hub.kubeconfig("none", &t.id)).unwrap();
        config["clusters"][0]["cluster"] = json!({"server": self.url});
        t.file("controller.kubeconfig", &config.to_string());
    }
}

pub fn is_watch(request: &Request) -> bool {
    request.uri().query().is_some_and(|query| query.contains("watch=true"))
}

async fn pass(State(shared): State<Arc<Shared>>, request: Request) -> Response {
    let mut changes = shared.changes.subscribe();
    let status = |code| json!({"kind": "Status", "status": "Failure", "code": code, "message": "injected fault"});
    let answer =
        |code, text: String| Response::builder().status(code).header("retry-after", "0").body(text.into()).unwrap();
    let fault = (shared.rule.lock())(&request);
    match fault {
        None => {}
        Some(Fault::Refuse(code)) => return answer(code, status(code).to_string()),
        Some(Fault::EndWatch(code)) => {
            return answer(200, format!("{}\n", json!({"type": "ERROR", "object": status(code)})));
        }
        Some(Fault::Silence) => {
            let _ = changes.changed().await;
            return answer(503, status(503).to_string());
        }
    }
    let is_watch = is_watch(&request);
    let (mut head, body) = request.into_parts();

    head.headers.remove("authorization");
    head.headers.remove("host");
    let request = shared.client.request(head.method, format!("{}{}", shared.server, head.uri)).headers(head.headers);
    let request = request.bearer_auth(&shared.token).body(to_bytes(body, usize::MAX).await.unwrap_or_default());
    let Ok(upstream) = request.send().await else { return answer(502, String::new()) };
    let response = Response::builder().status(upstream.status());
    let chunks = futures::stream::unfold((upstream, changes), move |(mut upstream, mut changes)| async move {
        let chunk = tokio::select! {
            biased;
            _ = changes.changed(), if is_watch => None,
            chunk = upstream.chunk() => chunk.transpose(),
        };
        Some((chunk?, (upstream, changes)))
    });
    response.body(Body::from_stream(chunks)).unwrap()
}
