//! How much of a reply a request wants: `If-Match`, `If-None-Match`, `Range` and `If-Range`.

use std::num::NonZeroUsize;
use std::ops::Range;

use axum::body::Body;
use axum::http::{HeaderMap, HeaderValue, Method, StatusCode, header};
use axum::response::{IntoResponse, Response};
use http_range_header::{ParsedRanges, parse_range_header_with_max_ranges};

use crate::error::Code;

pub struct Conditions {
    required_tags: Vec<HeaderValue>,
    known_tags: Vec<HeaderValue>,
    /// A `Range` that is malformed or has several parts is ignored.
    range: Option<ParsedRanges>,
    if_range: Option<HeaderValue>,
}

/// What to send of a download.
pub enum Extent {
    Whole,
    Part(Range<u64>),
    PastTheEnd,
}

fn tags(lines: &[HeaderValue]) -> impl Iterator<Item = &str> {
    lines
        .iter()
        .filter_map(|line| line.to_str().ok())
        .flat_map(|line| line.split(','))
        .map(str::trim)
}

impl Conditions {
    pub fn new(method: &Method, headers: &HeaderMap) -> Self {
        let parse = |range: &HeaderValue| {
            parse_range_header_with_max_ranges(range.to_str().ok()?, NonZeroUsize::MIN).ok()
        };
        let range = headers.get(header::RANGE).filter(|_| method == Method::GET).and_then(parse);
        let if_range = range.as_ref().and_then(|_| headers.get(header::IF_RANGE)).cloned();
        // By the time that a write has its reply, it is too late to refuse it.
        let is_read = method == Method::GET || method == Method::HEAD;
        let lines = |name| headers.get_all(name).iter().filter(|_| is_read).cloned().collect();
        let (required_tags, known_tags) = (lines(header::IF_MATCH), lines(header::IF_NONE_MATCH));
        Self { required_tags, known_tags, range, if_range }
    }

    pub fn has_range(&self) -> bool {
        self.range.is_some()
    }

    fn knows(&self, tag: Option<&HeaderValue>) -> bool {
        let mut known = tags(&self.known_tags).map(|each| each.trim_start_matches("W/"));
        tag.is_some_and(|tag| known.any(|each| each == "*" || tag == each))
    }

    fn allows(&self, tag: Option<&HeaderValue>) -> bool {
        let is_own = |each: &str| each == "*" || tag.is_some_and(|tag| tag == each);
        self.required_tags.is_empty() || tags(&self.required_tags).any(is_own)
    }

    /// `headers` are those of the whole download. Nothing here has a date, so none in `If-Range` matches.
    pub fn extent(&self, headers: &HeaderMap, size: u64) -> Extent {
        let tag = headers.get(header::ETAG);
        let is_same = self.if_range.is_none() || self.if_range.as_ref() == tag;
        let range = self.range.as_ref().filter(|_| is_same && !self.knows(tag));
        match range.map(|range| range.validate(size)).transpose() {
            Ok(parts) => (parts.and_then(|mut parts| parts.pop()))
                .map_or(Extent::Whole, |part| Extent::Part(*part.start()..part.end() + 1)),
            Err(_) => Extent::PastTheEnd,
        }
    }

    /// Makes it a 412 if the client wants another version, and a 304 if it has this one already.
    pub fn revalidate(&self, response: &mut Response) {
        if self.required_tags.is_empty() && self.known_tags.is_empty() {
            return;
        }
        let tag = response.headers().get(header::ETAG);
        if response.status().is_success() && !self.allows(tag) {
            let message = "it has changed since it had the tag in `If-Match`";
            *response = Code::PreconditionFailed.error(message).into_response();
        } else if response.status() == StatusCode::OK && self.knows(tag) {
            *response.status_mut() = StatusCode::NOT_MODIFIED;
            *response.body_mut() = Body::empty();
            response.headers_mut().remove(header::CONTENT_LENGTH);
            response.headers_mut().remove(header::CONTENT_ENCODING);
        }
    }
}

impl Extent {
    pub fn bytes(&self, size: u64) -> Range<u64> {
        match self {
            Self::Whole => 0..size,
            Self::Part(part) => part.clone(),
            Self::PastTheEnd => 0..0,
        }
    }

    /// `headers` are those of the whole download, and `body` has [`bytes`](Self::bytes) of it.
    pub fn response(&self, mut headers: HeaderMap, size: u64, body: Body) -> Response {
        let bytes = self.bytes(size);
        headers.insert(header::CONTENT_LENGTH, (bytes.end - bytes.start).into());
        let range = |part: &str| [(header::CONTENT_RANGE, format!("bytes {part}/{size}"))];
        match self {
            Self::Whole => (headers, body).into_response(),
            Self::Part(part) => {
                let range = range(&format!("{}-{}", part.start, part.end - 1));
                (StatusCode::PARTIAL_CONTENT, headers, range, body).into_response()
            }
            Self::PastTheEnd => {
                let message = format!("the range has none of the file's {size} bytes");
                (range("*"), Code::RangeNotSatisfiable.error(message)).into_response()
            }
        }
    }
}
