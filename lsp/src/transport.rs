//! JSON-RPC messages, each after a `Content-Length` header.

use std::io::{self, BufRead, Read, Write};

use serde::Deserialize;
use serde_json::{Value, json};

use crate::protocol::Refusal;

/// A request has an `id` and a `method`, a notification only the second, and a reply only the first.
#[derive(Deserialize)]
pub struct Message {
    pub id: Option<Value>,
    pub method: Option<String>,
    #[serde(default)]
    pub params: Value,
}

/// The next message's body. `None` at the end of the input, or if it is not this protocol.
pub fn read_body(input: &mut impl BufRead) -> Option<Vec<u8>> {
    const LONGEST_HEADER: u64 = 4096;
    let mut length: Option<u64> = None;
    loop {
        let mut line = String::new();
        input.by_ref().take(LONGEST_HEADER).read_line(&mut line).ok().filter(|read| *read > 0)?;
        if line.trim().is_empty() {
            break;
        }
        let (name, value) = line.split_once(':')?;
        if name.eq_ignore_ascii_case("content-length") {
            length = value.trim().parse().ok();
        }
    }
    let mut body = Vec::new();
    input.by_ref().take(length?).read_to_end(&mut body).ok()?;
    Some(body)
}

/// An editor sends whatever its buffer holds. If that cost the message, the two sides would
/// disagree on the text from then on.
pub fn parse(body: &[u8]) -> serde_json::Result<Message> {
    let text = String::from_utf8_lossy(body);
    serde_json::from_str(&text).or_else(|_| serde_json::from_str(&without_lone_surrogates(&text)))
}

/// Half of a surrogate pair becomes U+FFFD, which is as long in UTF-16.
fn without_lone_surrogates(json: &str) -> String {
    let unit = |text: &str| u16::from_str_radix(text.strip_prefix("\\u")?.get(..4)?, 16).ok();
    let (mut mended, mut rest) = (String::new(), json);
    while let Some(escape) = rest.find('\\') {
        mended.push_str(&rest[..escape]);
        rest = &rest[escape..];
        let (length, replacement) = match (unit(rest), rest.get(6..).and_then(unit)) {
            (Some(0xd800..0xdc00), Some(0xdc00..0xe000)) => (12, None),
            (Some(0xd800..0xe000), _) => (6, Some("\\ufffd")),
            _ => (rest.ceil_char_boundary(2), None),
        };
        mended.push_str(replacement.unwrap_or(&rest[..length]));
        rest = &rest[length..];
    }
    mended + rest
}

pub struct Output(pub Box<dyn Write>);

impl Output {
    /// A write fails only once the editor has gone, and then its input ends too.
    fn send(&mut self, mut message: Value) {
        message["jsonrpc"] = json!("2.0");
        let body = message.to_string();
        let framed = format!("Content-Length: {}\r\n\r\n{body}", body.len());
        let _: io::Result<()> = self.0.write_all(framed.as_bytes()).and_then(|()| self.0.flush());
    }

    pub fn reply(&mut self, id: Value, result: Result<Value, Refusal>) {
        let mut message = json!({"id": id});
        match result {
            Ok(result) => message["result"] = result,
            Err(refusal) => message["error"] = json!(refusal),
        }
        self.send(message);
    }

    pub fn notify(&mut self, method: &str, params: Value) {
        let mut message = json!({"method": method});
        message["params"] = params;
        self.send(message);
    }

    /// Asks something of the editor, whose reply does not matter.
    pub fn request(&mut self, method: &str, params: Value) {
        self.send(json!({"id": method, "method": method, "params": params}));
    }
}
