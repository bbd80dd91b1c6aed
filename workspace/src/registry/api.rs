//! Requests to a server. Its token goes nowhere else: every URL is built here, and no redirect is followed.

use bytes::Bytes;
use package::api::ErrorReply;
use reqwest::Method;
use reqwest::header::{self, HeaderValue};
use serde::de::DeserializeOwned;

use super::{Address, refusals};
use crate::http::Request;
use crate::{Cause, Error, Status};

const LARGEST_JSON: u64 = 256 << 20;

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
        self.json(Method::GET, path, query, Bytes::new())
    }

    pub fn json<T: DeserializeOwned>(
        &self,
        method: Method,
        path: &str,
        query: &[(&str, &str)],
        body: Bytes,
    ) -> Answer<T> {
        let reply = self.request(method, path, query, body, LARGEST_JSON)?;
        serde_json::from_slice(&reply).map_err(|error| {
            NoAnswer::NotAServer(refusals::not_a_registry(self.address, &error.to_string()))
        })
    }

    pub fn request(
        &self,
        method: Method,
        path: &str,
        query: &[(&str, &str)],
        body: Bytes,
        largest: u64,
    ) -> Answer<Bytes> {
        let mut url = self.address.join(path.trim_start_matches('/'));
        if !query.is_empty() {
            url.query_pairs_mut().extend_pairs(query);
        }
        let media_type =
            if path.ends_with(".csar") { "application/zip" } else { "application/json" };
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
        if reply.status.is_success() {
            return Ok(reply.body);
        }
        let Ok(error) = serde_json::from_slice::<ErrorReply>(&reply.body) else {
            let error = refusals::foreign(self.address, reply.status);
            let is_static = matches!(reply.status.as_u16(), 300..=405 | 410 | 414 | 501);
            return Err(if is_static {
                NoAnswer::NotAServer(error)
            } else {
                NoAnswer::Failed(error)
            });
        };
        let ErrorReply { code, message, hint, details, diagnostics: records } = error;
        let status =
            if reply.status.is_server_error() { Status::Environment } else { Status::Faults };
        let cause =
            Cause { status, message, hint, details, code: Some(code), records, ..Cause::default() };
        Err(NoAnswer::Failed(cause.into()))
    }
}
