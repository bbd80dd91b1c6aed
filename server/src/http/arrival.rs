//! How a request reached us: through which sub-path and proxy, and with which token.

use std::net::{IpAddr, Ipv6Addr, SocketAddr};

use axum::http::{HeaderMap, Uri};
use base64::Engine;
use tosca::path::{url_decode, url_encode_segment};

use crate::Config;
use crate::auth::Credentials;
use crate::store::tokens;

/// Each link of a page repeats the token in its path.
const LONGEST_PATH_TOKEN: usize = 256;

/// A request's path and query, without the sub-path.
#[derive(Clone, Copy)]
pub struct Target<'a>(pub &'a str);

impl<'a> Target<'a> {
    /// A proxy may or may not have taken the sub-path off, and a route may start with the same word.
    pub fn new(uri: &'a Uri, base_path: &str, is_route: impl Fn(&str) -> bool) -> Self {
        let full = Self(uri.path_and_query().map_or("/", |both| both.as_str()));
        let rest = full.0.strip_prefix(base_path).filter(|_| !base_path.is_empty());
        let rest = rest.filter(|rest| rest.is_empty() || rest.starts_with(['/', '?'])).map(Self);
        let leads_somewhere = |target: Self| is_route(target.path());
        rest.filter(|rest| leads_somewhere(*rest) || !leads_somewhere(full)).unwrap_or(full)
    }

    /// The token of `/t/TOKEN/...`, for compilers, which can send no header; and what follows it.
    fn split(self) -> (Option<&'a str>, &'a str) {
        let parts = self
            .0
            .strip_prefix("/t/")
            .map(|rest| rest.split_at(rest.find(['/', '?']).unwrap_or(rest.len())));
        let parts = parts.filter(|(token, _)| token.len() <= LONGEST_PATH_TOKEN);
        parts.map_or((None, self.0), |(token, inner)| (Some(token), inner))
    }

    fn path(self) -> &'a str {
        Self(self.split().1).without_query()
    }

    pub fn without_query(self) -> &'a str {
        self.0.split('?').next().unwrap_or_default()
    }

    /// What the router is to see.
    pub fn routed(self) -> Option<Uri> {
        let inner = self.split().1;
        if inner.starts_with('/') { inner.parse() } else { format!("/{inner}").parse() }.ok()
    }

    /// What absolute URLs must have after the registry's, so that they carry the token too.
    pub fn token_prefix(self) -> String {
        let spell = |token| format!("/t/{}", url_encode_segment(&url_decode(token)));
        self.split().0.map(spell).unwrap_or_default()
    }

    /// Whether its reply may have a secret beside text that a stranger chose. Compressed, its length would
    /// tell how well that text guesses the secret.
    pub fn may_mix_secrets(self, config: &Config) -> bool {
        self.split().0.is_some() || (config.private && self.0.contains('?'))
    }

    /// The query is left out, since it is the user's own text.
    pub fn for_log(self) -> String {
        let hide =
            |segment: &'a str| if segment.contains(tokens::MARK) { "TOKEN" } else { segment };
        self.path().split('/').map(hide).collect::<Vec<_>>().join("/")
    }
}

/// Travels with a request from the front to its guard.
#[derive(Clone)]
pub struct Arrival {
    pub target: String,
    pub peer: IpAddr,
}

fn header<'h>(headers: &'h HeaderMap, name: &str) -> Option<&'h str> {
    headers.get_all(name).iter().next_back()?.to_str().ok()
}

fn authorization<'h>(headers: &'h HeaderMap, scheme: &str) -> Option<&'h str> {
    let (own, rest) = header(headers, "authorization")?.split_once(' ')?;
    own.eq_ignore_ascii_case(scheme).then(|| rest.trim())
}

fn password(headers: &HeaderMap) -> Option<String> {
    let pair = base64::prelude::BASE64_STANDARD.decode(authorization(headers, "basic")?).ok()?;
    let (user, password) = str::from_utf8(&pair).ok()?.split_once(':')?;
    Some(if password.is_empty() { user } else { password }.to_owned())
}

/// Some proxies add the client's port.
fn forwarded_for(headers: &HeaderMap) -> Option<IpAddr> {
    let last = header(headers, "x-forwarded-for")?.rsplit(',').next()?.trim();
    let with_port = last.parse().map(|address: SocketAddr| address.ip());
    with_port.or_else(|_| last.trim_matches(['[', ']']).parse()).ok()
}

/// A browser sends its password unasked, and URLs get copied about, so those two only ever read.
pub fn credentials(
    config: &Config,
    (headers, target, peer): (&HeaderMap, Target, IpAddr),
    only_reads: bool,
) -> Credentials {
    let for_reading = || target.split().0.map(url_decode).or_else(|| password(headers));
    let token = authorization(headers, "bearer").map(str::to_owned);
    let address = config.behind_proxy.then(|| forwarded_for(headers)).flatten().unwrap_or(peer);
    Credentials {
        token: token.or_else(|| only_reads.then(for_reading)?),
        // One IPv6 client has a whole /64 to pick addresses from.
        address: match address.to_canonical() {
            IpAddr::V6(address) => Ipv6Addr::from_bits(address.to_bits() >> 64 << 64).into(),
            address => address,
        },
    }
}
