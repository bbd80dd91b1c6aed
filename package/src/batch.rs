//! Many requests of the API in one, and their answers.
//!
//! Both travel as a line of JSON that lists the heads, and then all the bodies, end to end.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub const PATH: &str = "/api/v1/batch";
pub const MEDIA_TYPE: &str = "application/octet-stream";
pub const MOST_REQUESTS: usize = 1000;
/// Of a batch that only reads, which anyone may send.
pub const LARGEST_READS: u64 = 128 << 10;
/// Of any other batch. A reply also ends once it is past this.
pub const LARGEST: u64 = 16 << 20;
/// Of the line of heads, and of each body.
pub const LARGEST_PART: u64 = 1 << 20;

/// The status of a request whose answer is too large for a batch.
pub const SEND_ALONE: u16 = 303;
/// The status of a request that was not run, since one that it needs did not succeed.
pub const NOT_RUN: u16 = 424;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RequestHead {
    pub method: String,
    /// With its query.
    pub path: String,
    /// Of its body.
    #[serde(default)]
    pub length: u64,
    /// The positions of earlier requests that must have succeeded.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub needs: Vec<usize>,
}

#[derive(Serialize, Deserialize)]
pub struct AnswerHead {
    pub status: u16,
    /// Of its body.
    pub length: u64,
}

pub fn join<H: Serialize>(parts: &[(H, bytes::Bytes)]) -> Vec<u8> {
    let heads = Vec::from_iter(parts.iter().map(|(head, _)| head));
    let line = serde_json::to_vec(&heads).unwrap_or_default();
    let bodies = parts.iter().map(|(_, body)| &**body);
    Vec::from_iter([&*line, b"\n"].into_iter().chain(bodies)).concat()
}

/// The heads, and where the first body starts.
pub fn heads<H: DeserializeOwned>(bytes: &[u8]) -> serde_json::Result<(Vec<H>, usize)> {
    let line = bytes.split_inclusive(|byte| *byte == b'\n').next().unwrap_or_default();
    Ok((serde_json::from_slice(line)?, line.len()))
}
