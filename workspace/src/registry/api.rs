//! Requests to a server. Its token goes nowhere else: every URL is built here, and no redirect is followed.

use bytes::Bytes;
use package::api::ErrorReply;
use package::batch;
use reqwest::StatusCode;
use reqwest::header::{self, HeaderValue};
use serde::de::DeserializeOwned;

use super::{Address, Call, refusals};
use crate::http::Request;
use crate::{Cause, Error, Status};

pub const LARGEST_JSON: u64 = 256 << 20;

pub struct Api<'a> {
    pub address: &'a Address,
    pub token: Option<&'a str>,
}

pub enum NoAnswer {
    Failed(Error),
    /// The reply is one that a static host gives for a path that it does not have.
    NotAServer(Error),
}

pub type Answer<T> = Result<T, NoAnswer>;

impl Api<'_> {
    pub fn get<T: DeserializeOwned>(&self, path: &str, query: &[(&str, &str)]) -> Answer<T> {
        self.json(&Call::get(path, query))
    }

    pub fn json<T: DeserializeOwned>(&self, call: &Call) -> Answer<T> {
        parse(self.address, &self.request(call)?)
    }

    pub fn request(&self, call: &Call) -> Answer<Bytes> {
        let Call { method, path, body, largest } = call.clone();
        let (path, query) = path.split_once('?').unwrap_or((&path, ""));
        let mut url = self.address.join(path.trim_start_matches('/'));
        url.set_query(Some(query).filter(|query| !query.is_empty()));
        let media_type = match path {
            batch::PATH => batch::MEDIA_TYPE,
            _ if path.ends_with(".csar") => "application/zip",
            _ => "application/json",
        };
        let mut request = Request { method, body, ..Request::get(url, largest) };
        request.headers.insert(header::ACCEPT, HeaderValue::from_static("application/json"));
        if !request.body.is_empty() {
            request.headers.insert(header::CONTENT_TYPE, HeaderValue::from_static(media_type));
        }
        if let Some(token) = self.token {
            let invalid = |_| Error::usage("the token has characters that no token has");
            let value = HeaderValue::try_from(format!("Bearer {token}")).map_err(invalid);
            request.headers.insert(header::AUTHORIZATION, value.map_err(NoAnswer::Failed)?);
        }
        let reply = request
            .send()
            .map_err(|why| NoAnswer::Failed(refusals::no_reply(self.address, why, largest)))?;
        judge(self.address, reply.status, reply.body)
    }
}

pub fn parse<T: DeserializeOwned>(address: &Address, reply: &[u8]) -> Answer<T> {
    serde_json::from_slice(reply).map_err(|error| {
        NoAnswer::NotAServer(refusals::not_a_registry(address, &error.to_string()))
    })
}

/// The body of a success, or else the refusal that it holds.
pub fn judge(address: &Address, status: StatusCode, body: Bytes) -> Answer<Bytes> {
    if status.is_success() {
        return Ok(body);
    }
    let Ok(error) = serde_json::from_slice::<ErrorReply>(&body) else {
        let error = refusals::foreign(address, status);
        let is_static = matches!(status.as_u16(), 300..=405 | 410 | 414 | 501);
        return Err(if is_static { NoAnswer::NotAServer(error) } else { NoAnswer::Failed(error) });
    };
    let ErrorReply { code, message, hint, details, diagnostics: records } = error;
    let status = if status.is_server_error() { Status::Environment } else { Status::Faults };
    let cause =
        Cause { status, message, hint, details, code: Some(code), records, ..Cause::default() };
    Err(NoAnswer::Failed(cause.into()))
}
