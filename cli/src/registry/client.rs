//! Requests to one registry. Its token goes nowhere else: every URL is built here, and no redirect is followed.

use std::time::Duration;

use bytes::Bytes;
use package::api::ErrorReply;
use serde::Serialize;
use serde::de::DeserializeOwned;
use ureq::http::{self, Method, StatusCode, header};
use ureq::tls::{RootCerts, TlsConfig};

use super::{Address, address};
use crate::failure::{Failure, Outcome, Status};
use crate::home::Home;
use crate::options::Global;

const LARGEST_JSON: u64 = 256 << 20;
/// Before each further attempt.
const PAUSES_MS: [u64; 5] = [50, 200, 500, 1000, 2000];
const LONGEST_WAIT: Duration = Duration::from_secs(60);
pub(super) const PARALLEL_REQUESTS: usize = 32;

/// The settings of every request that this program makes.
pub fn agent(url: &url::Url) -> ureq::config::ConfigBuilder<ureq::typestate::AgentScope> {
    let config = ureq::Agent::config_builder()
        .user_agent(concat!("toscapkg/", env!("CARGO_PKG_VERSION")))
        .tls_config(TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build())
        .max_idle_connections(PARALLEL_REQUESTS)
        .max_idle_connections_per_host(PARALLEL_REQUESTS)
        .timeout_connect(Some(Duration::from_secs(10)))
        .timeout_send_body(Some(Duration::from_secs(600)))
        .timeout_recv_response(Some(Duration::from_secs(30)))
        .timeout_recv_body(Some(Duration::from_secs(600)));
    if address::is_loopback(url) { config.proxy(None) } else { config }
}

#[derive(Clone)]
pub struct Client {
    pub address: Address,
    token: Option<String>,
    agent: ureq::Agent,
}

impl Client {
    pub fn new(address: Address, token: Option<String>) -> Self {
        let agent =
            agent(address.url()).max_redirects(0).http_status_as_error(false).build().new_agent();
        Self {
            address,
            token: token.map(|token| token.trim().to_owned()).filter(|token| !token.is_empty()),
            agent,
        }
    }

    /// The registry that the user chose or logged in to, if any.
    pub fn configured(global: &Global) -> Outcome<Option<Self>> {
        let credentials = Home::locate()?.credentials()?;
        let address =
            global.registry.clone().or_else(|| credentials.default.as_ref()?.parse().ok());
        let token = std::env::var("TOSCAPKG_TOKEN").ok().filter(|token| !token.trim().is_empty());
        Ok(address.map(|address| {
            Self::new(address.clone(), token.or_else(|| credentials.token(&address).cloned()))
        }))
    }

    pub fn require(global: &Global) -> Outcome<Self> {
        if global.offline {
            return Err(Failure::usage(
                "this command needs the registry, so it cannot be `--offline`",
            ));
        }
        let hint = "set TOSCAPKG_REGISTRY or pass `--registry URL`; `toscapkg serve` starts one on this machine";
        Self::configured(global)?
            .ok_or_else(|| Failure::environment("no registry is set").hint(hint))
    }

    pub fn has_token(&self) -> bool {
        self.token.is_some()
    }

    pub fn get<T: DeserializeOwned>(&self, path: &str, query: &[(&str, &str)]) -> Outcome<T> {
        self.parse(&self.request(Method::GET, path, query, &[], LARGEST_JSON)?)
    }

    pub fn download(&self, path: &str, largest: u64) -> Outcome<Bytes> {
        self.request(Method::GET, path, &[], &[], largest)
    }

    pub fn upload<T: DeserializeOwned>(
        &self,
        path: &str,
        query: &[(&str, &str)],
        bytes: &[u8],
    ) -> Outcome<T> {
        self.parse(&self.request(Method::PUT, path, query, bytes, LARGEST_JSON)?)
    }

    pub fn send<T: DeserializeOwned>(
        &self,
        method: Method,
        path: &str,
        body: &impl Serialize,
    ) -> Outcome<T> {
        self.parse(&self.request(
            method,
            path,
            &[],
            &serde_json::to_vec(body).unwrap_or_default(),
            LARGEST_JSON,
        )?)
    }

    fn parse<T: DeserializeOwned>(&self, body: &[u8]) -> Outcome<T> {
        serde_json::from_slice(body).map_err(|error| self.not_a_registry(&error.to_string()))
    }

    fn not_a_registry(&self, reason: &str) -> Failure {
        Failure::environment(format!(
            "{} did not answer as a toscapkg registry: {reason}",
            self.address
        ))
        .hint("check the registry's URL")
    }

    /// Everything but a POST means the same when it is repeated, so it is tried again after a passing fault.
    fn request(
        &self,
        method: Method,
        path: &str,
        query: &[(&str, &str)],
        body: &[u8],
        largest: u64,
    ) -> Outcome<Bytes> {
        let query =
            url::form_urlencoded::Serializer::new(String::new()).extend_pairs(query).finish();
        let url =
            format!("{}{path}{}{query}", self.address, if query.is_empty() { "" } else { "?" });
        let mut pauses = PAUSES_MS
            .iter()
            .map(|pause| Duration::from_millis(*pause))
            .filter(|_| method != Method::POST);
        loop {
            let (failure, wait) = match self.attempt(&method, &url, body, largest) {
                Ok(reply) if reply.status().is_success() => return Ok(reply.into_body()),
                Ok(reply) => (self.refusal(&reply), retry_after(&reply)),
                Err(ureq::Error::Http(_)) => {
                    return Err(Failure::usage("the token has characters that no token has"));
                }
                Err(ureq::Error::BodyExceedsLimit(limit)) => {
                    return Err(Failure::input(format!(
                        "{} sent more than the limit of {limit} bytes",
                        self.address
                    )));
                }
                Err(error) => {
                    let failure = Failure::environment(format!(
                        "cannot reach the registry at {}: {error}",
                        self.address
                    ));
                    let is_passing = matches!(
                        error,
                        ureq::Error::Io(_)
                            | ureq::Error::ConnectionFailed
                            | ureq::Error::Protocol(_)
                    );
                    (failure.hint("check that it runs, and that TOSCAPKG_REGISTRY or `--registry` is right"), is_passing.then_some(Duration::ZERO))
                }
            };
            std::thread::sleep(
                wait.zip(pauses.next()).map(|(asked, pause)| asked.max(pause)).ok_or(failure)?,
            );
        }
    }

    fn attempt(
        &self,
        method: &Method,
        url: &str,
        body: &[u8],
        largest: u64,
    ) -> Result<http::Response<Bytes>, ureq::Error> {
        const ASK_FIRST_BYTES: usize = 256 << 10;
        let mut request = http::Request::builder()
            .method(method)
            .uri(url)
            .header(header::ACCEPT, "application/json");
        if let Some(token) = &self.token {
            request = request.header(header::AUTHORIZATION, format!("Bearer {token}"));
        }
        let reply = if body.is_empty() {
            self.agent.run(request.body(())?)?
        } else {
            request = request.header(
                header::CONTENT_TYPE,
                if method == Method::PUT { "application/zip" } else { "application/json" },
            );
            // A registry that refuses a large upload says so at once, and would hang up on the rest of it.
            if body.len() > ASK_FIRST_BYTES {
                request = request.header(header::EXPECT, "100-continue");
            }
            let patient = self
                .agent
                .configure_request(request.body(body)?)
                .timeout_recv_response(Some(Duration::from_secs(600)));
            self.agent.run(patient.timeout_await_100(Some(LONGEST_WAIT)).build())?
        };
        let (head, mut body) = reply.into_parts();
        Ok(http::Response::from_parts(
            head,
            body.with_config().limit(largest.saturating_add(1)).read_to_vec()?.into(),
        ))
    }

    fn refusal(&self, reply: &http::Response<Bytes>) -> Failure {
        let Ok(error) = serde_json::from_slice::<ErrorReply>(reply.body()) else {
            if reply.status().is_server_error() {
                return Failure::environment(format!(
                    "{} is not available: HTTP {}",
                    self.address,
                    reply.status()
                ))
                .hint("try again shortly, or tell its operator");
            }
            let failure = self.not_a_registry(&format!("HTTP {}", reply.status()));
            return if reply.status().is_redirection() {
                failure.hint("it redirects, and toscapkg follows no redirect: use the final URL")
            } else {
                failure
            };
        };
        let mut failure = Failure::new(
            if reply.status().is_server_error() { Status::Environment } else { Status::Faults },
            error.message,
        );
        (failure.hint, failure.details, failure.code, failure.records) =
            (error.hint, error.details, Some(error.code), error.diagnostics);
        failure
    }
}

/// How long the registry asks us to wait, if this reply is one to try again.
fn retry_after(reply: &http::Response<Bytes>) -> Option<Duration> {
    let asked = reply
        .headers()
        .get(header::RETRY_AFTER)
        .and_then(|seconds| seconds.to_str().ok()?.parse().ok())
        .map(Duration::from_secs);
    match reply.status() {
        StatusCode::TOO_MANY_REQUESTS => asked,
        StatusCode::BAD_GATEWAY | StatusCode::SERVICE_UNAVAILABLE | StatusCode::GATEWAY_TIMEOUT => {
            Some(asked.unwrap_or_default())
        }
        _ => None,
    }
    .filter(|wait| *wait <= LONGEST_WAIT)
}
