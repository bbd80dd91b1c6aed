//! One line of a test's report.

use serde::Serialize;
use tosca::yaml::{self, Node, ScalarKind};

use crate::{Obstacle, Outcome, Signature};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Status {
    Passed,
    Failed,
    NotRun,
    /// A comparison that would mean nothing, as the function's own results vary.
    Varies,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum RowKind {
    /// A function's case.
    Call,
    /// A data type's case.
    Value,
    /// All of a signature's generated calls, or the one that failed.
    Generated,
    /// The same for a comparison. `expected` is then what the other processor gave.
    Compared,
}

#[derive(Clone, Debug, Serialize)]
pub struct Row {
    pub kind: RowKind,
    pub status: Status,
    /// The function or data type.
    pub name: String,
    /// The signature's argument types.
    pub signature: Option<String>,
    /// The list of arguments, or the data type's value. Absent if the row stands for many calls.
    #[serde(serialize_with = "as_json")]
    pub input: Option<Node>,
    pub expected: String,
    pub got: String,
    /// How many calls or values were tried.
    pub tried: usize,
    /// In the file of cases.
    pub line: Option<usize>,
    #[serde(skip)]
    pub called: Option<Signature>,
    #[serde(skip)]
    pub obstacle: Option<Obstacle>,
}

fn as_json<S: serde::Serializer>(input: &Option<Node>, out: S) -> Result<S::Ok, S::Error> {
    input.as_ref().map(crate::protocol::json_of_node).serialize(out)
}

impl Row {
    pub(crate) fn new(kind: RowKind, name: String, expected: impl Into<String>) -> Self {
        Self {
            kind,
            status: Status::Passed,
            name,
            signature: None,
            input: None,
            expected: expected.into(),
            got: String::new(),
            tried: 1,
            line: None,
            called: None,
            obstacle: None,
        }
    }

    pub(crate) fn got(self, status: Status, got: impl Into<String>) -> Self {
        Self { status, got: got.into(), ..self }
    }

    /// For an outcome other than the one that was expected.
    pub(crate) fn stopped_by(self, outcome: Outcome) -> Self {
        let got = outcome.to_string();
        match outcome {
            Outcome::NotRun(obstacle) => {
                Self { obstacle: Some(obstacle), tried: 0, ..self.got(Status::NotRun, got) }
            }
            _ => self.got(Status::Failed, got),
        }
    }

    /// Such as `slug("A b")`, `slug(string)` or `Port: 80`.
    pub fn title(&self) -> String {
        match (&self.input, self.kind) {
            (Some(value), RowKind::Value) => format!("{}: {}", self.name, show(value)),
            (Some(arguments), _) => format!("{}({})", self.name, show_all(arguments.items())),
            (None, _) => format!("{}{}", self.name, self.signature.as_deref().unwrap_or_default()),
        }
    }
}

/// On one line, with every string in quotes so that none is taken for another type.
pub(crate) fn show(node: &Node) -> String {
    match &node.value {
        yaml::Value::Scalar(ScalarKind::String, text) => serde_json::json!(**text).to_string(),
        yaml::Value::Scalar(ScalarKind::Null, _) => "null".to_owned(),
        yaml::Value::Scalar(_, text) => text.to_string(),
        yaml::Value::List(items) => format!("[{}]", show_all(items)),
        yaml::Value::Map(entries) => {
            let pair =
                |entry: &yaml::Entry| format!("{}: {}", show(&entry.key), show(&entry.value));
            format!("{{{}}}", Vec::from_iter(entries.iter().map(pair)).join(", "))
        }
    }
}

pub(crate) fn show_all(nodes: &[Node]) -> String {
    Vec::from_iter(nodes.iter().map(show)).join(", ")
}
