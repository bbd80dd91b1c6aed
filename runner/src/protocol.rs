//! The runner protocol's messages, and how TOSCA values are written in them. `docs/testing.md` specifies it.

use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use indexmap::IndexMap;
use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Value as Json, json};
use tosca::builtin::BuiltinType;
use tosca::effective::{Types, Typing};
use tosca::evaluate::Value;
use tosca::yaml::{self, Entry, Node, ScalarKind};

use crate::inspect::STUB_MARK;
use crate::{Obstacle, Outcome, Remedy};

/// JSON has no infinity and no NaN, so they are written under this key.
const FLOAT_KEY: &str = "$float";
/// The error of a plugin on Floria's SDK that has no function of the name.
const NO_SUCH_FUNCTION: &str = "unsupported function";
const DEEPEST_RESULT: usize = 100;

/// What every request for one signature says.
#[derive(Serialize)]
pub struct Address {
    pub contract: String,
    pub function: String,
    pub signature: String,
    pub location: Option<String>,
}

pub fn write_request(out: &mut Vec<u8>, id: u64, address: &Address, arguments: &[Json]) {
    #[derive(Serialize)]
    struct Request<'a> {
        id: u64,
        #[serde(flatten)]
        address: &'a Address,
        arguments: &'a [Json],
    }
    // Neither a vector nor these types can fail.
    serde_json::to_writer(&mut *out, &Request { id, address, arguments }).ok();
    out.push(b'\n');
}

/// The error says how `line` breaks the protocol.
pub fn read_reply(line: &[u8], id: u64) -> Result<Outcome, String> {
    let broken = |what: &str| {
        let start = String::from_utf8_lossy(&line[..line.len().min(80)]);
        format!("the reply `{}` {what}", start.trim_end())
    };
    let mut fields: IndexMap<String, &RawValue> =
        serde_json::from_slice(line).map_err(|_| broken("is not a JSON object"))?;
    if fields.swap_remove("id").is_some_and(|own| own.get().parse() != Ok(id)) {
        return Err(broken(&format!("does not have the request's id, {id}")));
    }
    fields.retain(|key, _| ["result", "error", "fault", "unavailable"].contains(&key.as_str()));
    let Some((kind, value)) = fields.first().filter(|_| fields.len() == 1) else {
        return Err(broken("must have one of `result`, `error`, `fault` and `unavailable`"));
    };
    if kind == "result" {
        let unreadable = |reason| Outcome::Fault(format!("its result cannot be read: {reason}"));
        return Ok(read_value(value, 0).map_or_else(unreadable, Outcome::Result));
    }
    let reason: String = serde_json::from_str(value.get())
        .map_err(|_| broken("must give its reason as a string"))?;
    let reason = reason[..reason.floor_char_boundary(1_000)].to_owned();
    Ok(match kind.as_str() {
        // Neither a stub nor a missing function may pass the cases that expect an error.
        "error" if !reason.contains(STUB_MARK) && reason != NO_SUCH_FUNCTION => {
            Outcome::Error(reason)
        }
        "unavailable" => Obstacle::new(Remedy::Environment, reason).into(),
        _ => Outcome::Fault(reason),
    })
}

/// A number keeps its text, so none is rounded on the way.
fn read_value(raw: &RawValue, depth: usize) -> Result<Node, serde_json::Error> {
    if depth > DEEPEST_RESULT {
        return Err(serde::de::Error::custom(format!(
            "it is nested more than {DEEPEST_RESULT} deep"
        )));
    }
    let text = raw.get();
    Ok(match text.as_bytes().first() {
        Some(b'"') => Node::string(&serde_json::from_str::<String>(text)?),
        Some(b'[') => {
            let items: Vec<&RawValue> = serde_json::from_str(text)?;
            let items = items.into_iter().map(|item| read_value(item, depth + 1));
            Node::list(items.collect::<Result<Vec<_>, _>>()?)
        }
        Some(b'{') => {
            let entries: IndexMap<String, &RawValue> = serde_json::from_str(text)?;
            let entries = entries
                .iter()
                .map(|(key, value)| Ok(Entry::new(key, read_value(value, depth + 1)?)));
            let map = Node::map(entries.collect::<Result<Vec<_>, serde_json::Error>>()?);
            match map.get(FLOAT_KEY).and_then(Node::as_str).filter(|_| map.entries().len() == 1) {
                Some(name @ ("inf" | "-inf" | "nan")) => {
                    float_node(name.parse().unwrap_or(f64::NAN))
                }
                _ => map,
            }
        }
        _ => Node::plain(text),
    })
}

pub fn float_node(number: f64) -> Node {
    Node::plain(&match number {
        f64::INFINITY => ".inf".to_owned(),
        f64::NEG_INFINITY => "-.inf".to_owned(),
        _ if number.is_nan() => ".nan".to_owned(),
        _ => format!("{number:?}"),
    })
}

fn json_of_float(number: f64) -> Json {
    if number.is_finite() {
        number.into()
    } else {
        json!({FLOAT_KEY: number.to_string().to_lowercase()})
    }
}

pub fn json_of_node(node: &Node) -> Json {
    match &node.value {
        yaml::Value::Scalar(ScalarKind::Null, _) => Json::Null,
        yaml::Value::Scalar(_, text) => (node.as_integer().map(Json::from))
            .or(node.as_number().map(json_of_float))
            .or(node.as_bool().map(Json::from))
            .unwrap_or_else(|| text.as_str().into()),
        yaml::Value::List(items) => items.iter().map(json_of_node).collect(),
        yaml::Value::Map(entries) => {
            entries.iter().map(|entry| (entry.name(), json_of_node(&entry.value))).collect()
        }
    }
}

/// `value` as it is written for `typing`. `None` for a computed scalar, which has lost its unit.
pub fn node_of_value(types: Types, value: &Value, typing: Option<&Arc<Typing>>) -> Option<Node> {
    let entry = typing.and_then(|typing| types.entry_of(typing));
    let is_float = typing.is_some_and(|typing| types.base(typing.of) == Some(BuiltinType::Float));
    Some(match value {
        Value::Null => Node::default(),
        Value::Boolean(value) => Node::plain(&value.to_string()),
        Value::Integer(whole) if is_float => float_node(*whole as f64),
        Value::Integer(whole) => Node::plain(&whole.to_string()),
        Value::Float(number) => float_node(*number),
        Value::Bytes(bytes) => Node::string(&BASE64_STANDARD.encode(bytes)),
        Value::List(items) => {
            let items = items.iter().map(|item| node_of_value(types, item, entry));
            Node::list(items.collect::<Option<Vec<_>>>()?)
        }
        Value::Map(entries) => {
            let fields = typing.map(|typing| types.fields_of(typing));
            let entries = entries.iter().map(|(key, value)| {
                let field = || Some(&fields.as_ref()?.get(key.text()?)?.typing);
                let value = node_of_value(types, value, entry.or_else(field))?;
                Some(Entry { key: node_of_value(types, key, None)?, value })
            });
            Node::map(entries.collect::<Option<Vec<_>>>()?)
        }
        written_as_text => Node::string(written_as_text.text()?),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn any_node(random: &mut fastrand::Rng, depth: usize) -> Node {
        let text = |random: &mut fastrand::Rng| -> String {
            (0..random.usize(..4)).map(|_| random.char(..)).collect()
        };
        match random.usize(..if depth < 3 { 8 } else { 6 }) {
            0 => Node::default(),
            1 => Node::plain(&random.bool().to_string()),
            2 => Node::plain(&random.i64(..).to_string()),
            3 => float_node(f64::from_bits(random.u64(..))),
            4 => float_node([f64::INFINITY, f64::NEG_INFINITY, f64::NAN, 1.0][random.usize(..4)]),
            5 => Node::string(&text(random)),
            6 => Node::list((0..random.usize(..4)).map(|_| any_node(random, depth + 1))),
            _ => Node::map((0..random.usize(..4)).map(|at| {
                Entry::new(&format!("{at}{}", text(random)), any_node(random, depth + 1))
            })),
        }
    }

    #[test]
    fn every_value_comes_back_as_it_was_sent() {
        let mut random = fastrand::Rng::with_seed(1);
        for id in 0..2_000 {
            let sent = any_node(&mut random, 0);
            let line = json!({"id": id, "result": json_of_node(&sent)}).to_string();
            let Ok(Outcome::Result(back)) = read_reply(line.as_bytes(), id) else {
                panic!("{line}")
            };
            assert_eq!(back, sent, "{line}");
        }
    }

    #[test]
    fn a_reply_that_breaks_the_protocol_is_refused() {
        let lines = [
            "",
            "[]",
            "{}",
            r#"{"id":2,"result":1}"#,
            r#"{"result":1,"error":"x"}"#,
            r#"{"error":1}"#,
        ];
        for line in lines {
            assert!(read_reply(line.as_bytes(), 1).is_err(), "{line}");
        }
        let deep = format!(r#"{{"result":{}{}}}"#, "[".repeat(5_000), "]".repeat(5_000));
        assert!(matches!(read_reply(deep.as_bytes(), 1), Ok(Outcome::Fault(_))));
    }
}
