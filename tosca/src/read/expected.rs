//! What the reader would have accepted at an editor's cursor.

use super::Reader;
use crate::yaml::{Node, Span};
use crate::{Dialect, Document};

#[derive(Default)]
pub(crate) struct Expected {
    cursor: Option<Span>,
    /// Keynames if the cursor is on a key, and otherwise values such as `true`.
    pub words: Vec<String>,
    /// The cursor is within a value or a condition, where a function may be called.
    pub is_expression: bool,
}

impl Document {
    /// Reads the file again, and notes what was wanted in place of the scalar at `cursor`.
    pub(crate) fn expected_at(&self, cursor: Span) -> Expected {
        let mut reader = Reader {
            document: Self { yaml: self.yaml.clone(), ..Self::default() },
            expected: Expected { cursor: Some(cursor), ..Expected::default() },
            ..Reader::default()
        };
        if let Some(version) = self.yaml.root.get(super::document::VERSION_KEY) {
            let all = [Dialect::V2_0, Dialect::V1_3, Dialect::V1_2, Dialect::V1_1, Dialect::V1_0];
            reader.expects(version.span, &all.map(Dialect::name));
        }
        reader.file(&self.yaml.root, Some(self.dialect));
        reader.expected
    }
}

impl Reader {
    /// Notes for an editor that one of `words` belongs at `span`.
    pub(super) fn expects(&mut self, span: Span, words: &[&str]) {
        if self.expected.cursor == Some(span) {
            self.expected.words.extend(words.iter().map(|word| (*word).to_owned()));
        }
    }

    /// Notes for an editor that `map` may have these keys.
    pub(super) fn expects_keys(&mut self, map: &Node, keys: &[&str]) {
        if self.expected.cursor.is_some() {
            map.entries().iter().for_each(|entry| self.expects(entry.key.span, keys));
        }
    }

    /// Notes for an editor that `node` is a value or a condition.
    pub(super) fn expects_expression(&mut self, node: &Node) {
        self.expected.is_expression |=
            self.expected.cursor.is_some_and(|at| node.span.contains(at));
    }
}
