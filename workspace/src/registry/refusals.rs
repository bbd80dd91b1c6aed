//! What to say when a registry's host does not answer as a registry.

use package::Refusal;
use reqwest::StatusCode;

use super::Address;
use crate::http::NoReply;
use crate::{Cause, Error, Status};

/// With the code that a server gives the same refusal.
pub fn coded(code: &str, Refusal { message, hint }: Refusal) -> Error {
    let hint = Some(hint).filter(|hint| !hint.is_empty());
    Cause { message, hint, code: Some(code.to_owned()), ..Cause::default() }.into()
}

pub fn not_a_registry(address: &Address, reason: &str) -> Error {
    let message = format!("{address} did not answer as a toscapkg registry: {reason}");
    Error::environment(message).hint("check the registry's URL")
}

pub fn no_reply(address: &Address, no_reply: NoReply, largest: u64) -> Error {
    match no_reply {
        NoReply::TooLarge => {
            Error::input(format!("{address} sent more than the limit of {largest} bytes"))
        }
        other => other.explain(
            &format!("the registry at {address}"),
            "check that it runs, and that TOSCAPKG_REGISTRY or `--registry` is right",
        ),
    }
}

/// A refusal that is not in the registry's form comes from a proxy, or from another kind of server.
pub fn foreign(address: &Address, status: StatusCode) -> Error {
    let of_proxy = |kind, says: &str| {
        Error::new(kind, format!("a proxy in front of {address} {says}: HTTP {status}"))
    };
    match status.as_u16() {
        413 => of_proxy(Status::Faults, "refused the upload as too large")
            .hint("ask its operator to raise its limit on a request's body"),
        429 => of_proxy(Status::Environment, "is limiting the rate of requests")
            .hint("try again shortly"),
        407 => of_proxy(Status::Environment, "wants credentials")
            .hint("put them in the proxy's URL, as in `http://USER:PASSWORD@HOST:PORT`"),
        401 | 403 => of_proxy(Status::Environment, "refused the request")
            .hint("check the registry's URL, and what the proxy allows"),
        408 | 500.. => Error::environment(format!("{address} is not available: HTTP {status}"))
            .hint("try again shortly, or tell its operator"),
        300..=399 => not_a_registry(address, &format!("HTTP {status}"))
            .hint("it redirects, and toscapkg follows no redirect: use the final URL"),
        _ => not_a_registry(address, &format!("HTTP {status}")),
    }
}
