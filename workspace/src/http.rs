//! Every HTTP request: proxies, TLS, gzip, time limits and retries. Nothing starts before the first request.

use std::collections::HashMap;
use std::error::Error as StdError;
use std::io::Read;
use std::net::Ipv4Addr;
use std::sync::{LazyLock, Mutex};
use std::time::Duration;

use bytes::Bytes;
use hyper_util::client::proxy::matcher::Matcher;
use reqwest::header::{self, HeaderMap, HeaderName};
use reqwest::{Method, StatusCode};
use tokio::runtime::Runtime;
use tokio::time::{sleep, timeout};
use url::{Host, Origin, Url};

use crate::lock;

/// The pause before each further attempt.
const PAUSES_MS: [u64; 5] = [50, 200, 500, 1000, 2000];
const LONGEST_RETRY_AFTER: Duration = Duration::from_secs(60);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// How long a server may send nothing.
const IDLE_TIMEOUT: Duration = Duration::from_secs(30);
/// For sending a body and getting the verdict on it.
const UPLOAD_TIMEOUT: Duration = Duration::from_secs(1200);

static RUNTIME: LazyLock<std::io::Result<Runtime>> =
    LazyLock::new(|| tokio::runtime::Builder::new_current_thread().enable_all().build());
static CLIENTS: LazyLock<Mutex<HashMap<Origin, reqwest::Client>>> = LazyLock::new(Mutex::default);

pub struct Request {
    pub method: Method,
    pub url: Url,
    pub headers: HeaderMap,
    pub body: Bytes,
    /// The most bytes that a successful reply may have, as it is sent and as it is decoded.
    pub largest: u64,
}

pub struct Reply {
    pub status: StatusCode,
    headers: HeaderMap,
    pub body: Bytes,
}

/// Why there is no reply. No text here has a URL's path or query, which may hold a token.
pub enum NoReply {
    /// The connection was refused or broke, which may pass.
    Dropped(String),
    /// The name is unknown, the time ran out, or a proxy's setting is wrong.
    Unreachable(String),
    Tls(String),
    TooLarge,
}

impl Request {
    pub fn get(url: Url, largest: u64) -> Self {
        Self { method: Method::GET, url, headers: HeaderMap::new(), body: Bytes::new(), largest }
    }

    /// Follows no redirect. Any method but POST is safe to repeat, so it is tried again after a
    /// passing fault.
    pub fn send(&self) -> Result<Reply, NoReply> {
        let runtime = RUNTIME.as_ref().map_err(|error| NoReply::Unreachable(error.to_string()))?;
        let client = client_for(&self.url)?;
        let mut pauses = PAUSES_MS.into_iter().filter(|_| self.method != Method::POST);
        let mut was_dropped = false;
        loop {
            let result = runtime.block_on(self.attempt(&client, was_dropped));
            was_dropped |= matches!(result, Err(NoReply::Dropped(_)));
            let wait = match &result {
                Ok(reply) => reply.retry_after(),
                Err(NoReply::Dropped(_)) => Some(Duration::ZERO),
                Err(_) => None,
            };
            match wait.zip(pauses.next()) {
                Some((wait, pause)) => std::thread::sleep(wait.max(Duration::from_millis(pause))),
                None => return result,
            }
        }
    }

    async fn attempt(&self, client: &reqwest::Client, was_dropped: bool) -> Result<Reply, NoReply> {
        const LARGE_BODY: usize = 256 << 10;
        const LARGEST_REFUSAL: u64 = 16 << 20;
        let request = client.request(self.method.clone(), self.url.clone());
        let (mut request, body) = (request.headers(self.headers.clone()), self.body.clone());
        if self.asks_for_gzip() {
            request = request.header(header::ACCEPT_ENCODING, "gzip");
        }
        let patience = if body.is_empty() { IDLE_TIMEOUT } else { UPLOAD_TIMEOUT };
        // A server that refuses a large upload hangs up on the rest of it, which can destroy its reply.
        // So the next attempt holds the body back for a moment.
        let request = if was_dropped && body.len() > LARGE_BODY {
            let request = request.header(header::CONTENT_LENGTH, body.len());
            request.body(reqwest::Body::wrap_stream(futures_util::stream::once(async {
                sleep(Duration::from_secs(1)).await;
                Ok::<_, std::io::Error>(body)
            })))
        } else {
            request.body(body)
        };
        let timed_out = |_| NoReply::Unreachable("it did not answer in time".to_owned());
        let mut response = timeout(patience, request.send()).await.map_err(timed_out)??;
        let (status, mut body) = (response.status(), Vec::new());
        let largest = if status.is_success() { self.largest } else { LARGEST_REFUSAL };
        while let Some(chunk) =
            timeout(IDLE_TIMEOUT, response.chunk()).await.map_err(timed_out)??
        {
            if (body.len() + chunk.len()) as u64 > largest {
                return Err(NoReply::TooLarge);
            }
            body.extend_from_slice(&chunk);
        }
        let headers = std::mem::take(response.headers_mut());
        let encoding = headers.get(header::CONTENT_ENCODING).map(|name| name.as_bytes());
        let is_gzip = encoding.is_some_and(|name| name.eq_ignore_ascii_case(b"gzip"));
        if is_gzip && self.asks_for_gzip() && !body.is_empty() {
            body = gunzip(&body, largest)?;
        }
        Ok(Reply { status, headers, body: body.into() })
    }

    /// An archive would not shrink. Some hosts also call a `.tar.gz` encoded, and its hash is of those very bytes.
    fn asks_for_gzip(&self) -> bool {
        const ARCHIVES: [&str; 4] = ["csar", "zip", "gz", "tgz"];
        let ending = self.url.path().rsplit('.').next().unwrap_or_default();
        self.method == Method::GET && !ARCHIVES.iter().any(|own| own.eq_ignore_ascii_case(ending))
    }
}

fn gunzip(body: &[u8], largest: u64) -> Result<Vec<u8>, NoReply> {
    let mut decoded = Vec::new();
    let mut decoder = flate2::bufread::MultiGzDecoder::new(body).take(largest.saturating_add(1));
    let damaged = |error| NoReply::Dropped(format!("its gzip is damaged ({error})"));
    decoder.read_to_end(&mut decoded).map_err(damaged)?;
    if decoded.len() as u64 > largest { Err(NoReply::TooLarge) } else { Ok(decoded) }
}

/// Posts JSON once, and gives the reply's status and body. All of it must end within `limit`.
pub fn post_json(
    url: Url,
    body: Vec<u8>,
    largest: u64,
    limit: Duration,
) -> Result<(u16, Bytes), NoReply> {
    let json = (header::CONTENT_TYPE, header::HeaderValue::from_static("application/json"));
    let (headers, body) = (HeaderMap::from_iter([json]), body.into());
    let request = Request { method: Method::POST, url, headers, body, largest };
    let runtime = RUNTIME.as_ref().map_err(|error| NoReply::Unreachable(error.to_string()))?;
    let client = client_for(&request.url)?;
    let reply = runtime.block_on(async { timeout(limit, request.attempt(&client, false)).await });
    let reply =
        reply.map_err(|_| NoReply::Unreachable("it did not answer in time".to_owned()))??;
    Ok((reply.status.as_u16(), reply.body))
}

impl Reply {
    pub fn header(&self, name: HeaderName) -> Option<&str> {
        std::str::from_utf8(self.headers.get(name)?.as_bytes()).ok()
    }

    /// Whether the status says that the same request may succeed later.
    pub fn is_passing_fault(&self) -> bool {
        matches!(self.status.as_u16(), 408 | 429 | 502..=504)
    }

    /// How long to wait, if this reply is one to try again.
    fn retry_after(&self) -> Option<Duration> {
        let seconds = self.header(header::RETRY_AFTER).and_then(|seconds| seconds.parse().ok());
        let wait = Duration::from_secs(seconds.unwrap_or(0));
        (self.is_passing_fault() && wait <= LONGEST_RETRY_AFTER).then_some(wait)
    }
}

impl From<reqwest::Error> for NoReply {
    fn from(error: reqwest::Error) -> Self {
        let error = error.without_url();
        // An I/O error's `source` skips the error that it wraps.
        let causes = std::iter::successors(Some(&error as &(dyn StdError + 'static)), |&cause| {
            let wrapped = cause.downcast_ref().and_then(std::io::Error::get_ref);
            wrapped.map(|wrapped| wrapped as _).or(cause.source())
        });
        let root = causes.last().unwrap_or(&error);
        let proxy = error.proxy_url().and_then(|proxy| proxy.host_str());
        let reason =
            proxy.map_or(root.to_string(), |host| format!("{root}, through the proxy {host}"));
        if root.is::<rustls::Error>() {
            Self::Tls(reason)
        } else if error.is_timeout() || error.is_dns() || error.is_builder() {
            Self::Unreachable(reason)
        } else {
            Self::Dropped(reason)
        }
    }
}

impl NoReply {
    /// `server` names who was asked. `hint` is for a server that could not be reached.
    pub fn explain(self, server: &str, hint: &str) -> crate::Error {
        match self {
            Self::Dropped(reason) | Self::Unreachable(reason) => {
                crate::Error::environment(format!("cannot reach {server}: {reason}")).hint(hint)
            }
            Self::Tls(reason) => {
                let message = format!("cannot make a secure connection to {server}: {reason}");
                crate::Error::environment(message).hint(
                    "check the URL; if a private authority issued the certificate, \
                     add it to the system's roots, or name its file in SSL_CERT_FILE",
                )
            }
            Self::TooLarge => crate::Error::input(format!("{server} sent more than the limit")),
        }
    }
}

pub fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    }
}

fn client_for(url: &Url) -> Result<reqwest::Client, NoReply> {
    let mut clients = lock(&CLIENTS);
    if let Some(client) = clients.get(&url.origin()) {
        return Ok(client.clone());
    }
    let mut builder = reqwest::Client::builder()
        .user_agent(concat!("toscapkg/", env!("CARGO_PKG_VERSION")))
        .redirect(reqwest::redirect::Policy::none())
        .http1_only()
        .connect_timeout(CONNECT_TIMEOUT);
    let mut uses_tls = url.scheme() == "https";
    if is_loopback(url) {
        builder = builder.no_proxy();
    } else {
        uses_tls |= has_tls_proxy(url.scheme())?;
    }
    // Reading the system's roots takes milliseconds, and fails on a machine that has none.
    if !uses_tls {
        builder = builder.tls_certs_only([]);
    }
    // RFC 6761 keeps these names on this machine, and not every system's resolver does.
    if let Some(name) = url.domain().filter(|name| name.ends_with(".localhost")) {
        builder = builder.resolve(name, (Ipv4Addr::LOCALHOST, 0).into());
    }
    Ok(clients.entry(url.origin()).or_insert(builder.build()?).clone())
}

/// Fails on a proxy setting that cannot be read, since reqwest would connect directly in its place.
fn has_tls_proxy(scheme: &str) -> Result<bool, NoReply> {
    let names = [format!("{scheme}_proxy"), "all_proxy".to_owned()];
    let mut is_tls = false;
    for name in names.into_iter().flat_map(|name| [name.to_uppercase(), name]) {
        let value = std::env::var(&name).unwrap_or_default();
        Matcher::builder().all(&value).build_strict().map_err(|_| {
            NoReply::Unreachable(format!("{name} is not an http, https or socks URL"))
        })?;
        is_tls |= value.to_ascii_lowercase().starts_with("https:");
    }
    Ok(is_tls)
}
