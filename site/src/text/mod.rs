//! A publisher's text as HTML: descriptions, READMEs, values and source files.

pub mod markdown;
pub mod prose;
pub mod source;
pub mod value;

use tosca::yaml::{Node, ScalarKind};

/// The class that colours a scalar.
fn scalar_class(node: &Node, is_key: bool) -> &'static str {
    match node.scalar_kind() {
        Some(ScalarKind::String) if node.text().is_some_and(|text| text.starts_with('$')) => "call",
        _ if is_key => "key",
        Some(ScalarKind::String) => "",
        _ => "literal",
    }
}
